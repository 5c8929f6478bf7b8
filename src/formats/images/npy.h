// NumPy's array file, for little-endian float32 in row-major order.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "base/fs.h"
#include "camera/image.h"

namespace splat {

struct FloatArray {
  std::vector<size_t> shape;
  std::vector<float> values;
};

FloatArray read_npy(const fs::path& path);

void write_npy(const fs::path& path, const Image& image);
void write_npy(const fs::path& path, const Raster<float>& plane);
void write_npy(const fs::path& path, const Raster<std::array<float, 4>>& rgba);

}  // namespace splat
