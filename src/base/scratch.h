// Temporary files and folders, which go even if a signal ends the program.
#pragma once

#include <functional>
#include <mutex>

#include "base/fs.h"

namespace splat {

// A path that is removed on destruction, with all that it holds.
class Scratch {
 public:
  // `make` creates it, and gives its path.
  explicit Scratch(const std::function<fs::path()>& make);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const fs::path& path() const { return path_; }
  // Renames it, after which it stays. Gives 0 or an errno.
  int keep_as(const fs::path& name);

 private:
  fs::path path_;  // Empty once kept.
};

// To be held while making folders inside a Scratch, which would bring a removed one back.
std::unique_lock<std::mutex> hold_scratch();

// For a process that is about to end: removes every Scratch, and blocks the threads that use one.
void abandon_scratch();

}  // namespace splat
