#include "data/remap.h"

#include <algorithm>

#include "base/parallel.h"
#include "data/pixel_sum.h"

namespace splat {

Remap::Remap(const Lens& lens, const Facet& facet)
    : sources_(facet.pinhole.size.width, facet.pinhole.size.height) {
  // fmax() drops a NaN.
  const auto within = [](double place, int side) {
    return static_cast<float>(std::fmin(std::fmax(place - 0.5, 0.0), side - 1.0));
  };
  parallel_each(sources_.height, [&](int y) {
    for (int x = 0; x < sources_.width; ++x) {
      const Vec2<double> ray = facet.pinhole.pinhole_ray(x, y);
      const Vec2<double> source = lens.pixel_of(Vec3d{ray.x, ray.y, 1} * facet.axes);
      sources_.at(x, y) = {within(source.x, lens.size.width), within(source.y, lens.size.height)};
    }
  });
}

Photo Remap::apply(const Photo& photo) const {
  Photo result(sources_.width, sources_.height);
  for (size_t i = 0; i < result.pixels.size(); ++i) {
    const Vec2<float> source = sources_.pixels[i];
    const int x = static_cast<int>(source.x);
    const int y = static_cast<int>(source.y);
    const float right = source.x - static_cast<float>(x);
    const float down = source.y - static_cast<float>(y);
    // A neighbour of weight 0 may lie outside the photo.
    const int next = right > 0 ? 1 : 0;
    const Rgba8* upper = &photo.at(x, y);
    const Rgba8* lower = down > 0 ? upper + photo.width : upper;
    PixelSum sum;
    sum.add(upper[0], (1 - right) * (1 - down));
    sum.add(upper[next], right * (1 - down));
    sum.add(lower[0], (1 - right) * down);
    sum.add(lower[next], right * down);
    result.pixels[i] = sum.pixel();
  }
  return result;
}

Mask Remap::apply(const Mask& mask) const {
  Mask result(sources_.width, sources_.height);
  std::ranges::transform(sources_.pixels, result.pixels.begin(), [&](Vec2<float> source) {
    const int left = static_cast<int>(source.x);
    const int top = static_cast<int>(source.y);
    const int right = left + (source.x > static_cast<float>(left) ? 1 : 0);
    const int bottom = top + (source.y > static_cast<float>(top) ? 1 : 0);
    return std::min(
        {mask.at(left, top), mask.at(right, top), mask.at(left, bottom), mask.at(right, bottom)});
  });
  return result;
}

}  // namespace splat
