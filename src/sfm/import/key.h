// What tells one input from another, from names, sizes and samples of the bytes.
#pragma once

#include "sfm/import/source.h"

namespace splat::capture {

// FNV-1a. Stored keys depend on all of this.
class Key {
 public:
  void add(std::string_view bytes);
  void add_file(const fs::path& path);
  [[nodiscard]] std::string text() const;

 private:
  uint64_t value_ = 0xcbf29ce484222325;
};

std::string key_of(const Source& source);

// As records before version 3 have it. For a folder, that knew no videos and took one thread.
std::string older_key_of(const Source& source);

}  // namespace splat::capture
