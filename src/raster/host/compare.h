#pragma once

#include "base/parallel.h"
#include "raster/comparison.h"

namespace splat {

// Turns `render` into what the photo would show, calls `loss` to fill `gradient` from it, and takes
// that gradient back to the render as it was. Rows are summed in order, whatever the threads.
template <class T, class LossOf>
LossValue compare(const Comparison<T>& comparison, const Photo& photo, Raster<Vec3<T>>& render,
                  Raster<Vec3<T>>& gradient, const LossOf& loss) {
  if (!comparison.masked && !comparison.exposure) return loss();
  constexpr size_t kRowGrain = 4;
  std::vector<Feedback> rows(photo.height);
  parallel_each(rows.size(), kRowGrain, [&](size_t y) {
    Feedback row;
    for (size_t i = y * photo.width; i < (y + 1) * photo.width; ++i) {
      const Rgba8 pixel = photo.pixels[i];
      render.pixels[i] = comparison.forward(render.pixels[i], pixel);
      if (!comparison.exposure) continue;
      row.photo += composite<double>(pixel, {});
      row.render += (render.pixels[i] - comparison.backdrop(pixel)).template as<double>();
    }
    rows[y] = row;
  });
  LossValue value = loss();
  const double share = 1 / static_cast<double>(photo.pixels.size());
  for (const Feedback& row : rows) {
    value.feedback.photo += share * row.photo;
    value.feedback.render += share * row.render;
  }
  parallel_each(photo.pixels.size(), kRowGrain * photo.width, [&](size_t i) {
    gradient.pixels[i] = comparison.backward(render.pixels[i], photo.pixels[i], gradient.pixels[i]);
  });
  return value;
}

}  // namespace splat
