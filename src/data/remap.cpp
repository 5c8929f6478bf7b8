#include "data/remap.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/parallel.h"

namespace splat {
namespace {

constexpr size_t kRemapLanes = 4;
using RemapInts = int32_t __attribute__((vector_size(4 * kRemapLanes)));
using RemapFloats = float __attribute__((vector_size(4 * kRemapLanes)));

// A pixel in each lane, with the very roundings of PixelSum, as checkpoints know their photos.
RemapInts interpolated(const Photo& photo, RemapFloats x, RemapFloats y) {
  const auto floats = [](RemapInts whole) { return __builtin_convertvector(whole, RemapFloats); };
  const auto ints = [](RemapFloats real) { return __builtin_convertvector(real, RemapInts); };
  const RemapFloats right = x - floats(ints(x));
  const RemapFloats down = y - floats(ints(y));
  const RemapInts first = ints(y) * photo.width + ints(x);
  // A neighbour of weight 0 may lie outside the photo.
  const RemapInts next = (right > 0) & 1;
  const RemapInts below = (down > 0) & photo.width;
  std::array<RemapFloats, 4> sums{};
  const auto add = [&](RemapInts at, RemapFloats weight) __attribute__((always_inline)) {
    const auto bits = [&](int lane) { return std::bit_cast<int32_t>(photo.pixels[at[lane]]); };
    const RemapInts pixels{bits(0), bits(1), bits(2), bits(3)};
    weight *= floats((pixels >> 24) & 0xff);
#pragma GCC unroll 4
    for (int c = 0; c < 3; ++c) sums[c] += weight * floats((pixels >> 8 * c) & 0xff);
    sums[3] += weight;
  };
  add(first, (1 - right) * (1 - down));
  add(first + next, right * (1 - down));
  add(first + below, (1 - right) * down);
  add(first + below + next, right * down);
  const RemapInts is_clear = sums[3] == 0;
  const RemapFloats alpha = sums[3] + floats(is_clear & 1);
  RemapInts pixels = ints(sums[3] + 0.5F) << 24;
#pragma GCC unroll 4
  for (int c = 0; c < 3; ++c) pixels |= ints(sums[c] / alpha + 0.5F) << 8 * c;
  return pixels;
}

}  // namespace

Remap::Remap(const Lens& lens, const Facet& facet)
    : sources_(facet.pinhole.size.width, facet.pinhole.size.height) {
  // fmax() drops a NaN.
  const auto within = [](double place, int side) {
    return static_cast<float>(std::fmin(std::fmax(place - 0.5, 0.0), side - 1.0));
  };
  parallel_each(sources_.height, [&](int y) {
    for (int x = 0; x < sources_.width; ++x) {
      const Vec2<double> ray = facet.pinhole.pinhole_ray(x, y);
      const Vec2<double> source = lens.pixel_of(Vec3d{ray.x, ray.y, 1} * facet.axes);
      sources_.at(x, y) = {within(source.x, lens.size.width), within(source.y, lens.size.height)};
    }
  });
}

Photo Remap::apply(const Photo& photo) const {
  Photo result(sources_.width, sources_.height);
  const size_t count = result.pixels.size();
  for (size_t i = 0; i < count; i += kRemapLanes) {
    RemapFloats x{};
    RemapFloats y{};
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kRemapLanes; ++lane) {
      const Vec2<float> source = sources_.pixels[lesser(i + lane, count - 1)];
      x[lane] = source.x;
      y[lane] = source.y;
    }
    const RemapInts pixels = interpolated(photo, x, y);
    if (i + kRemapLanes <= count) {
      std::memcpy(&result.pixels[i], &pixels, sizeof pixels);
    } else {
      std::memcpy(&result.pixels[i], &pixels, (count - i) * sizeof(Rgba8));
    }
  }
  return result;
}

Mask Remap::apply(const Mask& mask) const {
  Mask result(sources_.width, sources_.height);
  std::ranges::transform(sources_.pixels, result.pixels.begin(), [&](Vec2<float> source) {
    const int left = static_cast<int>(source.x);
    const int top = static_cast<int>(source.y);
    const int right = left + (source.x > static_cast<float>(left) ? 1 : 0);
    const int bottom = top + (source.y > static_cast<float>(top) ? 1 : 0);
    return std::min(
        {mask.at(left, top), mask.at(right, top), mask.at(left, bottom), mask.at(right, bottom)});
  });
  return result;
}

}  // namespace splat
