#include "scene/sight.h"

#include <algorithm>

#include "model/packing.h"
#include "scene/camera_path.h"

namespace splat {

Camera small_camera(const Camera& camera, double pixels) {
  const double scale = std::sqrt(pixels / (static_cast<double>(camera.width) * camera.height));
  const auto side = [&](int full) { return static_cast<int>(std::ceil(scale * full)); };
  return with_size(camera, side(camera.width), side(camera.height));
}

std::vector<Camera> small_cameras(std::span<const View> views, size_t count, double pixels) {
  std::vector<Camera> cameras(lesser(count, views.size()));
  for (size_t i = 0; i < cameras.size(); ++i)
    cameras[i] = small_camera(views[i * views.size() / cameras.size()].camera, pixels);
  return cameras;
}

Splats shapes_of(const Splats& splats, std::span<const uint32_t> which) {
  Splats shapes(which.size(), 0);
  for (size_t k = 0; k < which.size(); ++k) shapes.set_geometry(k, splats.geometry(which[k]));
  return shapes;
}

Sight::Sight(const Splats& splats, const Camera& camera)
    : splats_(splats), width_(camera.width), height_(camera.height) {
  const Pinhole<float> lens = camera.as<float>();
  for (uint32_t i = 0; i < splats.size(); ++i) {
    // In so few pixels the blur would make thin splats hide far more than they do.
    const Footprint<float> f = project(splats.geometry(i), lens, /*antialiased=*/true);
    if (f.visible) seen_.push_back({f.centre, f.reach, f.conic, f.opacity, f.depth, i});
  }
  std::ranges::sort(seen_, {}, [](const Seen& seen) { return std::pair(seen.depth, seen.splat); });
}

// Calls `paint(x, y, light before, light after)`.
template <class Paint>
void Sight::draw(const Seen& seen, Raster<float>& light, const Paint& paint) const {
  constexpr float kDark = 0.01F;
  const auto span = [](float centre, float reach, int size) {
    const auto held = [&](float at) {
      return static_cast<int>(clamped(at + 0.5F, 0.0F, static_cast<float>(size)));
    };
    return std::pair(held(centre - reach), held(centre + reach));
  };
  const auto [left, right] = span(seen.centre.x, seen.reach.x, width_);
  const auto [top, bottom] = span(seen.centre.y, seen.reach.y, height_);
  for (int y = top; y < bottom; ++y) {
    const float dy = static_cast<float>(y) + 0.5F - seen.centre.y;
    for (int x = left; x < right; ++x) {
      const float before = light.at(x, y);
      if (before < kDark) continue;
      const float dx = static_cast<float>(x) + 0.5F - seen.centre.x;
      const float power =
          0.5F * (seen.conic.xx * dx * dx + seen.conic.yy * dy * dy) + seen.conic.xy * dx * dy;
      if (!(power < 6)) continue;
      const float alpha = seen.opacity * std::exp(-power);
      if (alpha < kMinAlpha) continue;
      light.at(x, y) = before * (1 - lesser<float>(alpha, kMaxAlpha));
      paint(x, y, before, light.at(x, y));
    }
  }
}

Sight::Picture Sight::picture() const {
  Raster<float> light(width_, height_, 1);
  Raster<float> depth(width_, height_, INFINITY);
  Image colours(width_, height_);
  for (const Seen& seen : seen_) {
    const Vec3f colour = each_of(sh_of(splats_, seen.splat)[0], colour_of);
    draw(seen, light, [&](int x, int y, float before, float after) {
      colours.at(x, y) += (before - after) * colour;
      if (before >= 0.5F && after < 0.5F) depth.at(x, y) = seen.depth;
    });
  }
  return {std::move(depth), to_photo(colours)};
}

void Sight::weigh(const Raster<float>& worth,
                  const std::function<void(uint32_t, float)>& visit) const {
  Raster<float> light(width_, height_, 1);
  for (const Seen& seen : seen_) {
    float sum = 0;
    draw(seen, light, [&](int x, int y, float before, float after) {
      sum += (before - after) * worth.at(x, y);
    });
    if (sum != 0) visit(seen.splat, sum);
  }
}

}  // namespace splat
