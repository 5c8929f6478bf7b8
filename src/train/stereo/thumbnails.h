// Small copies of the training photos, in which stereo finds surfaces and the sky is told apart.
#pragma once

#include <span>
#include <vector>

#include "train/exposures.h"

namespace splat {

struct Thumbnail {
  size_t view;  // Its place among the views.
  Camera camera;
  // At the photos' average exposure, and without their vignetting.
  // At twice the camera's size, with each pixel the mean of the 2×2 block that starts there. So the
  // nearest one is a fair sample anywhere. Alpha is 255, or 0 where the photo is masked or clear.
  Photo doubled;

  [[nodiscard]] Rgba8 at(int x, int y) const { return doubled.at(2 * x, 2 * y); }
  [[nodiscard]] Vec3f colour(int x, int y) const { return composite<float>(at(x, y), {}); }
  // From the camera to a pixel's centre at a depth of 1, in the world's frame.
  [[nodiscard]] Vec3d ray(int x, int y) const;
};

// With about `pixels` in all: of every view or, if those would be tiny, of every few. `exposures`
// has a place for each view.
std::vector<Thumbnail> thumbnails_of(std::span<const View> views, const Exposures& exposures,
                                     size_t pixels);

}  // namespace splat
