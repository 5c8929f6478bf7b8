// What the operating system says about the machine, and about this process's share of it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/fs.h"

namespace splat::platform {

std::string processor_name();

// The cores in the affinity mask, or a container's CPU limit, rounded up, if that is less.
int usable_cores();

// The machine's memory, or a container's share of it.
size_t memory_bytes();

// What this process could still take without swapping, and within a container's limit.
size_t free_memory_bytes();

// Hands memory that has been freed back to the system, where the allocator would keep it.
void return_free_memory();

// Where the user's programs keep what they can work out again. It may not exist.
std::optional<fs::path> cache_folder();

// For memory that has not been touched yet. A refusal costs only time, and macOS has none to give.
void ask_for_huge_pages(void* first, size_t bytes);

// The tightest limits on this process's control group and its parents, of either version. macOS
// has no groups, and so no limits.
struct GroupLimits {
  std::optional<double> cores;
  std::optional<size_t> memory_bytes;
};

// `root` holds /proc and /sys.
GroupLimits group_limits(const fs::path& root = "/");

}  // namespace splat::platform
