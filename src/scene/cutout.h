// Tells a capture's subject from its surroundings.
#pragma once

#include <span>

#include "data/dataset.h"
#include "model/splats.h"

namespace splat {

struct Cutout {
  std::vector<bool> dropped;  // For each splat.
  Vec3d foot;                 // Under the subject's middle, on what it stands on.
};

// The subject is what stands on a level plane where the cameras look, and stays in their frames.
// Throws Error if there is no such thing.
Cutout cut_out(const Splats& splats, std::span<const View> all, Vec3d up);

}  // namespace splat
