#include "mesh/sizing.h"

#include <algorithm>

#include "base/errors.h"
#include "base/mebibytes.h"
#include "math/median.h"

namespace splat::mesh {
namespace {

constexpr double kPixelsAVoxel = 2;
// Surfaces this many times further off than is usual are too rough to keep.
constexpr double kFarthestDepth = 4;
// About ten million faces. More would be simplified away.
constexpr double kMostUsualBricks = 200'000;

// Upwards, to two figures.
double round_figure(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  return unit * std::ceil(value / unit);
}

class Sizer {
 public:
  explicit Sizer(std::span<const Survey> parts) {
    std::ranges::copy_if(parts, std::back_inserter(parts_),
                         [](const Survey& part) { return part.bricks > 0; });
    pixel_ = median_of(parts_, &Survey::pixel);
  }

  [[nodiscard]] Sizes at(double voxel) const {
    const double pixels = voxel / pixel_;
    const int reduction = static_cast<int>(clamped(pixels / kPixelsAVoxel - 0.25, 1.0, 64.0));
    return {static_cast<float>(voxel), reduction,
            static_cast<int>(clamped(1.6 * pixels / reduction, 1.0, 3.0)), kFarthestDepth * pixel_};
  }

  [[nodiscard]] double bytes_at(double voxel) const {
    // The field, its faces, and the copies of them that tidying takes.
    constexpr double kBytesABrick = 5000;
    const double reduction = at(voxel).reduction;
    return most([&](const Survey& part) {
      return sizeof(float) * part.pixels / (reduction * reduction) +
             kBytesABrick * bricks_of(part, voxel);
    });
  }

  // Finer than this, there is nothing more to see, or no digits to say it with.
  [[nodiscard]] double finest() const {
    return greater(pixel_ / 2, 1.1 * most(&Survey::farthest) / kFarthestVoxel);
  }
  // Coarser than this, the scene is a few bricks.
  [[nodiscard]] double coarsest() const {
    constexpr double kFewestBricks = 4;
    return greater(usual(), for_bricks(kFewestBricks));
  }
  [[nodiscard]] double usual() const {
    return std::max({kPixelsAVoxel * pixel_, for_bricks(kMostUsualBricks), finest()});
  }

 private:
  static double bricks_of(const Survey& part, double voxel) {
    return part.bricks * std::pow(kPixelsAVoxel * part.pixel / voxel, 2);
  }
  // The voxel that gives the largest part so many.
  [[nodiscard]] double for_bricks(double count) const {
    return std::sqrt(most([](const Survey& part) { return bricks_of(part, 1); }) / count);
  }
  template <class Measure>
  [[nodiscard]] double most(const Measure& measure) const {
    return std::ranges::max(mapped(parts_, measure));
  }

  std::vector<Survey> parts_;
  double pixel_;
};

}  // namespace

Survey survey(Engine& engine, std::span<const View> views, const Cell& cell, DepthRules rules,
              const std::function<void(size_t)>& starting) {
  constexpr double kSurveySide = 200;
  rules.reduction = static_cast<int>(
      clamped(std::sqrt(static_cast<double>(most_pixels(views))) / kSurveySide, 1.0, 6.0));
  std::vector<DepthView> drawn = draw_depths(engine, views, rules, starting);
  std::vector<float> widths;
  Survey found;
  for (const DepthView& view : drawn) {
    constexpr int kEvery = 4;
    const Camera& camera = view.camera;
    for (int y = 0; y < camera.height; y += kEvery) {
      for (int x = 0; x < camera.width; x += kEvery) {
        const double depth = view.depths.at(x, y);
        if (!(depth > 0)) continue;
        const Vec3d point =
            camera.position() + depth * (camera.ray_through(x, y) * camera.rotation);
        if (!cell.holds(cell.place_of(point))) continue;
        widths.push_back(static_cast<float>(depth / (camera.fx * view.reduction)));
      }
    }
  }
  found.pixel = median_of(widths);
  if (found.pixel == 0) return found;
  for (DepthView& view : drawn) cut_far(view, kFarthestDepth * found.pixel);
  const auto voxel = static_cast<float>(kPixelsAVoxel * found.pixel);
  for (const BrickKey key : bricks_near(drawn, voxel, 1))
    found.bricks += cell.holds(middle_of(place_of(key), voxel)) ? 1 : 0;
  for (const View& view : views) {
    const auto [x, y, z] = view.camera.position();
    const double reach = 2 * kFarthestDepth * found.pixel * view.camera.fx;
    found.farthest = greater(found.farthest, largest(Vec3d{abs(x), abs(y), abs(z)}) + reach);
    found.pixels += static_cast<double>(view.pixel_count());
  }
  return found;
}

Sizes sizes_for(std::span<const Survey> parts, const Room& room) {
  const Sizer sizer(parts);
  const auto fits = [&](double voxel) {
    return sizer.bytes_at(voxel) <= static_cast<double>(room.bytes);
  };
  // The first size from that one on that fits, in the units that are typed.
  const auto fitting_from = [&](double voxel) {
    double typed = round_figure(voxel * room.unit);
    while (!fits(typed / room.unit)) {
      if (typed / room.unit > sizer.coarsest())
        throw work_error("out of memory: no mesh fits in {} MiB; raise --max-memory",
                         mebibytes(room.bytes));
      typed = round_figure(1.05 * typed);
    }
    return typed;
  };
  if (!room.voxel) {
    if (fits(sizer.usual())) return sizer.at(sizer.usual());
    Sizes sizes = sizer.at(fitting_from(sizer.usual()) / room.unit);
    sizes.is_held_by_memory = true;
    return sizes;
  }
  const double voxel = *room.voxel / room.unit;
  if (voxel > sizer.coarsest()) {
    throw usage_error("--voxel {} is too large to show this scene; {:.2g} suits its photos",
                      *room.voxel, fitting_from(sizer.usual()));
  }
  if (voxel >= sizer.finest() && fits(voxel)) return sizer.at(voxel);
  throw usage_error("--voxel {} {}; {:.2g} would fit", *room.voxel,
                    voxel < sizer.finest()
                        ? "is finer than the photos can show"
                        : fmt::format("would take {:.0f} MiB, and there are {}",
                                      sizer.bytes_at(voxel) / (1 << 20), mebibytes(room.bytes)),
                    fitting_from(greater(voxel, sizer.finest())));
}

}  // namespace splat::mesh
