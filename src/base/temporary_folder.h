#pragma once

#include <filesystem>
#include <optional>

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

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  int lock_ = -1;
  std::optional<Scratch> outer_;
  std::filesystem::path path_;
};

// A new private folder in TMPDIR, which stays. Its name starts with `prefix`.
std::filesystem::path make_private_folder(const char* prefix);

}  // namespace splat
