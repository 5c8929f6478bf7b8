// What the per-splat ends of a step give to the raster and take from it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "camera/camera.h"
#include "model/splats.h"
#include "raster/step.h"

namespace splat::cpu {

// `fast` approximates blending's exponential and Adam's root.
enum class Arithmetic : uint8_t { exact, fast };

// The floats in a cache line, and in the widest vector.
inline constexpr int kLineFloats = 16;

// A projected splat. At offset (x, y) from its centre,
// log2 alpha = peak - (across · x)² - (down · (y - slope · x))².
// With the square completed no terms cancel, however thin the splat.
template <class T>
struct alignas(kLineFloats * sizeof(float)) Spot {
  Vec2<T> centre;
  T peak, across, down, slope;
  T foot;          // The x at which it reaches furthest down.
  Vec3<T> colour;  // Finite and not negative; a NaN becomes 0.
  T depth;
  Vec2<T> reach;
  Conic<T> conic;
};

struct Projection {
  Pinhole<float> camera{};
  int sh_degree = 0;
  std::vector<uint8_t> visible;
  std::vector<Spot<float>> spots;  // Only those of visible splats mean anything.

  [[nodiscard]] int tiles_across() const { return divide_up(camera.width, kTileSize); }
  [[nodiscard]] int tiles_down() const { return divide_up(camera.height, kTileSize); }
};

// The floats of a BlendSums, and padding.
struct alignas(kLineFloats * sizeof(float)) SumsLine {
  std::array<float, kLineFloats> values;
};

// What each tile tells each splat. Pairs of a splat and a tile are numbered splat by splat. Each is
// written by one task and added up in order, so that threads cannot change the result.
struct PairSums {
  static constexpr uint8_t kNobody = kLineFloats;

  std::vector<uint32_t> first;  // The first pair of each splat, and then the count.
  // The splat's index modulo kNobody, or kNobody if the pair coloured nothing and its line is
  // stale.
  std::vector<uint8_t> owners;
  std::vector<SumsLine> lines;
};

// For each splat, or empty.
using Surface = std::span<const SurfaceGradient<float>>;

}  // namespace splat::cpu
