#pragma once

#include <optional>

#include "base/fs.h"
#include "base/scratch.h"

namespace splat {

// A new private folder in TMPDIR, removed with its contents on destruction. Making one also clears
// away those of processes that were killed.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  int lock_ = -1;
  std::optional<Scratch> outer_;
  fs::path path_;
};

// A new private folder in TMPDIR, which stays. Its name starts with `prefix`.
fs::path make_private_folder(const char* prefix);

}  // namespace splat
