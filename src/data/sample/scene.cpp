#include "data/sample/scene.h"

#include <algorithm>
#include <array>

#include "base/ranges.h"
#include "data/sample/daylight.h"
#include "data/sample/pixel_rays.h"

namespace splat::sample {
namespace {

// What a ray meets, short of its paint.
struct Sight {
  Hit hit;
  bool is_sunlit = false;

  // Whether no edge of a solid, of a face or of a shadow lies between the two.
  [[nodiscard]] bool runs_into(const Sight& other) const {
    return hit.solid == other.hit.solid && is_sunlit == other.is_sunlit &&
           (!hit || dot(hit.normal, other.hit.normal) > 0.7F);
  }
};

Sight sight_along(const Scene& scene, const Ray& ray) {
  const Hit hit = scene.solids().first_hit(ray);
  return {hit, dot(hit.normal, kSunward) > 0 &&
                   !scene.solids().is_blocked({ray.at(hit.distance), kSunward}, kNever, hit.solid)};
}

// A pixel covers a long patch of a slanting surface, so the paint is taken at points along that.
Vec3f paint_seen(Paint paint, const Ray& ray, const Hit& hit, float spacing) {
  constexpr int kMostTaps = 4;
  const float facing = greater(-dot(ray.direction, hit.normal), 0.02F);
  const int taps = lesser(kMostTaps, static_cast<int>(std::lrint(1 / facing)));
  const float step = spacing * hit.distance / (facing * static_cast<float>(taps));
  const float blur = greater(step, spacing * hit.distance);
  const Vec3f along = step * (ray.direction + facing * hit.normal);
  Vec3f sum{};
  for (int i = 0; i < taps; ++i) {
    const float offset = static_cast<float>(2 * i + 1 - taps) / 2;
    sum += paint({ray.at(hit.distance) + offset * along, hit.normal, blur});
  }
  return (1.0F / static_cast<float>(taps)) * sum;
}

Vec3f light_of(const Scene& scene, const Ray& ray, const Sight& sight, float spacing) {
  const Hit& hit = sight.hit;
  if (!hit) return sky_light(ray.direction, spacing);
  const auto& [solid, colour, paint] = scene.things()[hit.solid];
  return surface_light(paint != nullptr ? colour * paint_seen(paint, ray, hit, spacing) : colour,
                       ray.at(hit.distance), hit.normal, sight.is_sunlit);
}

// The mean over a pixel's lattice. Paints are smooth within a pixel, so each surface is painted
// once.
Vec3f edge_light(const Scene& scene, const PixelRays& rays, int x, int y) {
  struct Painted {
    Sight sight;
    Vec3f light;
  };
  std::array<Painted, kPixelRays> painted;
  auto end = painted.begin();
  Vec3f sum{};
  for (int i = 0; i < kPixelRays; ++i) {
    // The first ray is the middle one. Lattices that overlapped would put beads on a wire.
    const Ray ray = rays.through(x, y, lattice_offset(i + kPixelRays / 2, 1));
    const Sight sight = sight_along(scene, ray);
    const auto same = std::find_if(painted.begin(), end,
                                   [&](const Painted& p) { return p.sight.runs_into(sight); });
    if (same == end) *end++ = {sight, light_of(scene, ray, sight, rays.spacing())};
    sum += same->light;
  }
  return (1.0F / kPixelRays) * sum;
}

void mark_around(Mask& marks, Vec2<int> pixel) {
  for (int y = greater(pixel.y - 1, 0); y < lesser(pixel.y + 2, marks.height); ++y) {
    for (int x = greater(pixel.x - 1, 0); x < lesser(pixel.x + 2, marks.width); ++x) {
      marks.at(x, y) = 1;
    }
  }
}

// A rod that is thinner than a pixel can pass between the pixels' centres.
void mark_thin_rods(const Scene& scene, const PixelRays& rays, Mask& marks) {
  for (const Thing& thing : scene.things()) {
    const Solid& solid = thing.solid;
    if (solid.kind != Solid::Kind::kRod) continue;
    for (float along = -solid.half.z; along <= solid.half.z;) {
      const Vec3f offset = solid.centre + along * solid.axis - rays.eye();
      const float pixel_width = rays.spacing() * greater(length(offset), 1.0F);
      const auto pixel = rays.pixel_towards(offset);
      if (pixel && solid.half.x < pixel_width) mark_around(marks, *pixel);
      along += pixel_width / 2;
    }
  }
}

void mark_edges(const Raster<Sight>& sights, Mask& marks) {
  const auto compare = [&](int x, int y, int other_x, int other_y) {
    if (other_x == marks.width || other_y == marks.height) return;
    if (sights.at(x, y).runs_into(sights.at(other_x, other_y))) return;
    marks.at(x, y) = marks.at(other_x, other_y) = 1;
  };
  for (int y = 0; y < marks.height; ++y) {
    for (int x = 0; x < marks.width; ++x) {
      compare(x, y, x + 1, y);
      compare(x, y, x, y + 1);
    }
  }
}

}  // namespace

Scene::Scene(std::vector<Thing> things)
    : things_(std::move(things)), solids_(mapped(things_, &Thing::solid)) {}

Vec3f Scene::light_along(const Ray& ray, float spacing) const {
  return light_of(*this, ray, sight_along(*this, ray), spacing);
}

// Only pixels at an edge take more than one ray.
Image Scene::light(const Camera& camera) const {
  const PixelRays rays(camera);
  Raster<Sight> sights(camera.width, camera.height);
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x) sights.at(x, y) = sight_along(*this, rays.through(x, y));
  }
  Mask is_edge(camera.width, camera.height);
  mark_edges(sights, is_edge);
  mark_thin_rods(*this, rays, is_edge);
  Image image(camera.width, camera.height);
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x) {
      image.at(x, y) = is_edge.at(x, y) != 0
                           ? edge_light(*this, rays, x, y)
                           : light_of(*this, rays.through(x, y), sights.at(x, y), rays.spacing());
    }
  }
  return image;
}

Raster<float> Scene::depth(const Camera& camera) const {
  const PixelRays rays(camera);
  const Vec3f forward = camera.rotation.z.as<float>();
  Raster<float> depths(camera.width, camera.height);
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x) {
      const Ray ray = rays.through(x, y);
      depths.at(x, y) = solids_.first_hit(ray).distance * dot(ray.direction, forward);
    }
  }
  return depths;
}

}  // namespace splat::sample
