// What blending and its backward pass work on. One task owns a tile.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "camera/image.h"
#include "raster/cpu/binning.h"

namespace splat::cpu {

// A tile is 4×4 blocks of 4×4 pixels. Its values lie block by block, both in rows.
inline constexpr int kBlockSize = 4;
inline constexpr int kBlockPixels = kBlockSize * kBlockSize;
inline constexpr int kTilePixels = kTileSize * kTileSize;
template <class T>
using TileValues = std::array<T, kTilePixels>;

// Where the blending of a tile's pixels ended.
struct alignas(kLineFloats * sizeof(float)) TileEnd {
  TileValues<float> transmittance;
  TileValues<int32_t> stop;  // No entry from here on coloured the pixel.
  int32_t used_entries;      // Up to the tile's last contributor.
};

// A render, with what the backward pass needs from it.
struct Frame {
  Arithmetic arithmetic = Arithmetic::exact;
  Vec3f background{};
  Image image;
  std::vector<TileEnd> ends;
  std::vector<uint16_t> blocks;  // For each entry, a bit for each block that it coloured.
};

// What the loss says about each pixel.
struct Residual {
  const Image* gradient;
  const Photo* photo;  // Without it, the sums that only statistics read are zero.
};

}  // namespace splat::cpu
