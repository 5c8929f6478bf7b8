// What stereo makes of each thumbnail.
#pragma once

#include <optional>

#include "train/stereo/thumbnails.h"

namespace splat {

struct DepthView {
  Pinhole<float> camera;
  Raster<float> depths;  // Along the camera's axis. 0 where there is none, and infinite in the sky.
  Mask confirmed;        // By another view's depths. The sky always is.

  struct Sight {
    size_t place;  // Of the pixel that shows a point,
    float depth;   // and the point's.
  };
  [[nodiscard]] std::optional<Sight> sight(Vec3f point) const {
    const Vec3f local = camera.from_world(point);
    if (local.z <= 0) return std::nullopt;
    const float inverse = 1 / local.z;
    const float x = camera.fx * local.x * inverse + camera.cx;
    const float y = camera.fy * local.y * inverse + camera.cy;
    const bool framed = x >= 0 && y >= 0 && x < static_cast<float>(camera.width) &&
                        y < static_cast<float>(camera.height);
    if (!framed) return std::nullopt;
    return Sight{static_cast<size_t>(y) * camera.width + static_cast<size_t>(x), local.z};
  }
  [[nodiscard]] bool agrees_with(Sight seen) const {
    return std::abs(seen.depth - depths.pixels[seen.place]) < 0.04F * seen.depth;
  }

  [[nodiscard]] bool has_surface(int x, int y) const { return std::isnormal(depths.at(x, y)); }
  [[nodiscard]] Vec3f point(int x, int y) const {
    return (depths.at(x, y) * camera.ray_through(x, y) - camera.translation) * camera.rotation;
  }
};

// `skies` is empty, or has a mask for each thumbnail. `points` guide the search.
std::vector<DepthView> depth_views_of(std::span<const Thumbnail> thumbnails,
                                      std::span<const Mask> skies, std::span<const Point> points);

}  // namespace splat
