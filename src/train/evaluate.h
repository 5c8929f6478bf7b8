// Scores by the standard render.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "raster/engine.h"

namespace splat {

struct ViewScore {
  std::string name;
  double psnr = 0;
  double ssim = 0;
};

// Means over the views.
struct Scores {
  double psnr = 0;
  double ssim = 0;
  std::vector<ViewScore> views;
};

// At most 100 dB, so that a perfect picture still has a number.
double psnr_of(double mean_squared_error);

// The views that a run is scored on: the test split if there is one, else val. May be empty.
inline std::span<const View> held_out(const Dataset& dataset) {
  return dataset.test.empty() ? dataset.val : dataset.test;
}

// Renders the engine's splats from each view and compares the clamped render with the photo.
// `starting` is as in render_each.
Scores evaluate(Engine& engine, std::span<const View> views, Vec3f background,
                const std::function<void(size_t)>& starting = {});

}  // namespace splat
