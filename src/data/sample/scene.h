// Painted solids in daylight, and pictures of them. Lengths are in metres.
#pragma once

#include <vector>

#include "camera/camera.h"
#include "camera/image.h"
#include "data/sample/solid_tree.h"

namespace splat::sample {

// A place on a surface.
struct Spot {
  Vec3f point;
  Vec3f normal;
  float blur;  // The width that a paint is to average over.
};

// What a surface's own colour is multiplied by.
using Paint = Vec3f (*)(const Spot&);

struct Thing {
  Solid solid;
  Vec3f colour;           // Linear.
  Paint paint = nullptr;  // Null for a plain surface.
};

class Scene {
 public:
  explicit Scene(std::vector<Thing> things);

  [[nodiscard]] const std::vector<Thing>& things() const { return things_; }
  [[nodiscard]] const SolidTree& solids() const { return solids_; }

  // The linear light that comes along a ray, for a pixel whose angle is `spacing`.
  [[nodiscard]] Vec3f light_along(const Ray& ray, float spacing) const;
  // Linear light, antialiased.
  [[nodiscard]] Image light(const Camera& camera) const;
  // Along the camera's axis, at each pixel's centre. The sky's is infinite.
  [[nodiscard]] Raster<float> depth(const Camera& camera) const;

 private:
  std::vector<Thing> things_;
  SolidTree solids_;
};

}  // namespace splat::sample
