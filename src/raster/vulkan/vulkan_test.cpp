#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "base/temporary_folder.h"
#include "gpu/vulkan/gpu.h"
#include "gpu/vulkan/spirv.h"
#include "raster/devices.h"
#include "raster/vulkan/shaders/layout.h"

namespace splat::test {
namespace {

// Every run of the suite checks its device afresh, and leaves the user's cache alone.
class OwnCache : public testing::Environment {
  void SetUp() override { setenv("XDG_CACHE_HOME", folder_.emplace().path().c_str(), 1); }
  void TearDown() override { folder_.reset(); }

  std::optional<TemporaryFolder> folder_;
};
// NOLINTNEXTLINE(bugprone-throwing-static-initialization,cert-err58-cpp): as GoogleTest registers.
const testing::Environment* const kOwnCache = testing::AddGlobalTestEnvironment(new OwnCache);

TEST(VulkanDevice, HasTheSubgroupsThatTheSuiteIsRunAt) {
  const char* lanes = std::getenv("SPLAT_TEST_SUBGROUP");
  if (lanes == nullptr) GTEST_SKIP() << "SPLAT_TEST_SUBGROUP is not set";
  const Device device = describe(EngineKind::vulkan);
  if (!device.unavailable.empty()) GTEST_SKIP() << device.unavailable;
  if (!device.emulated) GTEST_SKIP() << device.name << " picks its own subgroup size";
  EXPECT_THAT(device.driver, testing::EndsWith(fmt::format("subgroups of {}", lanes)));
}

// Mesa's driver for AMD compiles for the chip that RADV_FORCE_FAMILY names, with no card present.
TEST(AmdCompiler, TakesEveryShader) {
  using namespace vulkan;
  const auto found = std::ranges::find_if(adapters(), [](const Adapter& adapter) {
    return adapter.device.name.starts_with("Null hardware");
  });
  if (found == adapters().end()) GTEST_SKIP() << "RADV is absent, or RADV_FORCE_FAMILY is not set";
  ASSERT_EQ(found->device.unavailable, "");
  for (const auto& [name, code] : embedded_shaders()) {
    if (name.ends_with("_float") && !found->float_atomics) continue;
    if (name.ends_with("_f16") && !found->half_arithmetic) continue;
    for (const uint32_t on : {0, 1}) {
      Kernel kernel{std::string(name)};
      kernel.constants.fill(on);
      kernel.constants[kTapsId] = 11;
      EXPECT_NE(Gpu::of(*found).pipeline(kernel), nullptr) << name;
    }
  }
}

}  // namespace
}  // namespace splat::test
