#include "train/seeding/seeding.h"

#include "base/parallel.h"
#include "model/edit.h"
#include "train/schedule.h"
#include "train/seeding/neighbours.h"

namespace splat {
namespace {

std::vector<Point> at_most(std::vector<Point> points, size_t count, Random random) {
  if (points.size() <= count) return points;
  for (size_t i = 0; i < count; ++i) {
    std::swap(points[i], points[i + random.at(i).bits % (points.size() - i)]);
  }
  points.resize(count);
  return points;
}

std::vector<Point> first_points(const Dataset& dataset, const Layout& layout,
                                const Settings::Seeding& seeding, size_t limit, Random random) {
  if (!dataset.points.empty()) return at_most(dataset.points, limit, random);
  const auto count = lesser<size_t>(seeding.count, limit);
  std::vector<Point> points;
  if (seeding.carve) points = points_from_photos(dataset.train, layout, count, random);
  return points.empty() ? points_in_cube(layout, count, random) : points;
}

float spacing(const Neighbours& neighbours, const Layout& layout) {
  if (neighbours.count == 0) return static_cast<float>(0.1 * layout.distance);
  const auto& squares = neighbours.squared_distance;
  const float mean = (squares[0] + squares[1] + squares[2]) / static_cast<float>(neighbours.count);
  // The original's floor of sqrt(1e-7) at the Blender scenes' extent, and in step with any other.
  return greater(std::sqrt(mean), static_cast<float>(6e-5 * layout.extent));
}

// Somewhere between a point and its neighbours, and so near the surface that they lie on.
Point between(std::span<const Point> points, size_t parent, const Neighbours& neighbours,
              Random random) {
  Point point = points[parent];
  for (uint32_t k = 0; k < neighbours.count; ++k) {
    const Point& other = points[neighbours.index[k]];
    const float share = 0.5F * random.at(k).uniform();
    point.position += share * (other.position - point.position);
    point.colour += share * (other.colour - point.colour);
  }
  return point;
}

void place(Splats& splats, size_t i, const Point& point, float size, double opacity) {
  const float log_scale = std::log(size);
  splats.set_geometry(i, {point.position,
                          {log_scale, log_scale, log_scale},
                          {1, 0, 0, 0},
                          static_cast<float>(logit(opacity))});
  splats.sh[i * sh_count(splats.sh_degree)] =
      static_cast<float>(1 / kShConstant) *
      (point.colour - static_cast<float>(kColourOffset) * Vec3f{1, 1, 1});
}

// The sky starts opaque. Where the budget has no room for it all, fewer and larger splats paint it.
void add_sky(Splats& splats, const Sky& sky, size_t budget, Random random) {
  constexpr double kOpacity = 0.8;
  const std::vector<Point> points =
      at_most(sky.points, lesser(budget / 10, budget - splats.size()), random);
  Splats far(points.size(), splats.sh_degree);
  for (size_t i = 0; i < points.size(); ++i) {
    const float thinning =
        static_cast<float>(sky.points.size()) / static_cast<float>(points.size());
    place(far, i, points[i], 0.7F * sky.spacing * std::sqrt(thinning), kOpacity);
  }
  append(splats, far);
}

}  // namespace

Splats seed_splats(const Dataset& dataset, const Layout& layout,
                   std::span<const Sighting> sightings, const Settings& settings, size_t budget) {
  const Settings::Seeding& seeding = settings.seeding;
  const Random random = random_for(settings, Draw::seeding);
  const double limit = greater(seeding.share * static_cast<double>(budget), 1.0);
  std::vector<Point> points =
      first_points(dataset, layout, seeding, static_cast<size_t>(limit), random.at(0));
  const std::vector<Neighbours> neighbours = find_neighbours(points);

  const auto given = static_cast<double>(points.size());
  const double count = dataset.points.empty() ? given : lesser(given * seeding.densify, limit);
  const auto size_factor = static_cast<float>(seeding.scale * std::sqrt(given / count));
  const size_t added = static_cast<size_t>(count) - points.size();

  Splats splats(points.size() + added, settings.sh_degree);
  parallel_each(splats.size(), kSplatGrain, [&](size_t i) {
    const bool is_new = i >= points.size();
    const size_t parent = is_new ? (i - points.size()) * points.size() / added : i;
    const Point point =
        is_new ? between(points, parent, neighbours[parent], random.at(1).at(i)) : points[i];
    place(splats, i, point, size_factor * spacing(neighbours[parent], layout), seeding.opacity);
  });
  if (seeding.sky) add_sky(splats, sky_of(dataset, layout, sightings), budget, random.at(2));
  splats.antialiased = settings.antialiased;
  return splats;
}

}  // namespace splat
