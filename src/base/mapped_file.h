#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/fs.h"

namespace splat {

// A file's bytes. A large file is mapped, so that refusing it for its header costs no more than
// reading that. Any other, or a pipe, is read as by read_file(path, limit).
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path, size_t limit = SIZE_MAX);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const {
    return map_ != nullptr ? std::string_view(static_cast<const char*>(map_), size_) : copy_;
  }

  // Gives back the memory of a part of bytes() that has been read. It can still be read again.
  // Other bytes are left alone.
  void release(std::string_view part) const;

 private:
  void* map_ = nullptr;
  size_t size_ = 0;
  std::string copy_;
};

}  // namespace splat
