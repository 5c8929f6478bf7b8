#include "base/free_memory.h"

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>

#include "base/system.h"

#ifdef __APPLE__
#include <mach/mach.h>
#endif

namespace splat::platform {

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

}  // namespace splat::platform
