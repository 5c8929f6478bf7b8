// Every inner loop runs over the planes, which the compiler turns into vectors. Highway compiles
// this file once for each instruction set.
#include "train/stereo/sweep.h"

#include <algorithm>

#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/stereo/sweep.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
// Only after that.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace splat::HWY_NAMESPACE {
namespace {

using Costs = std::array<int16_t, kSweepDepths>;

// A partner's cost for a pixel runs from 0 to 100.
constexpr int16_t kUnseenCost = 70;
constexpr int16_t kStepCost = 30;   // Between neighbours, for a plane apart,
constexpr int16_t kJumpCost = 700;  // and for more, where the picture has no edge.

// Grey and two colour differences at the average exposure, a byte each, and then 1 if it counts.
uint32_t packed_for_matching(Rgba8 pixel) {
  const auto [r, g, b] = Vec3<uint8_t>{pixel.r, pixel.g, pixel.b}.as<float>();
  const auto byte = [](float value) { return static_cast<uint32_t>(clamped(value, 0.0F, 255.0F)); };
  if (pixel.a == 0) return 0;
  return byte((r + 2 * g + b) / 4) | byte(128 + (r - g) / 2) << 8U |
         byte(128 + (b - g) / 2) << 16U | 1U << 24U;
}

// Its last value, past the picture, stands for all that is outside.
std::vector<uint32_t> packed_for_matching(const Thumbnail& thumbnail) {
  std::vector<uint32_t> words(thumbnail.doubled.pixels.size() + 1);
  std::ranges::transform(thumbnail.doubled.pixels, words.begin(),
                         [&](Rgba8 pixel) { return packed_for_matching(pixel); });
  return words;
}

// Compares a view's pixels, which must come in rows, with one partner's.
class PartnerCosts {
 public:
  PartnerCosts(const Thumbnail& own, const Thumbnail& partner, const std::vector<uint32_t>& words)
      : words_(words.data()),
        width_(partner.doubled.width),
        height_(partner.doubled.height),
        differences_(own.camera.width + 1) {
    const Camera& camera = partner.camera;
    const auto seen = [&](Vec3d local) {
      return Vec3d{2 * camera.fx * local.x + (2 * camera.cx - 0.5) * local.z,
                   2 * camera.fy * local.y + (2 * camera.cy - 0.5) * local.z, local.z}
          .as<float>();
    };
    first_ = seen(camera.rotation * own.ray(0, 0));
    across_ = seen(camera.rotation * (own.ray(1, 0) - own.ray(0, 0)));
    down_ = seen(camera.rotation * (own.ray(0, 1) - own.ray(0, 0)));
    epipole_ = seen(camera.from_world(own.camera.position()));
  }

  // The difference in colour, and how that of the grey changes from the pixels to the left and
  // above, which local changes of exposure leave alone.
  Costs at(int x, int y, uint32_t own, const std::array<float, kSweepDepths>& planes) {
    const std::array<uint32_t, kSweepDepths> found = samples(x, y, planes);
    const auto byte = [](uint32_t word, uint32_t place) {
      return static_cast<int16_t>(word >> 8 * place & 255U);
    };
    const auto gap = [](int16_t a, int16_t b) {
      return static_cast<int16_t>(greater(a, b) - lesser(a, b));
    };
    const Costs left = differences_[x];
    const Costs above = differences_[x + 1];
    Costs here;
    Costs costs;
    for (int d = 0; d < kSweepDepths; ++d) {
      here[d] = static_cast<int16_t>(byte(found[d], 0) - byte(own, 0));
      const auto colour =
          static_cast<int16_t>(gap(here[d], 0) + 2 * gap(byte(found[d], 1), byte(own, 1)) +
                               2 * gap(byte(found[d], 2), byte(own, 2)));
      const auto slope = static_cast<int16_t>(gap(here[d], left[d]) + gap(here[d], above[d]));
      const auto cost =
          static_cast<int16_t>(lesser<int16_t>(colour, 40) + 3 * lesser<int16_t>(slope, 20));
      costs[d] = byte(found[d], 3) != 0 ? cost : kUnseenCost;
    }
    differences_[x + 1] = here;
    return costs;
  }

 private:
  [[nodiscard]] std::array<uint32_t, kSweepDepths> samples(
      int x, int y, const std::array<float, kSweepDepths>& planes) const {
    const Vec3f far = first_ + static_cast<float>(x) * across_ + static_cast<float>(y) * down_;
    const Vec3f epipole = epipole_;
    const auto width = static_cast<float>(width_);
    const auto height = static_cast<float>(height_);
    std::array<int32_t, kSweepDepths> places;
    for (int d = 0; d < kSweepDepths; ++d) {
      const float z = far.z + planes[d] * epipole.z;
      const float inverse = 1 / z;
      const float u = (far.x + planes[d] * epipole.x) * inverse;
      const float v = (far.y + planes[d] * epipole.y) * inverse;
      // NOLINTNEXTLINE(readability-implicit-bool-conversion): && would branch.
      const bool inside = (z > 0) & (u >= 0) & (u < width) & (v >= 0) & (v < height);
      const float column = inside ? u : 0;
      const float row = inside ? v : height;
      places[d] = static_cast<int32_t>(row) * width_ + static_cast<int32_t>(column);
    }
    std::array<uint32_t, kSweepDepths> found;
#pragma GCC unroll 8
    for (int d = 0; d < kSweepDepths; ++d) found[d] = words_[places[d]];
    return found;
  }

  const uint32_t* words_;
  int width_, height_;
  Vec3f first_{}, across_{}, down_{}, epipole_{};  // In the partner's homogeneous pixels.
  std::vector<Costs> differences_;                 // Of the grey: the row so far, then the last.
};

// The sum of the two best partners, since something may hide the surface from the others.
void find_costs(size_t view, std::span<const Thumbnail> thumbnails,
                std::span<const std::vector<uint32_t>> words, const SweepPlanes& plan,
                Raster<Costs>& volume) {
  const Thumbnail& own = thumbnails[view];
  std::vector<PartnerCosts> partners;
  partners.reserve(plan.partners.size());
  for (const size_t i : plan.partners) partners.emplace_back(own, thumbnails[i], words[i]);
  for (int y = 0; y < volume.height; ++y) {
    for (int x = 0; x < volume.width; ++x) {
      const uint32_t pixel = words[view][2 * (static_cast<size_t>(y) * own.doubled.width + x)];
      if (pixel == 0) continue;
      Costs best;
      best.fill(1000);
      Costs second = best;
      for (PartnerCosts& partner : partners) {
        const Costs costs = partner.at(x, y, pixel, plan.inverse_depths);
        for (int d = 0; d < kSweepDepths; ++d) {
          second[d] = lesser(second[d], greater(best[d], costs[d]));
          best[d] = lesser(best[d], costs[d]);
        }
      }
      for (int d = 0; d < kSweepDepths; ++d) best[d] = static_cast<int16_t>(best[d] + second[d]);
      volume.at(x, y) = best;
    }
  }
}

int16_t least_of(const Costs& costs) {
  int16_t least = costs[0];
  for (int d = 0; d < kSweepDepths; ++d) least = lesser(least, costs[d]);
  return least;
}

// The least cost of reaching each plane at a pixel, less that of the best, with a step between
// neighbouring planes allowed for.
Costs relaxed(const Costs& costs) {
  const int16_t least = least_of(costs);
  std::array<int16_t, kSweepDepths + 2> padded;
  padded.front() = costs.front();
  padded.back() = costs.back();
  std::ranges::copy(costs, padded.begin() + 1);
  Costs result;
  for (int d = 0; d < kSweepDepths; ++d) {
    const auto stepped = static_cast<int16_t>(lesser(padded[d], padded[d + 2]) + kStepCost);
    result[d] = static_cast<int16_t>(lesser(costs[d], stepped) - least);
  }
  return result;
}

// Adds the costs that flow in from one corner of the picture. A pixel hears from two neighbours,
// which leaves no streaks (Facciolo et al. 2015). Depth may jump where the picture has an edge.
void add_flow(const Raster<Costs>& volume, const Thumbnail& own, Vec2<int> way,
              Raster<Costs>& totals) {
  const auto jump = [&](int x, int y, int from_x, int from_y) {
    const Rgba8 a = own.at(x, y);
    const Rgba8 b =
        own.at(clamped(from_x, 0, volume.width - 1), clamped(from_y, 0, volume.height - 1));
    const int edge = std::abs(a.r - b.r) + std::abs(a.g - b.g) + std::abs(a.b - b.b);
    return static_cast<int16_t>(2 * kStepCost + kJumpCost * 40 / (40 + edge));
  };
  std::vector<Costs> last_row(volume.width);
  for (int row = 0; row < volume.height; ++row) {
    const int y = way.y > 0 ? row : volume.height - 1 - row;
    Costs beside{};
    for (int column = 0; column < volume.width; ++column) {
      const int x = way.x > 0 ? column : volume.width - 1 - column;
      const int16_t across = jump(x, y, x - way.x, y);
      const int16_t down = jump(x, y, x, y - way.y);
      const Costs above = last_row[x];
      Costs costs = volume.at(x, y);
      for (int d = 0; d < kSweepDepths; ++d) {
        const auto heard =
            static_cast<uint16_t>(lesser(beside[d], across) + lesser(above[d], down));
        costs[d] = static_cast<int16_t>(costs[d] + heard / 2);
      }
      Costs& total = totals.at(x, y);
      for (int d = 0; d < kSweepDepths; ++d) total[d] = static_cast<int16_t>(total[d] + costs[d]);
      last_row[x] = beside = relaxed(costs);
    }
  }
}

// Between planes, by a parabola. The first and the last plane stand for all that lies beyond them.
float best_depth(const Costs& costs, const std::array<float, kSweepDepths>& planes) {
  const int16_t least = least_of(costs);
  const auto best = std::ranges::find(costs, least) - costs.begin();
  if (best == 0 || best == kSweepDepths - 1) return 0;
  const auto before = static_cast<float>(costs[best - 1] - least);
  const auto after = static_cast<float>(costs[best + 1] - least);
  const float shift = (before - after) / (2 * (before + after));
  const float other = planes[shift > 0 ? best + 1 : best - 1];
  return 1 / (planes[best] + std::abs(shift) * (other - planes[best]));
}

void pick_depths(const Raster<Costs>& totals, const Thumbnail& own, const SweepPlanes& plan,
                 Raster<float>& map) {
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) {
      if (own.at(x, y).a != 0) map.at(x, y) = best_depth(totals.at(x, y), plan.inverse_depths);
    }
  }
}

void clear_for(const Camera& camera, Raster<Costs>& volume) {
  volume.width = camera.width;
  volume.height = camera.height;
  volume.pixels.assign(static_cast<size_t>(camera.width) * camera.height, {});
}

std::vector<Raster<float>> sweep(std::span<const Thumbnail> thumbnails,
                                 std::span<const SweepPlanes> plans) {
  std::vector<std::vector<uint32_t>> words(thumbnails.size());
  parallel_each(words.size(), [&](size_t i) { words[i] = packed_for_matching(thumbnails[i]); });
  std::vector<Raster<float>> maps(thumbnails.size());
  // A range of views shares its volumes, which spares page faults.
  parallel_ranges(maps.size(), maps.size() / 48 + 1, [&](size_t begin, size_t end) {
    Raster<Costs> volume;
    Raster<Costs> totals;
    for (size_t i = begin; i < end; ++i) {
      const Thumbnail& own = thumbnails[i];
      maps[i] = {own.camera.width, own.camera.height};
      if (plans[i].partners.size() < 2) continue;
      clear_for(own.camera, volume);
      clear_for(own.camera, totals);
      find_costs(i, thumbnails, words, plans[i], volume);
      for (const Vec2<int> way : {Vec2<int>{1, 1}, {1, -1}, {-1, 1}, {-1, -1}})
        add_flow(volume, own, way, totals);
      pick_depths(totals, own, plans[i], maps[i]);
    }
  });
  return maps;
}

}  // namespace
}  // namespace splat::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splat {

HWY_EXPORT(sweep);

std::vector<Raster<float>> sweep_depths(std::span<const Thumbnail> thumbnails,
                                        std::span<const SweepPlanes> plans) {
  return HWY_DYNAMIC_DISPATCH(sweep)(thumbnails, plans);
}

}  // namespace splat
#endif
