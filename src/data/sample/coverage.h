// What a capture's cameras see of a scene.
#pragma once

#include <span>
#include <vector>

#include "data/sample/pixel_rays.h"
#include "data/sample/scene.h"

namespace splat::sample {

struct SeedPoint {
  Vec3f position;
  Vec3f light;
};

// A surface, or a direction of the sky, is covered if three cameras see it, and not at a graze.
class Coverage {
 public:
  Coverage(const Scene& scene, std::span<const Camera> cameras);

  // Where another camera's pixels show what is covered.
  [[nodiscard]] Mask mask(const Camera& camera) const;
  // As structure from motion would find them: covered, near enough for parallax, and on a pattern.
  [[nodiscard]] std::vector<SeedPoint> points() const;

 private:
  [[nodiscard]] bool covers(const Ray& ray, const Hit& hit) const;

  const Scene& scene_;
  std::vector<Camera> cameras_;
  std::vector<PixelRays> rays_;
};

}  // namespace splat::sample
