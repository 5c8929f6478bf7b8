#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "base/fs.h"

namespace splat {

// An exclusive lock on a file or a folder, which lasts until destruction.
class FileLock {
 public:
  explicit FileLock(const fs::path& path, int flags = O_RDONLY)
      : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { close(descriptor_); }

  // If not, errno says why.
  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  // False only if another holds it: some network file systems cannot lock at all.
  [[nodiscard]] bool take() const {
    return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  }

 private:
  int descriptor_;
};

}  // namespace splat
