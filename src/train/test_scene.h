// For tests only.
#pragma once

#include "scene/orbit.h"

namespace splat {

inline constexpr Vec3d kBallCentre{5, -2, 1};

// A ring of views of a ball of radius 1, red above and blue below, on a transparent background.
inline Dataset ball_dataset(int views, int size) {
  const Vec3d eye = kBallCentre + Vec3d{4, 0, 0};
  Dataset dataset{.train = orbit_views({kBallCentre, {0, 0, 1}, eye, 1.2}, views, size)};
  for (View& view : dataset.train) {
    Photo photo(size, size);
    for (int y = 0; y < size; ++y) {
      for (int x = 0; x < size; ++x) {
        const Vec3d ray{x + 0.5 - view.camera.cx, y + 0.5 - view.camera.cy, view.camera.fx};
        if (normalized(ray).z < std::sqrt(15.0 / 16)) continue;
        photo.at(x, y) = ray.y < 0 ? Rgba8{255, 0, 0, 255} : Rgba8{0, 0, 255, 255};
      }
    }
    view.photo = std::make_shared<Photo>(std::move(photo));
  }
  return dataset;
}

}  // namespace splat
