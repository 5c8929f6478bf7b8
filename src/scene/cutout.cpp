#include "scene/cutout.h"

#include <algorithm>

#include "base/parallel.h"
#include "math/median.h"
#include "model/region.h"
#include "scene/body.h"
#include "scene/sight.h"

namespace splat {
namespace {

constexpr size_t kCutCameras = 40;
constexpr double kCutPixels = 240 * 180;

// How often each colour shows on something.
class Palette {
 public:
  void add(Rgba8 colour) {
    ++counts_[bin_of(colour)];
    ++total_;
  }
  // Never 0, so that a colour which neither of two has tells nothing.
  [[nodiscard]] double share_of(Rgba8 colour) const {
    return 0.002 + counts_[bin_of(colour)] / greater(total_, 1.0);
  }

 private:
  static size_t bin_of(Rgba8 c) { return (c.r / 24 * 11 + c.g / 24) * 11 + c.b / 24; }

  std::vector<double> counts_ = std::vector<double>(size_t{11} * 11 * 11);
  double total_ = 0;
};

// For each pixel, 1 if it shows the subject, 0 if it may hide it, and otherwise -1. Where the
// subject or its stand is plain, depth is a guess, so near the stand colour has a say too.
std::vector<Raster<float>> labels_of(std::span<const Surface> surfaces, const Stand& stand,
                                     const Body& body) {
  // In the stand's thicknesses: where height alone speaks for neither. Any lower, and shadows stay.
  constexpr double kEvenOdds = 1.35;
  const double clear = greater(0.4 * body.height(), stand.clearance());
  std::vector<Raster<float>> labels = mapped(surfaces, [](const Surface& surface) {
    return Raster<float>(surface.camera.width, surface.camera.height, -1);
  });
  Palette of_subject;
  Palette of_stand;
  for (int round = 0; round < 3; ++round) {
    Palette next_of_subject;
    Palette next_of_stand;
    for (size_t i = 0; i < surfaces.size(); ++i) {
      surfaces[i].each_point([&](int x, int y, Vec3d point) {
        if (!body.may_hold(point, 6)) return;
        const double height = stand.plane.height_of(point);
        const Rgba8 colour = surfaces[i].colours.at(x, y);
        const double by_height = 0.6 * (greater(height / stand.thickness, 0.0) - kEvenOdds);
        const double by_colour = std::log(of_subject.share_of(colour) / of_stand.share_of(colour));
        const bool is_near = body.is_near(point);
        const bool is_subject =
            is_near && (height > clear || (round > 0 && by_height + by_colour > 0));
        labels[i].at(x, y) = is_subject ? 1 : -1;
        if (is_subject) next_of_subject.add(colour);
        if (!is_near && height < 2 * stand.thickness) next_of_stand.add(colour);
      });
    }
    of_subject = std::move(next_of_subject);
    of_stand = std::move(next_of_stand);
  }
  // What stands before the subject tells nothing of it.
  for (size_t i = 0; i < surfaces.size(); ++i) {
    const double far = surfaces[i].camera.from_world(body.middle()).z;
    surfaces[i].each_point([&](int x, int y, Vec3d point) {
      if (surfaces[i].depth.at(x, y) < far && !body.may_hold(point) &&
          stand.plane.height_of(point) > stand.clearance())
        labels[i].at(x, y) = 0;
    });
  }
  return labels;
}

// For each splat, what it paints of the subject less `cost` times what it paints of the rest.
Tally votes_of(const Splats& splats, std::span<const Camera> cameras,
               std::span<const Raster<float>> labels, float cost) {
  Tally votes(splats.size());
  parallel_each(cameras.size(), [&](size_t i) {
    Raster<float> worth = labels[i];
    std::ranges::replace(worth.pixels, -1, -cost);
    Sight(splats, cameras[i]).weigh(worth, [&](uint32_t splat, float weight) {
      votes.add(splat, weight);
    });
  });
  return votes;
}

std::vector<uint32_t> members_of(const Splats& splats, std::span<const Camera> cameras,
                                 std::span<const Raster<float>> labels, const Body& body) {
  const Tally votes = votes_of(splats, cameras, labels, 1);
  std::vector<uint32_t> inside;
  for (uint32_t i = 0; i < splats.size(); ++i) {
    if (body.may_hold(splats.means[i].as<double>())) inside.push_back(i);
  }
  Splats alone = shapes_of(splats, inside);
  // One that painted the stand may yet fill the subject in, if it keeps within its outline.
  const Tally strict = votes_of(alone, cameras, labels, 6);
  for (size_t k = 0; k < inside.size(); ++k) {
    if (votes[inside[k]] <= 0 && strict[k] <= 0) alone.opacity_logits[k] = -INFINITY;
  }
  // With the stand gone, some spill where it used to hide them.
  const Tally spill = votes_of(alone, cameras, labels, 1.3F);
  std::vector<uint32_t> members;
  for (size_t k = 0; k < inside.size(); ++k) {
    if (std::isfinite(alone.opacity_logits[k]) && spill[k] >= 0) members.push_back(inside[k]);
  }
  return members;
}

}  // namespace

Cutout cut_out(const Splats& splats, std::span<const View> all, Vec3d up) {
  const std::vector<View> views = without_outlying(all);
  const Scenery scenery(splats);
  const Layout layout = layout_of(views, scenery, up);
  if (!has_subject(views, layout, scenery))
    throw Error("there is no subject to cut out: the photos do not look at one thing");
  const std::vector<Camera> cameras = small_cameras(views, kCutCameras, kCutPixels);
  std::vector<Surface> surfaces(cameras.size());
  parallel_each(cameras.size(), [&](size_t i) {
    auto [depth, colours] = Sight(splats, cameras[i]).picture();
    surfaces[i] = {cameras[i], std::move(depth), std::move(colours)};
  });
  const Stand stand = stand_of(surfaces, layout);
  const Body body(surfaces, stand, layout);
  const std::vector<Raster<float>> labels = labels_of(surfaces, stand, body);

  Cutout cutout{std::vector<bool>(splats.size(), true)};
  std::vector<Vec3d> kept;
  for (const uint32_t splat : members_of(splats, cameras, labels, body)) {
    cutout.dropped[splat] = false;
    kept.push_back(splats.means[splat].as<double>());
  }
  const Vec3d middle = middle_of(kept, up);
  const auto rise = [&](Vec3d point) { return dot(point - middle, up); };
  cutout.foot = middle + quantile_of(kept, 0.002, rise) * up;
  return cutout;
}

}  // namespace splat
