#pragma once

#include <cstddef>
#include <vector>

#include "math/projection.h"
#include "math/sh.h"
#include "math/statistics.h"

namespace splat {

// Raw parameters, as the standard PLY stores them. Gradients and Adam's moments take this shape
// too.
struct Splats {
  int sh_degree = 0;
  std::vector<Vec3f> means;
  std::vector<Vec3f> log_scales;
  std::vector<Quat<float>> rotations;
  std::vector<float> opacity_logits;
  std::vector<Vec3f> sh;     // RGB of coefficient k of splat i at i · sh_count(sh_degree) + k.
  bool antialiased = false;  // How the model is to be drawn; see `project`.

  Splats() = default;
  // All zeros.
  Splats(size_t count, int degree)
      : sh_degree(degree),
        means(count),
        log_scales(count),
        rotations(count),
        opacity_logits(count),
        sh(count * sh_count(degree)) {}

  [[nodiscard]] size_t size() const { return means.size(); }
  [[nodiscard]] Geometry<float> geometry(size_t i) const {
    return {means[i], log_scales[i], rotations[i], opacity_logits[i]};
  }
  void set_geometry(size_t i, const Geometry<float>& splat) {
    means[i] = splat.mean;
    log_scales[i] = splat.log_scale;
    rotations[i] = splat.rotation;
    opacity_logits[i] = splat.opacity_logit;
  }
  bool operator==(const Splats&) const = default;
};

// The first SH coefficients of a splat that has this colour from every side.
inline Vec3f constant_band_for(Vec3f colour) {
  return static_cast<float>(1 / kShConstant) *
         (colour - static_cast<float>(kColourOffset) * Vec3f{1, 1, 1});
}

// Everything that an engine carries from one step to the next. It belongs to no engine.
struct TrainingState {
  Splats splats;
  Splats first_moments;
  Splats second_moments;
  std::vector<SplatStatistics> statistics;

  bool operator==(const TrainingState&) const = default;
};

}  // namespace splat
