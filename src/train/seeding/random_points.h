// Starting points for a dataset that has none.
#pragma once

#include <span>
#include <vector>

#include "data/dataset.h"
#include "math/random.h"
#include "train/layout.h"

namespace splat {

// Grey, in a cube around the layout's centre. For the Blender scenes it is the original method's.
std::vector<Point> points_in_cube(const Layout& layout, size_t count, Random random);

// On the rays of random pixels, with their colours. Where the photos have a transparent background,
// each lies just inside the shape that their outlines allow; otherwise its depth is random. Gives
// at most `count`.
std::vector<Point> points_from_photos(std::span<const View> views, const Layout& layout,
                                      size_t count, Random random);

}  // namespace splat
