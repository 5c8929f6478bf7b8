#include "base/system.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <memory>
#include <sstream>
#include <thread>
#include <vector>

#ifdef __APPLE__
#include <mach/mach.h>
#include <sys/sysctl.h>
#else
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#endif

namespace splat::platform {
namespace {

// An empty name is in an empty list, which is how version 2 names its one hierarchy.
bool is_listed(const std::string& name, const std::string& list) {
  return ("," + list + ",").find("," + name + ",") != std::string::npos;
}

std::optional<fs::path> group_of(const fs::path& root, const std::string& controller) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, list, path; std::getline(groups, number, ':') &&
                                       std::getline(groups, list, ':') &&
                                       std::getline(groups, path);) {
    if (is_listed(controller, list)) return path;
  }
  return std::nullopt;
}

// Of the process's group and each parent that can be seen. `controller` is empty for version 2.
std::vector<fs::path> group_folders(const fs::path& root, const std::string& controller) {
  const std::optional<fs::path> group = group_of(root, controller);
  if (!group) return {};
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // The fourth word is the group that is mounted and the fifth is where. The last three are the
    // type, the source and the controllers.
    std::istringstream text(line);
    const std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
    if (words.size() < 10) continue;
    const std::string& type = words[words.size() - 3];
    const bool serves = controller.empty()
                            ? type == "cgroup2"
                            : type == "cgroup" && is_listed(controller, words.back());
    const fs::path below = group->lexically_relative(words[3]);
    if (!serves || below.empty() || *below.begin() == "..") continue;
    folders.push_back(root / fs::path(words[4]).relative_path());
    for (const fs::path& name : below) folders.push_back(folders.back() / name);
  }
  return folders;
}

// Nothing if the file is absent or says that there is no limit, which is "max" or -1.
std::optional<double> number_in(const fs::path& path, int place = 0) {
  std::ifstream file(path);
  double number = 0;
  for (int i = 0; i <= place; ++i) file >> number;
  return file && number > 0 ? std::optional(number) : std::nullopt;
}

int affinity_cores() {
#ifdef __APPLE__
  return static_cast<int>(std::thread::hardware_concurrency());  // It has no masks.
#else
  std::vector<cpu_set_t> mask(16);  // Each holds 1,024 cores.
  const size_t bytes = mask.size() * sizeof(cpu_set_t);
  return sched_getaffinity(0, bytes, mask.data()) == 0
             ? CPU_COUNT_S(bytes, mask.data())
             : static_cast<int>(std::thread::hardware_concurrency());
#endif
}

const GroupLimits& own_limits() {
  static const GroupLimits limits = group_limits();
  return limits;
}

}  // namespace

GroupLimits group_limits(const fs::path& root) {
  GroupLimits limits;
  const auto limit_cores = [&](std::optional<double> quota, std::optional<double> period) {
    if (quota && period) limits.cores = std::min(limits.cores.value_or(INFINITY), *quota / *period);
  };
  const auto limit_memory = [&](std::optional<double> bytes) {
    constexpr double kUnlimited = 0x1p62;  // Version 1 writes nearly 2^63.
    if (!bytes || *bytes >= kUnlimited) return;
    const auto allowed = static_cast<size_t>(*bytes);
    limits.memory_bytes = std::min(limits.memory_bytes.value_or(allowed), allowed);
  };
  for (const fs::path& group : group_folders(root, "")) {
    limit_cores(number_in(group / "cpu.max"), number_in(group / "cpu.max", 1));
    limit_memory(number_in(group / "memory.max"));
  }
  for (const fs::path& group : group_folders(root, "cpu")) {
    limit_cores(number_in(group / "cpu.cfs_quota_us"), number_in(group / "cpu.cfs_period_us"));
  }
  for (const fs::path& group : group_folders(root, "memory")) {
    limit_memory(number_in(group / "memory.limit_in_bytes"));
  }
  return limits;
}

std::string processor_name() {
#ifdef __APPLE__
  std::array<char, 256> name{};
  size_t size = name.size() - 1;
  if (sysctlbyname("machdep.cpu.brand_string", name.data(), &size, nullptr, 0) == 0) {
    return name.data();
  }
#else
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
#endif
  return "CPU";
}

int usable_cores() {
  const double cores = std::max(affinity_cores(), 1);
  return static_cast<int>(std::ceil(std::min(cores, own_limits().cores.value_or(cores))));
}

size_t memory_bytes() {
  const size_t installed =
      static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return std::min(installed, own_limits().memory_bytes.value_or(installed));
}

size_t free_memory_bytes() {
  const size_t all = memory_bytes();
#ifdef __APPLE__
  vm_statistics64_data_t pages{};
  mach_msg_type_number_t count = HOST_VM_INFO64_COUNT;
  const bool is_known =
      host_statistics64(mach_host_self(), HOST_VM_INFO64, reinterpret_cast<host_info64_t>(&pages),
                        &count) == KERN_SUCCESS;
  return is_known ? (size_t{pages.free_count} + pages.inactive_count) * vm_page_size : all;
#else
  const auto bytes_in = [](const char* path, const std::string& label) -> std::optional<size_t> {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with(label)) return std::stoull(line.substr(label.size())) * 1024;
    }
    return std::nullopt;
  };
  // In a container, meminfo describes the whole machine.
  const size_t taken = std::min(all, bytes_in("/proc/self/status", "VmRSS:").value_or(0));
  return std::min(all - taken, bytes_in("/proc/meminfo", "MemAvailable:").value_or(all));
#endif
}

std::optional<fs::path> cache_folder() {
  const auto folder_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && *value == '/' ? std::optional<fs::path>(value) : std::nullopt;
  };
  if (std::optional<fs::path> chosen = folder_in("XDG_CACHE_HOME")) return chosen;
  const std::optional<fs::path> home = folder_in("HOME");
  return home ? std::optional(*home / ".cache") : std::nullopt;
}

void return_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void ask_for_huge_pages([[maybe_unused]] void* first, [[maybe_unused]] size_t bytes) {
#ifndef __APPLE__
  constexpr size_t kPageBytes = size_t{2} << 20U;
  if (std::align(kPageBytes, kPageBytes, first, bytes) != nullptr) {
    madvise(first, bytes / kPageBytes * kPageBytes, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace splat::platform
