#include "train/sky/dome.h"

#include <numbers>

#include "base/parallel.h"
#include "math/median.h"
#include "model/edit.h"
#include "train/sightings.h"

namespace splat {
namespace {

constexpr double kLowest = -0.15;   // Below the cameras' horizon, which may be tilted.
constexpr double kMarkShare = 0.6;  // Of the dome's radius.

// Evenly spread along a Fibonacci spiral, from the zenith down.
std::vector<Vec3d> sky_directions(size_t count, Vec3d up) {
  const Mat3<double> level = upright_from(up);
  std::vector<Vec3d> directions(count);
  for (size_t i = 0; i < count; ++i) {
    const auto number = static_cast<double>(i);
    const double height = 1 - (1 - kLowest) * (number + 0.5) / static_cast<double>(count);
    const double angle = 2 * std::numbers::pi * std::numbers::phi * number;
    const double out = std::sqrt(1 - height * height);
    directions[i] = Vec3d{out * std::cos(angle), -height, out * std::sin(angle)} * level;
  }
  return directions;
}

std::optional<Vec3f> sky_colour_at(Vec3d place, std::span<const Thumbnail> thumbnails,
                                   std::span<const Mask> skies) {
  Vec3f sum{};
  float count = 0;
  for (size_t i = 0; i < thumbnails.size(); ++i) {
    const auto pixel = pixel_of(thumbnails[i].camera, place);
    if (!pixel || skies[i].at(pixel->x, pixel->y) == 0) continue;
    sum += thumbnails[i].colour(pixel->x, pixel->y);
    ++count;
  }
  return count > 0 ? std::optional((1 / count) * sum) : std::nullopt;
}

// A mean of the known colours, in which the nearest count for far the most.
Vec3f spread_to(Vec3d direction, std::span<const Point> known) {
  constexpr size_t kMostKnown = 500;
  Vec3d sum{};
  double weights = 0;
  for (size_t i = 0; i < known.size(); i += known.size() / kMostKnown + 1) {
    const double apart = 1.005 - dot(direction, known[i].position.as<double>());
    const double weight = 1 / (apart * apart * apart);
    sum += weight * known[i].colour.as<double>();
    weights += weight;
  }
  return ((1 / weights) * sum).as<float>();
}

}  // namespace

SkyMark sky_mark_for(std::span<const Point> points, const Layout& layout) {
  // A cloud then shifts by 2° at most between the middle and any camera.
  constexpr double kExtents = 30;
  const double far = quantile_of(points, 0.99, [&](const Point& point) {
    return length(point.position.as<double>() - layout.centre);
  });
  return {layout.centre, kMarkShare * std::max({4 * far, 4 * (layout.distance + layout.extent),
                                                kExtents * layout.extent})};
}

Splats dome_of(std::span<const Thumbnail> thumbnails, std::span<const Mask> skies,
               const Layout& layout, SkyMark mark, size_t count, int sh_degree) {
  constexpr double kOpacity = 0.95;
  const double radius = mark.radius / kMarkShare;
  const std::vector<Vec3d> directions = sky_directions(count, layout.up);
  std::vector<std::optional<Vec3f>> colours(count);
  parallel_each(count, 64, [&](size_t i) {
    colours[i] = sky_colour_at(layout.centre + radius * directions[i], thumbnails, skies);
  });
  std::vector<Point> known;
  for (size_t i = 0; i < count; ++i) {
    if (const auto colour = colours[i]) known.push_back({directions[i].as<float>(), *colour});
  }
  Splats dome(known.empty() ? 0 : count, sh_degree);
  const double spacing =
      radius * std::sqrt(2 * std::numbers::pi * (1 - kLowest) / static_cast<double>(count));
  const auto size = static_cast<float>(std::log(0.8 * spacing));
  parallel_each(dome.size(), 64, [&](size_t i) {
    const Mat3<double> facing = upright_from(directions[i]);
    const Quat<double> turn = quaternion_of(facing, 1);
    dome.set_geometry(i, {(layout.centre + radius * directions[i]).as<float>(),
                          {size, size - 2, size},
                          Quat<double>{-turn.w, turn.x, turn.y, turn.z}.as<float>(),
                          static_cast<float>(logit(kOpacity))});
    const std::optional<Vec3f> seen = colours[i];
    dome.sh[i * sh_count(sh_degree)] =
        constant_band_for(seen ? *seen : spread_to(directions[i], known));
  });
  return dome;
}

}  // namespace splat
