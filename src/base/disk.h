// What makes a write certain. Each gives 0 or an errno.
#pragma once

#include <cstddef>

namespace splat::platform {

// Waits until an open file or folder is on the disk itself. A file system that cannot promise that
// is no failure.
int sync_to_disk(int descriptor);

// Sets aside the disk's blocks for the first `bytes` of a file, without writing them.
int allocate(int descriptor, size_t bytes);

}  // namespace splat::platform
