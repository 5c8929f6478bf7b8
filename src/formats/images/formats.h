// Telling photo files apart by how they start.
#pragma once

#include <string_view>

#include "base/files.h"
#include "base/fs.h"
#include "base/mapped_file.h"
#include "splat/error.h"

namespace splat {

enum class PhotoFormat : uint8_t { jpeg, png, webp, tiff, heif };

// Any other format is an Error that says how to convert it, and names no file.
PhotoFormat photo_format(std::string_view bytes);

// Calls `read` on ever more of a file's bytes, until it throws no Error or has had them all.
// Metadata may come before the size, and a TIFF's may come last, so the start may not be enough.
template <class Read>
auto read_from_start(const fs::path& path, const Read& read) {
  for (const size_t limit : {size_t{4} << 10, size_t{128} << 10}) {
    const std::string start = read_file(path, limit);
    try {
      return read(start);
    } catch (const Error&) {
      continue;
    }
  }
  return read(MappedFile(path).bytes());
}

}  // namespace splat
