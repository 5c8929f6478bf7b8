// Bundle adjustment.
#pragma once

#include "sfm/mapping/anchors.h"

namespace splat::sfm {

struct Adjustment {
  std::vector<Term> lens_terms;  // Those of each lens that may change.
  double scale = 1;              // Of the Cauchy loss, in grains.
  int steps = 20;
  double tolerance = 1e-3;
  std::vector<bool> moving;  // For each picture. If it is empty, all move.
  Anchors anchors;
};

// Moves the poses, the lenses and the points of these tracks. Gives the mean loss of their used
// observations.
double adjust(Model& model, std::span<const uint32_t> tracks, const Adjustment& how,
              const std::function<void()>& after_step = {});

}  // namespace splat::sfm
