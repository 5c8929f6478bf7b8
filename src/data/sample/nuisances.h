// What spoils a real capture. Each has random numbers of its own, so none changes another.
#pragma once

#include <span>
#include <vector>

#include "data/sample/sample.h"
#include "data/sample/scene.h"

namespace splat::sample {

// What is wrong with one photo. By default nothing is.
struct Flaws {
  Vec3f gain{1, 1, 1};  // Of linear light.
  // Light is divided by (1 + vignetting·r²)², where r is 0 at the centre and 1 at a corner.
  float vignetting = 0;
  std::vector<Vec3f> passers_by{};  // Where each stands.
  Vec3d turn{};                     // Of the stated pose from the true one, in the camera's frame.
};

// Over these photos each channel's log gain sums to zero, and for an even count so do the turns in
// the world's frame. The clean scene is thus the one that a trainer should find.
std::vector<Flaws> draw_flaws(std::span<const Camera> cameras, const Nuisances& nuisances);

// Makes an sRGB photo, in which highlights clip.
Photo take_photo(const Scene& scene, const Camera& camera, const Flaws& flaws);

// As a photo with no flaws shows it.
Rgba8 to_srgb(Vec3f light);

}  // namespace splat::sample
