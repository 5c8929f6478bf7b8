// Each photo's exposure and white balance, from the colours that the dataset's points have in it.
//
// A model with view-dependent colour can take a run of dark photos for a dark side of the scene,
// and a gain that is fitted beside it can take a sheen for a bright photo. Matt surfaces tell the
// two apart. Foliage that hides the points misleads this, so it only guides training's gains.
#pragma once

#include <optional>
#include <vector>

#include "train/layout.h"

namespace splat {

struct Exposures {
  std::vector<std::optional<Vec3f>> gains;  // For each training view whose points can tell.
  double vignetting = 0;                    // The log of a corner's brightness over the centre's.
};

Exposures estimate_exposures(const Dataset& dataset, const Layout& layout);

}  // namespace splat
