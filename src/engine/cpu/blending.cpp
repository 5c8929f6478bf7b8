#include "engine/cpu/blending.h"

#include <array>

#include "engine/cpu/fragments.h"
#include "engine/host/parallel.h"

namespace splat::cpu {
namespace {

constexpr auto kCap = static_cast<float>(kMaxAlpha);

TileArea area_of(size_t tile, const Bins& bins, const Image& image) {
  const int left = static_cast<int>(tile % bins.tiles_across) * kTileSize;
  const int top = static_cast<int>(tile / bins.tiles_across) * kTileSize;
  return {left, top, std::min(kTileSize, image.width - left),
          std::min(kTileSize, image.height - top)};
}

// Calls visit(place in the tile, x in the image, y in the image).
template <class Visit>
void for_each_pixel(const TileArea& area, const Visit& visit) {
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) visit(y * kTileSize + x, area.left + x, area.top + y);
  }
}

template <class Exp>
void blend_tile(const ViewPass<float>& pass, const Bins& bins, size_t tile, Frame& frame) {
  const std::span<const Entry> list = bins.list(tile);
  const auto length = static_cast<uint32_t>(list.size());
  const TileArea area = area_of(tile, bins, frame.image);
  std::array<Vec3f, kTilePixels> colours{};
  std::array<PixelEnd, kTilePixels> ends{};
  ends.fill({1, length});
  int open_pixels = area.width * area.height;
  uint32_t used = 0;

  for (uint32_t i = 0; i < length && open_pixels > 0; ++i) {
    const Projected<float> splat = pass.projected()[list[i].splat];
    for_each_fragment<Exp>(
        splat.footprint, area, [&](int pixel) { return i < ends[pixel].stop; },
        [&](const Fragment& fragment) {
          PixelEnd& end = ends[fragment.pixel];
          const float alpha = std::min(fragment.alpha, kCap);
          const float remaining = end.transmittance * (1 - alpha);
          if (remaining <= static_cast<float>(kMinTransmittance)) {
            end.stop = i;
            --open_pixels;
            return;
          }
          colours[fragment.pixel] += (alpha * end.transmittance) * splat.colour;
          end.transmittance = remaining;
          used = i + 1;
        });
  }

  frame.used_entries[tile] = used;
  for_each_pixel(area, [&](int pixel, int x, int y) {
    frame.image.at(x, y) = colours[pixel] + ends[pixel].transmittance * frame.background;
    frame.ends.at(x, y) = ends[pixel];
  });
}

// A pixel on the way from its last splat to its first.
struct Unwinding {
  Vec3f grad;
  float error;
  float transmittance;
  float behind;  // grad · (all that was added behind the current splat, background included).
  uint32_t stop;
};
using UnwindingTile = std::array<Unwinding, kTilePixels>;

UnwindingTile start_unwinding(const TileArea& area, const Frame& frame, const Residual& residual) {
  UnwindingTile pixels{};
  for_each_pixel(area, [&](int pixel, int x, int y) {
    const Vec3f grad = residual.gradient->at(x, y);
    const Vec3f error =
        frame.image.at(x, y) - composite(residual.photo->at(x, y), frame.background);
    const PixelEnd end = frame.ends.at(x, y);
    pixels[pixel] = {grad, (std::abs(error.x) + std::abs(error.y) + std::abs(error.z)) / 3,
                     end.transmittance, end.transmittance * dot(grad, frame.background), end.stop};
  });
  return pixels;
}

// Takes entry `place` of the tile's list back out of its pixels.
template <class Exp>
BlendSums<float> unwind(const Projected<float>& splat, uint32_t place, const TileArea& area,
                        UnwindingTile& pixels) {
  const Vec3f colour = splat.colour;
  BlendSums<float> sums{};
  for_each_fragment<Exp>(
      splat.footprint, area, [&](int pixel) { return place < pixels[pixel].stop; },
      [&](const Fragment& fragment) {
        Unwinding& pixel = pixels[fragment.pixel];
        const float alpha = std::min(fragment.alpha, kCap);
        const float undo = 1 / (1 - alpha);
        pixel.transmittance *= undo;
        const float weight = alpha * pixel.transmittance;
        const float own = weight * dot(pixel.grad, colour);
        const float g = fragment.alpha > kCap ? 0 : own - alpha * undo * pixel.behind;
        pixel.behind += own;

        const auto [x, y] = fragment.offset;
        sums.g += g;
        sums.gx += g * x;
        sums.gy += g * y;
        sums.gxx += g * x * x;
        sums.gxy += g * x * y;
        sums.gyy += g * y * y;
        sums.grad_colour += weight * pixel.grad;
        sums.weight += weight;
        sums.error += weight * pixel.error;
        sums.absolute_g += std::abs(g);
      });
  return sums;
}

BlendSums<float> operator+(const BlendSums<float>& a, const BlendSums<float>& b) {
  return {a.g + b.g,
          a.gx + b.gx,
          a.gy + b.gy,
          a.gxx + b.gxx,
          a.gxy + b.gxy,
          a.gyy + b.gyy,
          a.grad_colour + b.grad_colour,
          a.weight + b.weight,
          a.error + b.error,
          a.absolute_g + b.absolute_g};
}

}  // namespace

Frame blend(const ViewPass<float>& pass, const Bins& bins, Vec3f background,
            Exponential exponential) {
  const int width = pass.camera().width;
  const int height = pass.camera().height;
  Frame frame{exponential, background, Image(width, height), Raster<PixelEnd>(width, height),
              std::vector<uint32_t>(bins.tile_count())};
  const auto run = exponential == Exponential::fast ? blend_tile<FastExp> : blend_tile<ExactExp>;
  parallel_each(bins.tile_count(), 1, [&](size_t tile) { run(pass, bins, tile, frame); });
  return frame;
}

void blend_backward(ViewPass<float>& pass, const Bins& bins, const Frame& frame,
                    const Residual& residual, BackwardRange range,
                    std::vector<BlendSums<float>>& pair_sums) {
  const auto run = frame.exponential == Exponential::fast ? unwind<FastExp> : unwind<ExactExp>;
  pair_sums.resize(bins.entries.size());
  parallel_each(bins.tile_count(), 1, [&](size_t tile) {
    const std::span<const Entry> list = bins.list(tile);
    if (list.empty()) return;
    const size_t walked = range == BackwardRange::full ? list.size() : frame.used_entries[tile];
    for (const Entry& entry : list.subspan(walked)) pair_sums[entry.pair] = {};
    const TileArea area = area_of(tile, bins, frame.image);
    UnwindingTile pixels = start_unwinding(area, frame, residual);
    for (auto i = static_cast<uint32_t>(walked); i-- > 0;) {
      pair_sums[list[i].pair] = run(pass.projected()[list[i].splat], i, area, pixels);
    }
  });

  pass.sums().resize(pass.projected().size());
  parallel_each(pass.sums().size(), kSplatGrain, [&](size_t i) {
    BlendSums<float> total{};
    for (uint32_t pair = bins.first_pair[i]; pair < bins.first_pair[i + 1]; ++pair) {
      total = total + pair_sums[pair];
    }
    pass.sums()[i] = total;
  });
}

}  // namespace splat::cpu
