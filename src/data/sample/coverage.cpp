#include "data/sample/coverage.h"

#include "base/parallel.h"
#include "math/random.h"

namespace splat::sample {
namespace {

constexpr int kFewestWitnesses = 3;
constexpr float kLeastFacing = 0.07F;  // The sine of 4°.
constexpr float kFarthestSeed = 80;
constexpr float kLeastContrast = 0.12F;

// Whether the paint differs from that a few pixels around.
bool is_feature(Paint paint, const Spot& spot) {
  if (paint == nullptr) return false;
  const float here = paint(spot).y;
  return std::abs(here - paint({spot.point, spot.normal, 5 * spot.blur}).y) > kLeastContrast * here;
}

// A pixel at the rim is covered only in part.
Mask without_rim(const Mask& mask) {
  Mask inner = mask;
  for (int y = 0; y < mask.height; ++y) {
    for (int x = 0; x < mask.width; ++x) {
      inner.at(x, y) &= mask.at(greater(x - 1, 0), y) & mask.at(lesser(x + 1, mask.width - 1), y) &
                        mask.at(x, greater(y - 1, 0)) & mask.at(x, lesser(y + 1, mask.height - 1));
    }
  }
  return inner;
}

}  // namespace

Coverage::Coverage(const Scene& scene, std::span<const Camera> cameras)
    : scene_(scene),
      cameras_(cameras.begin(), cameras.end()),
      rays_(cameras.begin(), cameras.end()) {}

bool Coverage::covers(const Ray& ray, const Hit& hit) const {
  int witnesses = 0;
  for (const PixelRays& camera : rays_) {
    const Vec3f offset = hit ? ray.at(hit.distance) - camera.eye() : ray.direction;
    const float distance = length(offset);
    if (hit && -dot(offset, hit.normal) < kLeastFacing * distance) continue;
    if (!camera.pixel_towards(offset)) continue;
    const Ray sight{camera.eye(), (1 / distance) * offset};
    if (scene_.solids().is_blocked(sight, hit ? distance : kNever, hit.solid)) continue;
    if (++witnesses == kFewestWitnesses) return true;
  }
  return false;
}

Mask Coverage::mask(const Camera& camera) const {
  const PixelRays rays(camera);
  Mask mask(camera.width, camera.height);
  for (int y = 0; y < mask.height; ++y) {
    for (int x = 0; x < mask.width; ++x) {
      const Ray ray = rays.through(x, y);
      mask.at(x, y) = covers(ray, scene_.solids().first_hit(ray)) ? 1 : 0;
    }
  }
  return without_rim(mask);
}

std::vector<SeedPoint> Coverage::points() const {
  std::vector<std::vector<SeedPoint>> found(cameras_.size());
  parallel_each(cameras_.size(), [&](size_t index) {
    const Camera& camera = cameras_[index];
    const float spacing = rays_[index].spacing();
    // Larger photos give more features, though far from in proportion to their pixels.
    for (int i = 0; i < 3 * camera.width; ++i) {
      const Random draw = Random{3}.at(index).at(i);
      const Ray ray = rays_[index].through(static_cast<int>(draw.at(0).bits % camera.width),
                                           static_cast<int>(draw.at(1).bits % camera.height));
      const Hit hit = scene_.solids().first_hit(ray);
      if (hit.distance > kFarthestSeed) continue;
      const Spot spot{ray.at(hit.distance), hit.normal, spacing * hit.distance};
      if (is_feature(scene_.things()[hit.solid].paint, spot) && covers(ray, hit)) {
        found[index].push_back({spot.point, scene_.light_along(ray, spacing)});
      }
    }
  });
  std::vector<SeedPoint> points;
  for (const auto& some : found) points.insert(points.end(), some.begin(), some.end());
  return points;
}

}  // namespace splat::sample
