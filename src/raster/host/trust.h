// See math/trust.h.
#pragma once

#include "base/parallel.h"
#include "camera/image.h"
#include "math/trust.h"

namespace splat {

// Scales each cell of the gradient. `usual_error` is the photo's mean absolute error.
template <class T>
void weigh_cells(const Raster<Vec3<T>>& render, const Photo& photo, Vec3<T> background,
                 T usual_error, Raster<Vec3<T>>& gradient) {
  constexpr size_t kRowsATask = 8;
  const int side = trust_cell_side(photo.width, photo.height);
  Raster<T> corners(divide_up(photo.width, side) + 1, divide_up(photo.height, side) + 1);
  parallel_each(corners.height, kRowsATask, [&](int row) {
    for (int column = 0; column < corners.width; ++column) {
      Vec3<T> sum{};
      for (int i = 0; i < kCornerSamples; ++i) {
        const int x = sample_column(column, i, side, photo.width);
        const int y = sample_row(row, i, side, photo.height);
        sum += render.at(x, y) - composite(photo.at(x, y), background);
      }
      corners.at(column, row) = trust_of(sum, usual_error);
    }
  });
  parallel_each(corners.height - 1, kRowsATask, [&](int row) {
    for (int column = 0; column + 1 < corners.width; ++column) {
      const T trust = std::min({corners.at(column, row), corners.at(column + 1, row),
                                corners.at(column, row + 1), corners.at(column + 1, row + 1)});
      if (trust == 1) continue;
      for (int y = row * side; y < lesser((row + 1) * side, photo.height); ++y) {
        for (int x = column * side; x < lesser((column + 1) * side, photo.width); ++x)
          gradient.at(x, y) = trust * gradient.at(x, y);
      }
    }
  });
}

}  // namespace splat
