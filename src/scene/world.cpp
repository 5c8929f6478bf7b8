#include "scene/world.h"

#include <algorithm>
#include <map>

#include "base/name_order.h"
#include "data/capture.h"
#include "data/gps.h"
#include "math/median.h"
#include "scene/gps_fit.h"
#include "scene/ground.h"
#include "train/layout.h"

namespace splat {
namespace {

constexpr double kDegree = std::numbers::pi / 180;
constexpr size_t kMostClues = 20000;

// How far cameras lean to the side, in the mean, if this is up.
class Lean {
 public:
  explicit Lean(std::span<const View> views) {
    for (const View& view : views) {
      const Vec3d side = cross(view.camera.rotation.z, view.up * view.camera.rotation);
      const Vec3d part = (1 / static_cast<double>(views.size())) * side;
      mean_ += part;
      squares_ = {squares_.x + side.x * part, squares_.y + side.y * part,
                  squares_.z + side.z * part};
    }
  }

  [[nodiscard]] double under(Vec3d up) const { return std::sqrt(std::abs(dot(up, squares_ * up))); }
  // What `up` adds to their lean under `best`.
  [[nodiscard]] double added_by(Vec3d up, Vec3d best) const {
    return std::sqrt(greater(std::pow(under(up), 2) - std::pow(under(best), 2), 0.0));
  }
  // How much they may have without knowing. A hand's steady lean cancels only in a full circle.
  [[nodiscard]] double doubt(Vec3d best) const {
    return std::max({1.5 * kDegree, under(best), 5 * kDegree * length(mean_)});
  }

 private:
  Mat3<double> squares_{};
  Vec3d mean_{};
};

std::vector<Located> located_in(const Clues& clues, const LocalPlaces& local) {
  std::vector<Located> located;
  for (size_t i = 0; i < clues.views.size(); ++i) {
    if (local.places[i] && !clues.views[i].shares_photo)
      located.push_back({clues.views[i].camera.position(), *local.places[i]});
  }
  return located;
}

void place_by_gps(World& world, std::span<const Located> located, const Fix& origin) {
  const Placement placement = placement_by_gps(located, world.up);
  world.gps_fault = placement.fault;
  if (!placement.fault.empty()) return;
  const Similarity& fit = placement.to_places;
  world.source = World::Source::gps;
  world.forward = normalized(fit.linear.y);
  world.metres_per_unit = fit.scale();
  world.gps = {fix_at(origin, fit(world.centre)), placement.horizontal_rms,
               origin.altitude ? placement.vertical_rms : 0, placement.inliers, located.size()};
}

// A survey's own axes and lengths are better than any that the photos give.
void keep_survey_axes(World& world) {
  const bool is_in_metres = world.metres_per_unit && std::abs(*world.metres_per_unit - 1) < 0.05;
  world = {
      World::Source::survey, {0, 0, 1},        {0, 1, 0},
      world.centre,          world.has_ground, is_in_metres ? std::optional(1.0) : std::nullopt};
}

}  // namespace

Similarity World::from_model() const {
  const Mat3<double> linear = product(scaling_by(metres_per_unit.value_or(1)), axes());
  return {linear, -1.0 * (linear * centre)};
}

void World::recentre(Vec3d point) {
  const Vec3d moved = from_model()(point);
  if (gps) gps->origin = fix_at(gps->origin, {moved.x, moved.z, -moved.y});
  centre = point;
}

Vec3d heading_of(const View& view, Vec3d up) {
  const Mat3<double>& rotation = view.camera.rotation;
  const Vec3d top = view.up * rotation;
  const Vec3d ahead = rotation.z - dot(rotation.z, up) * top;
  return across(up, length(cross(ahead, up)) < 1e-6 ? top : ahead);
}

World world_of(const Clues& clues) {
  const std::vector<View> views = without_outlying(clues.views);
  const Scenery scenery(clues.points);
  const Layout layout = layout_of(views, scenery);
  const double depth = typical_depth(views, layout, scenery);
  const LocalPlaces local = local_places(clues.fixes);
  const std::vector<Located> located = located_in(clues, local);
  const std::optional<Vec3d> vertical =
      local.origin.altitude ? vertical_by_gps(located) : std::nullopt;
  World world{World::Source::cameras, vertical.value_or(layout.up)};

  Vec3d middle{};
  for (const View& view : views)
    middle += (1 / static_cast<double>(views.size())) * view.camera.position();
  const Lean lean(views);
  const double tolerance = 0.006 * depth;
  std::optional<Plane> ground;
  std::vector<Vec3d> points;
  const auto look_among = [&](const std::vector<Point>& all, double cone) {
    points.clear();
    for (size_t i = 0; i < all.size(); i += all.size() / kMostClues + 1) {
      const Vec3d point = all[i].position.as<double>();
      if (length(point - middle) < layout.extent + 3 * depth) points.push_back(point);
    }
    const std::optional<Plane> found = ground_of(points, world.up, tolerance, [&](const Plane& p) {
      return dot(p.normal, world.up) > std::cos(cone) &&
             lean.added_by(p.normal, world.up) < 12 * kDegree &&
             p.height_of(middle) > 3 * tolerance;
    });
    // Ground may slope, so it sets up only if it is plain to see, and as far as the cameras leave
    // that open.
    const bool sets_up = found && !vertical && found->margin > 0.08 &&
                         lean.added_by(found->normal, world.up) < lean.doubt(world.up);
    if (sets_up) world = {World::Source::ground, found->normal};
    if (sets_up || !ground) ground = found;
    return sets_up;
  };
  // Cameras that all face one way leave their pitch open, so at first the cone is wide.
  if (!look_among(clues.points, 40 * kDegree) && !clues.more_points.empty())
    look_among(clues.more_points, 8 * kDegree);

  const Vec3d above = has_subject(views, layout, scenery) ? layout.centre : middle;
  const double height =
      ground ? ground->height_of(above) / dot(ground->normal, world.up)
             : quantile_of(points, 0.98, [&](Vec3d point) { return dot(above - point, world.up); });
  world.centre = above - height * world.up;
  world.has_ground = ground.has_value();
  world.forward = heading_of(views.front(), world.up);
  if (std::ranges::any_of(clues.fixes, [](const auto& fix) { return fix.has_value(); }))
    place_by_gps(world, located, local.origin);
  if (clues.is_survey && world.up.z > std::cos(5 * kDegree)) keep_survey_axes(world);
  return world;
}

World world_of(const Dataset& dataset, const Splats& splats) {
  Clues clues{dataset.train, {}, dataset.points, {}, dataset.origin != Vec3d{}};
  // These came from the same capture, and holding them out should not move the frame.
  if (dataset.made_split) std::ranges::copy(dataset.test, std::back_inserter(clues.views));
  std::ranges::stable_sort(clues.views, is_earlier, &View::name);
  std::map<PhotoId, std::optional<Fix>> fixes;
  if (dataset.capture) {
    for (const Shot& shot : dataset.capture->shots) fixes[shot.id] = shot.fix;
  }
  clues.fixes = mapped(clues.views, [&](const View& view) { return fixes[view.id]; });
  for (size_t i = 0; i < splats.size(); i += splats.size() / (4 * kMostClues) + 1) {
    if (splats.opacity_logits[i] > -1) clues.more_points.push_back({splats.means[i]});
  }
  if (clues.points.empty()) std::swap(clues.points, clues.more_points);
  return world_of(clues);
}

}  // namespace splat
