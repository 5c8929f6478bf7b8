// Limits on datasets, set above real use. docs/datasets.md states them.
#pragma once

#include <cstdint>

#include "base/errors.h"
#include "base/fs.h"

namespace splat {

inline constexpr size_t kMaxPhotos = 100'000;
inline constexpr uint64_t kMaxTableBytes = uint64_t{16} << 30;  // A COLMAP file, or a point cloud.
inline constexpr uint64_t kMaxJsonBytes = uint64_t{128} << 20;
inline constexpr int kMaxJsonDepth = 64;

// An archive may expand to kMaxZipExpansion times its size, plus kFreeZipBytes.
inline constexpr uint64_t kMaxZipExpansion = 20;
inline constexpr uint64_t kFreeZipBytes = uint64_t{64} << 20;
inline constexpr uint64_t kMaxZipEntries = 1'000'000;

// Past this, views are reduced.
inline constexpr double kMaxViewPixels = 25e6;

inline void check_file_size(const fs::path& path, uint64_t limit) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (!error && size > limit) {
    throw file_error(path, "has {} bytes; the limit is {} MiB", size, limit >> 20);
  }
}

}  // namespace splat
