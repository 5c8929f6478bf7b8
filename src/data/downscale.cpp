#include "data/downscale.h"

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "data/photo_source.h"
#include "data/pixel_sum.h"

namespace splat {
namespace {

void check_factor(int width, int height, int factor) {
  if (factor < 1 || factor > std::min(width, height)) {
    throw usage_error("a {}x{} view cannot be downscaled by {}", width, height, factor);
  }
}

}  // namespace

Camera downscale(const Camera& camera, int factor) {
  check_factor(camera.width, camera.height, factor);
  Camera small = camera;
  small.width /= factor;
  small.height /= factor;
  for (double* length : {&small.fx, &small.fy, &small.cx, &small.cy}) *length /= factor;
  return small;
}

Photo downscale(const Photo& photo, int factor) {
  check_factor(photo.width, photo.height, factor);
  Photo small(photo.width / factor, photo.height / factor);
  const float share = 1 / static_cast<float>(factor * factor);
  parallel_each(small.height, [&](int y) {
    for (int x = 0; x < small.width; ++x) {
      PixelSum sum;
      for (int row = 0; row < factor; ++row) {
        const Rgba8* block = &photo.at(x * factor, y * factor + row);
        for (int column = 0; column < factor; ++column) sum.add(block[column], share);
      }
      small.at(x, y) = sum.pixel();
    }
  });
  return small;
}

Mask downscale(const Mask& mask, int factor) {
  check_factor(mask.width, mask.height, factor);
  Mask small(mask.width / factor, mask.height / factor, 1);
  for (int y = 0; y < small.height * factor; ++y) {
    for (int x = 0; x < small.width; ++x) {
      const uint8_t* run = &mask.at(x * factor, y);
      small.at(x, y / factor) &= *std::min_element(run, run + factor);
    }
  }
  return small;
}

Pixels downscale(const Pixels& pixels, int factor) {
  if (factor == 1) return pixels;
  return each_changed(pixels, [&](const auto& picture) { return downscale(picture, factor); });
}

View downscale(const View& view, int factor) {
  View small = view;
  small.camera = downscale(view.camera, factor);
  if (factor == 1) return small;
  return with_changed_pixels(std::move(small),
                             [factor](const Pixels& pixels) { return downscale(pixels, factor); });
}

}  // namespace splat
