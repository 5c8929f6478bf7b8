// COLMAP's sparse model, as far as training needs it: no keypoints, tracks, rigs or frames. Each
// function reads a .bin or a .txt file, by its extension.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/fs.h"
#include "data/dataset.h"
#include "data/lens.h"
#include "math/rotation.h"

namespace splat::colmap {

using Lenses = std::map<uint32_t, Lens>;  // By camera id.

struct PosedImage {
  Quat<double> rotation{};  // With `translation`: camera from world.
  Vec3d translation{};
  uint32_t camera = 0;
  std::string name;

  bool operator==(const PosedImage&) const = default;
};

Lenses read_cameras(const fs::path& path);
std::vector<PosedImage> read_images(const fs::path& path);
// Subtracts `origin` before rounding to single precision.
std::vector<Point> read_points_from(const fs::path& path, Vec3d origin);
inline std::vector<Point> read_points(const fs::path& path) { return read_points_from(path, {}); }

}  // namespace splat::colmap
