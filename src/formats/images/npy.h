// NumPy's array file, for little-endian float32 in row-major order.
#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "camera/image.h"

namespace splat {

struct FloatArray {
  std::vector<size_t> shape;
  std::vector<float> values;
};

FloatArray read_npy(const std::filesystem::path& path);

// Reads an array of height × width × 3.
Image read_npy_image(const std::filesystem::path& path);

void write_npy(const std::filesystem::path& path, const Image& image);
void write_npy(const std::filesystem::path& path, const Raster<float>& plane);

}  // namespace splat
