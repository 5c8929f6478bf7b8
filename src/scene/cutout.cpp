#include "scene/cutout.h"

#include <algorithm>
#include <map>

#include "base/components.h"
#include "base/parallel.h"
#include "math/median.h"
#include "math/turns.h"
#include "scene/ground.h"
#include "scene/sight.h"
#include "train/layout.h"
#include "train/sightings.h"

namespace splat {
namespace {

constexpr size_t kCutCameras = 40;
constexpr double kCutPixels = 240 * 180;

// What each of a camera's pixels shows.
struct Surface {
  Camera camera;
  Raster<float> depth;

  // Calls `visit(x, y, point)` for those that show something.
  template <class Visit>
  void each_point(const Visit& visit) const {
    for (int y = 0; y < depth.height; ++y) {
      for (int x = 0; x < depth.width; ++x) {
        const double z = depth.at(x, y);
        const Vec3d ray{(x + 0.5 - camera.cx) / camera.fx, (y + 0.5 - camera.cy) / camera.fy, 1};
        if (std::isfinite(z)) visit(x, y, (z * ray - camera.translation) * camera.rotation);
      }
    }
  }
};

// What the subject stands on. Without one, nothing is too low.
struct Stand {
  Plane plane;
  double thickness = 0;  // Splats lie in a layer, and not on a plane.
};

Stand stand_of(std::span<const Surface> surfaces, const Layout& layout) {
  std::vector<Vec3d> points;
  for (const Surface& surface : surfaces) {
    surface.each_point([&](int x, int y, Vec3d point) {
      if (x % 4 == 0 && y % 4 == 0 && length(point - layout.centre) < layout.distance)
        points.push_back(point);
    });
  }
  const double tolerance = 0.01 * layout.distance;
  const std::optional<Plane> plane = ground_of(points, layout.up, tolerance, [&](const Plane& p) {
    return dot(p.normal, layout.up) > 0.97 && p.height_of(layout.centre) > -2 * tolerance;
  });
  if (!plane) return {{layout.up, dot(layout.up, layout.centre) - layout.distance}};
  std::erase_if(points, [&](Vec3d p) { return std::abs(plane->height_of(p)) > 2 * tolerance; });
  return {*plane, 4 * median_of(points, [&](Vec3d p) { return std::abs(plane->height_of(p)); })};
}

// Cubes over the stand, around the point that the cameras look at.
class Cubes {
 public:
  static constexpr int kSide = 128;
  static constexpr uint32_t kCount = kSide * kSide * kSide;

  Cubes(const Plane& plane, const Layout& layout) : size_(2 * layout.distance / kSide) {
    const Vec3d x = across(plane.normal, {1, 0, 0});
    axes_ = {x, cross(plane.normal, x), plane.normal};
    corner_ = layout.centre - plane.height_of(layout.centre) * plane.normal -
              layout.distance * (axes_.x + axes_.y);
  }

  [[nodiscard]] std::optional<uint32_t> holding(Vec3d point) const {
    const auto [x, y, z] = (1 / size_) * (axes_ * (point - corner_));
    if (!(std::min({x, y, z}) >= 0 && std::max({x, y, z}) < kSide)) return std::nullopt;
    return (static_cast<int>(z) * kSide + static_cast<int>(y)) * kSide + static_cast<int>(x);
  }
  [[nodiscard]] Vec3d middle_of(uint32_t cube) const {
    return corner_ + size_ * (place_of(cube).as<double>() + Vec3d{0.5, 0.5, 0.5}) * axes_;
  }
  // With the cube itself.
  template <class Visit>
  static void each_around(uint32_t cube, int reach, const Visit& visit) {
    const auto [x, y, z] = place_of(cube);
    for (int k = greater(z - reach, 0); k <= lesser(z + reach, kSide - 1); ++k) {
      for (int j = greater(y - reach, 0); j <= lesser(y + reach, kSide - 1); ++j) {
        for (int i = greater(x - reach, 0); i <= lesser(x + reach, kSide - 1); ++i)
          visit((k * kSide + j) * kSide + i);
      }
    }
  }

 private:
  static Vec3<int> place_of(uint32_t cube) {
    return Vec3<uint32_t>{cube % kSide, cube / kSide % kSide, cube / kSide / kSide}.as<int>();
  }

  double size_;
  Mat3<double> axes_{};
  Vec3d corner_{};
};

// Cubes that touch, and so are one object.
struct Thing {
  std::vector<uint32_t> cubes;
  double attention = 0;  // Its pixels, of which the middle ones count most.
  double framed = 0;     // The share of the cameras that have it in their frames.
  Vec3d middle{};
};

double framed_share(std::span<const Surface> surfaces, Vec3d point) {
  const auto frames = [&](const Surface& surface) {
    return pixel_of(surface.camera, point).has_value();
  };
  return static_cast<double>(std::ranges::count_if(surfaces, frames)) /
         static_cast<double>(surfaces.size());
}

std::vector<Thing> things_in(const Cubes& cubes, std::span<const Surface> surfaces,
                             const Stand& stand) {
  struct Votes {
    uint32_t cameras = 0;
    const Surface* last = nullptr;
    double attention = 0;
  };
  std::map<uint32_t, Votes> seen;
  for (const Surface& surface : surfaces) {
    const Camera& camera = surface.camera;
    surface.each_point([&](int x, int y, Vec3d point) {
      const std::optional<uint32_t> cube = cubes.holding(point);
      // Well clear of the stand, lest its bumps join everything that stands on it.
      if (!cube || stand.plane.height_of(point) < 3 * stand.thickness) return;
      Votes& votes = seen[*cube];
      if (std::exchange(votes.last, &surface) != &surface) ++votes.cameras;
      const double off = std::hypot(2.0 * x / camera.width - 1, 2.0 * y / camera.height - 1);
      votes.attention += std::exp(-8 * off * off);
    });
  }
  const size_t fewest = surfaces.size() < 12 ? 1 : 2;
  std::erase_if(seen, [&](const auto& entry) {
    return entry.second.cameras < fewest ||
           framed_share(surfaces, cubes.middle_of(entry.first)) < 0.25;
  });
  Components parts(Cubes::kCount);
  for (const auto& entry : seen) {
    Cubes::each_around(entry.first, 1, [&](uint32_t other) {
      if (seen.contains(other)) parts.join(entry.first, other);
    });
  }
  std::map<uint32_t, Thing> things;
  for (const auto& [cube, votes] : seen) {
    Thing& thing = things[parts.root(cube)];
    const double share = 1.0 / parts.size(cube);
    thing.cubes.push_back(cube);
    thing.attention += votes.attention;
    thing.framed += share * framed_share(surfaces, cubes.middle_of(cube));
    thing.middle += share * cubes.middle_of(cube);
  }
  return mapped(things, [](auto& entry) { return std::move(entry.second); });
}

// How many cubes each is from the subject's surface, up to kFar.
constexpr uint8_t kFar = 4;
std::vector<uint8_t> nearness_to_subject(std::span<const Thing> things, const Layout& layout,
                                         double frame_radius) {
  const Thing& chief = *std::ranges::max_element(things, {}, &Thing::attention);
  std::vector<uint8_t> apart(Cubes::kCount, kFar);
  for (const Thing& thing : things) {
    const bool goes_with_it = thing.framed >= 0.95 * chief.framed &&
                              thing.attention > 0.002 * chief.attention &&
                              length(thing.middle - layout.centre) < frame_radius;
    if (&thing != &chief && !goes_with_it) continue;
    for (uint8_t reach = 0; reach < kFar; ++reach) {
      for (const uint32_t cube : thing.cubes) {
        Cubes::each_around(cube, reach,
                           [&](uint32_t other) { apart[other] = lesser(apart[other], reach); });
      }
    }
  }
  return apart;
}

}  // namespace

Cutout cut_out(const Splats& splats, std::span<const View> all, Vec3d up) {
  const std::vector<View> views = without_outlying(all);
  const Scenery scenery(splats);
  Layout layout = layout_of(views, scenery);
  layout.up = up;
  if (!has_subject(views, layout, scenery))
    throw Error("there is no subject to cut out: the photos do not look at one thing");
  const std::vector<Camera> cameras = small_cameras(views, kCutCameras, kCutPixels);
  std::vector<Surface> surfaces(cameras.size());
  parallel_each(cameras.size(), [&](size_t i) {
    surfaces[i] = {cameras[i], Sight(splats, cameras[i]).median_depth()};
  });
  const Stand stand = stand_of(surfaces, layout);
  const Cubes cubes(stand.plane, layout);
  const std::vector<Thing> things = things_in(cubes, surfaces, stand);
  if (things.empty())
    throw Error("there is no subject to cut out: nothing stands where the photos look");
  const double frame_radius = layout.distance * median_of(cameras, [](const Camera& camera) {
                                return lesser(camera.width, camera.height) / (2 * camera.fx);
                              });
  const std::vector<uint8_t> apart = nearness_to_subject(things, layout, frame_radius);
  const auto is_within = [&](Vec3d point, int reach, double lowest) {
    const std::optional<uint32_t> cube = cubes.holding(point);
    return cube && apart[*cube] <= reach && stand.plane.height_of(point) > lowest;
  };

  // A splat belongs to whatever it mostly paints.
  Tally votes(splats.size());
  parallel_each(cameras.size(), [&](size_t i) {
    Raster<float> worth(cameras[i].width, cameras[i].height, -1);
    surfaces[i].each_point([&](int x, int y, Vec3d point) {
      if (is_within(point, 1, stand.thickness)) worth.at(x, y) = 1;
    });
    Sight(splats, cameras[i]).weigh(worth, [&](uint32_t splat, float /*depth*/, float weight) {
      votes.add(splat, weight);
    });
  });
  Cutout cutout{std::vector<bool>(splats.size())};
  std::vector<Vec3d> kept;
  for (size_t i = 0; i < splats.size(); ++i) {
    const Vec3d mean = splats.means[i].as<double>();
    const bool is_kept = votes[i] > 0    ? is_within(mean, kFar - 1, 0)
                         : votes[i] == 0 ? is_within(mean, 1, stand.thickness)
                                         : false;
    cutout.dropped[i] = !is_kept;
    if (is_kept) kept.push_back(mean);
  }
  const Vec3d middle = median_point(kept);
  cutout.foot = middle - stand.plane.height_of(middle) * stand.plane.normal;
  return cutout;
}

}  // namespace splat
