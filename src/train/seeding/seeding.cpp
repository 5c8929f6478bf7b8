#include "train/seeding/seeding.h"

#include "base/parallel.h"
#include "model/edit.h"
#include "train/schedule.h"
#include "train/seeding/neighbours.h"
#include "train/sky/dome.h"
#include "train/stereo/surfaces.h"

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

std::vector<Point> inside(const Cell& cell, std::vector<Point> points) {
  std::erase_if(points, [&](const Point& point) { return !cell.holds(point.position); });
  return points;
}

std::vector<Point> first_points(const Dataset& dataset, const Layout& layout,
                                const Settings::Seeding& seeding, size_t limit, Random random,
                                const Cell& cell) {
  if (!dataset.points.empty()) return at_most(inside(cell, dataset.points), limit, random);
  const auto count = lesser<size_t>(seeding.count, limit);
  std::vector<Point> points;
  if (seeding.carve) points = points_from_photos(dataset.train, layout, count, random);
  return inside(cell, points.empty() ? points_in_cube(layout, count, random) : points);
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
  splats.sh[i * sh_count(splats.sh_degree)] = constant_band_for(point.colour);
}

}  // namespace

Splats seed_splats(const Dataset& dataset, const Layout& layout, const Scouting& scouting,
                   const Settings& settings, size_t budget, const Cell& cell) {
  const Settings::Seeding& seeding = settings.seeding;
  const Random random = random_for(settings, Draw::seeding);
  constexpr size_t kDomeSplats = 4000;
  const size_t in_dome = !scouting.skies.empty() ? lesser(kDomeSplats, budget / 20) : 0;
  const double limit = clamped(seeding.share * static_cast<double>(budget), 1.0,
                               static_cast<double>(budget - in_dome));
  std::vector<Point> points =
      first_points(dataset, layout, seeding, static_cast<size_t>(limit), random.at(0), cell);
  if (!scouting.depths.empty()) {
    constexpr size_t kStereoPoints = 100'000;
    const size_t room = lesser(static_cast<size_t>(limit) - points.size(), kStereoPoints);
    const std::vector<Point> more = at_most(
        inside(cell, surface_points(scouting.thumbnails, scouting.depths, room, random.at(2))),
        room, random.at(3));
    points.insert(points.end(), more.begin(), more.end());
  }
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
  if (in_dome > 0) {
    append(splats, dome_of(scouting.thumbnails, scouting.skies, layout, scouting.sky, in_dome,
                           settings.sh_degree));
  }
  splats.antialiased = settings.antialiased;
  return splats;
}

}  // namespace splat
