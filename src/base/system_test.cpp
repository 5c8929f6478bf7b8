#include "base/system.h"

#include <gtest/gtest.h>

#include <fstream>

namespace splat::platform {
namespace {

namespace fs = std::filesystem;

// A made-up /proc and /sys.
class GroupLimitsOf : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root_); }

  void write(const fs::path& path, const std::string& text) const {
    fs::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text << "\n";
  }
  [[nodiscard]] GroupLimits limits() const { return group_limits(root_); }

 private:
  fs::path root_ =
      fs::path(testing::TempDir()) /
      ("splat-groups-" + std::to_string(testing::UnitTest::GetInstance()->start_timestamp()) +
       testing::UnitTest::GetInstance()->current_test_info()->name());
};

TEST_F(GroupLimitsOf, Version2AreTheTightestOfTheGroupAndItsParents) {
  write("proc/self/cgroup", "0::/pods/one/job");
  write("proc/self/mountinfo",
        "20 1 8:1 / / rw - ext4 /dev/sda rw\n"
        "30 20 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  write("sys/fs/cgroup/pods/one/job/cpu.max", "max 100000");
  write("sys/fs/cgroup/pods/one/job/memory.max", "max");
  EXPECT_EQ(limits().cores, std::nullopt);
  EXPECT_EQ(limits().memory_bytes, std::nullopt);

  write("sys/fs/cgroup/pods/cpu.max", "125000 50000");
  write("sys/fs/cgroup/pods/one/cpu.max", "400000 100000");
  write("sys/fs/cgroup/pods/other/cpu.max", "100000 100000");
  write("sys/fs/cgroup/pods/one/memory.max", "8589934592");
  EXPECT_EQ(limits().cores, 2.5);
  EXPECT_EQ(limits().memory_bytes, size_t{8} << 30);

  write("proc/self/cgroup", "0::/");  // As a container sees it.
  write("sys/fs/cgroup/cpu.max", "50000 100000");
  EXPECT_EQ(limits().cores, 0.5);
}

TEST_F(GroupLimitsOf, Version1AreFoundWhereAContainerMountsItsOwnGroup) {
  write("proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n0::/");
  write("proc/self/mountinfo",
        "31 30 0:27 / /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
        "32 30 0:28 /docker/a /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
        "33 30 0:28 /docker/b /elsewhere ro - cgroup cgroup rw,cpu,cpuacct\n"
        "34 30 0:29 /docker/a /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory");
  write("elsewhere/cpu.cfs_quota_us", "100000");
  write("elsewhere/cpu.cfs_period_us", "100000");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(limits().cores, std::nullopt);
  EXPECT_EQ(limits().memory_bytes, std::nullopt);

  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824");
  EXPECT_EQ(limits().cores, 3);
  EXPECT_EQ(limits().memory_bytes, size_t{1} << 30);
}

TEST_F(GroupLimitsOf, ASystemWithoutGroupsAreNone) {
  EXPECT_EQ(limits().cores, std::nullopt);
  write("proc/self/cgroup", "0::/");
  write("proc/self/mountinfo", "cut short");
  EXPECT_EQ(limits().cores, std::nullopt);
}

}  // namespace
}  // namespace splat::platform
