// A sparse signed distance field, in bricks of 8×8×8 voxels. Voxel (x, y, z) lies at those
// multiples of the voxel size.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "math/morton.h"
#include "math/vec.h"

namespace splat::mesh {

inline constexpr int kBrickSide = 8;
inline constexpr int kBrickVoxels = kBrickSide * kBrickSide * kBrickSide;
// From the origin, in voxels. Further out, single precision could not tell vertices apart.
inline constexpr int kFarthestVoxel = 1 << 18;

using Place = Vec3<int>;

// A brick's place along a Morton curve, so that bricks in order lie near each other.
using BrickKey = uint64_t;
inline constexpr int kKeyOffset = 1 << 20;

inline BrickKey key_of(Place brick) {
  const auto spread = [](int place) {
    return spread_bits(static_cast<uint32_t>(place + kKeyOffset));
  };
  return spread(brick.x) | spread(brick.y) << 1 | spread(brick.z) << 2;
}

SPLAT_HOST_DEVICE Place place_of(BrickKey key) {
  const auto gather = [](BrickKey bits) {
    return static_cast<int>(gather_bits(bits)) - kKeyOffset;
  };
  return {gather(key), gather(key >> 1), gather(key >> 2)};
}

// The brick of the cube that holds a point, which is in voxels.
inline Place brick_at(Vec3f point) {
  const auto along = [](float at) {
    const auto towards_zero = static_cast<int>(at / kBrickSide);
    return at < static_cast<float>(towards_zero * kBrickSide) ? towards_zero - 1 : towards_zero;
  };
  return {along(point.x), along(point.y), along(point.z)};
}

// Bit a of a corner's number is its place along axis a.
inline Place corner_offset(unsigned corner) {
  return Vec3<unsigned>{corner & 1U, corner >> 1 & 1U, corner >> 2}.as<int>();
}

// Voxels are numbered by x, then y, then z.
SPLAT_HOST_DEVICE Place voxel_in(Place brick, int number) {
  return kBrickSide * brick + Place{number % kBrickSide, number / kBrickSide % kBrickSide,
                                    number / (kBrickSide * kBrickSide)};
}

SPLAT_HOST_DEVICE Vec3f middle_of(Place brick, float voxel) {
  constexpr float kHalf = (kBrickSide - 1) / 2.0F;
  return voxel * ((kBrickSide * brick).as<float>() + Vec3f{kHalf, kHalf, kHalf});
}

// Negative inside. Only its sign, and its ratio to a neighbour's, mean anything.
using Distance = int16_t;
inline constexpr Distance kUnknown = INT16_MIN;

struct Brick {
  Brick() {}  // NOLINT(modernize-use-equals-default): so that a field's worth is not zeroed first.
  std::array<Distance, kBrickVoxels> distances;
};

struct Field {
  float voxel = 0;
  std::vector<BrickKey> keys;
  std::vector<Brick> bricks;  // For each key.
};

}  // namespace splat::mesh
