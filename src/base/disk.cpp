#include "base/disk.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace splat::platform {

int sync_to_disk(int descriptor) {
#ifdef __APPLE__
  // There, fsync stops at the drive's cache.
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return 0;
#endif
  return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP ? 0 : errno;
}

int allocate(int descriptor, size_t bytes) {
  const auto size = static_cast<off_t>(bytes);
#ifdef __APPLE__
  fstore_t store{F_ALLOCATEALL, F_PEOFPOSMODE, 0, size - lseek(descriptor, 0, SEEK_END), 0};
  const bool done = store.fst_length <= 0 || (fcntl(descriptor, F_PREALLOCATE, &store) == 0 &&
                                              ftruncate(descriptor, size) == 0);
  return done ? 0 : errno;
#else
  return fallocate(descriptor, 0, 0, size) == 0 ? 0 : errno;
#endif
}

}  // namespace splat::platform
