#include "data/sample/cloud_writer.h"

#include <fmt/format.h>

namespace splat::sample {

std::string cloud_ply(std::span<const CloudPoint> points) {
  std::string bytes = fmt::format(
      "ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
      "property float x\nproperty float y\nproperty float z\n"
      "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
      points.size());
  for (const auto& [position, colour] : points) {
    bytes.append(reinterpret_cast<const char*>(&position), sizeof(position));
    bytes.append(reinterpret_cast<const char*>(&colour), 3);
  }
  return bytes;
}

}  // namespace splat::sample
