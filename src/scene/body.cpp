#include "scene/body.h"

#include <algorithm>
#include <map>

#include "base/components.h"
#include "math/median.h"
#include "math/turns.h"
#include "model/edit.h"
#include "model/region.h"
#include "train/sightings.h"

namespace splat {
namespace {

Vec3<int> place_of(uint32_t cube) {
  constexpr uint32_t kSide = Cubes::kSide;
  return Vec3<uint32_t>{cube % kSide, cube / kSide % kSide, cube / kSide / kSide}.as<int>();
}

uint32_t cube_at(Vec3<int> place) {
  return (place.z * Cubes::kSide + place.y) * Cubes::kSide + place.x;
}

// With the cube itself.
template <class Visit>
void each_around(uint32_t cube, const Visit& visit) {
  for (int step = 0; step < 27; ++step) {
    const Vec3<int> place =
        place_of(cube) + Vec3<int>{step % 3 - 1, step / 3 % 3 - 1, step / 9 - 1};
    if (largest(-1 * place) <= 0 && largest(place) < Cubes::kSide) visit(cube_at(place));
  }
}

bool is_within(const Bounds& bounds, Vec3d point, double margin) {
  const Vec3d more{margin, margin, margin};
  return Box{bounds.low.as<double>() - more, bounds.high.as<double>() + more}.holds(point);
}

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
    surface.each_point([&](int x, int y, Vec3d point) {
      const std::optional<uint32_t> cube = cubes.holding(point);
      if (!cube || stand.plane.height_of(point) < stand.clearance()) return;
      Votes& votes = seen[*cube];
      if (std::exchange(votes.last, &surface) != &surface) ++votes.cameras;
      votes.attention += std::exp(-8 * std::pow(surface.off_centre(x, y), 2));
    });
  }
  const size_t fewest = surfaces.size() < 12 ? 1 : 2;
  std::erase_if(seen, [&](const auto& entry) {
    return entry.second.cameras < fewest ||
           framed_share(surfaces, cubes.middle_of(entry.first)) < 0.25;
  });
  Components parts(Cubes::kCount);
  for (const auto& entry : seen) {
    each_around(entry.first, [&](uint32_t other) {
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

}  // namespace

Cubes::Cubes(const Plane& plane, const Layout& layout) : size_(2 * layout.distance / kSide) {
  const Vec3d x = across(plane.normal, {1, 0, 0});
  axes_ = {x, cross(plane.normal, x), plane.normal};
  corner_ = layout.centre - plane.height_of(layout.centre) * plane.normal -
            layout.distance * (axes_.x + axes_.y);
}

std::optional<uint32_t> Cubes::holding(Vec3d point) const {
  const Vec3d place = (1 / size_) * (axes_ * (point - corner_));
  if (!(largest(-1.0 * place) <= 0 && largest(place) < kSide)) return std::nullopt;
  return cube_at(place.as<int>());
}

Vec3d Cubes::middle_of(uint32_t cube) const {
  return corner_ + size_ * (place_of(cube).as<double>() + Vec3d{0.5, 0.5, 0.5}) * axes_;
}

Body::Body(std::span<const Surface> surfaces, const Stand& stand, const Layout& layout)
    : stand_(stand),
      cubes_(stand.plane, layout),
      is_near_(Cubes::kCount),
      axes_(upright_from(stand.plane.normal)) {
  const std::vector<Thing> things = things_in(cubes_, surfaces, stand);
  if (things.empty())
    throw Error("there is no subject to cut out: nothing stands where the photos look");
  const double frame_radius =
      layout.distance * median_of(surfaces, [](const Surface& surface) {
        return lesser(surface.camera.width, surface.camera.height) / (2 * surface.camera.fx);
      });
  const Thing& chief = *std::ranges::max_element(things, {}, &Thing::attention);
  add(chief.cubes);
  const Bounds of_chief = bounds_;
  for (const Thing& thing : things) {
    const bool goes_with_it = thing.framed >= greater(chief.framed - 0.02, 0.9) &&
                              thing.attention > 0.02 * chief.attention &&
                              length(thing.middle - layout.centre) < frame_radius;
    if (goes_with_it || is_within(of_chief, axes_ * thing.middle, 0)) add(thing.cubes);
  }
}

bool Body::is_near(Vec3d point) const {
  const std::optional<uint32_t> cube = cubes_.holding(raised(point));
  return cube && is_near_[*cube];
}

bool Body::may_hold(Vec3d point, int margin) const {
  return is_within(bounds_, axes_ * raised(point), margin * cubes_.size());
}

// Things were told apart only above the stand's clearance. They go on down from there.
Vec3d Body::raised(Vec3d point) const {
  const double depth = stand_.clearance() - stand_.plane.height_of(point);
  return depth > 0 && depth < 2 * stand_.clearance() + cubes_.size()
             ? point + depth * stand_.plane.normal
             : point;
}

void Body::add(std::span<const uint32_t> cubes) {
  for (const uint32_t cube : cubes) {
    each_around(cube, [&](uint32_t other) { is_near_[other] = true; });
    bounds_.include((axes_ * cubes_.middle_of(cube)).as<float>());
    height_ = greater(height_, stand_.plane.height_of(cubes_.middle_of(cube)));
  }
}

}  // namespace splat
