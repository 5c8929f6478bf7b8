// First lenses, from the matches alone.
#pragma once

#include "sfm/mapping/model.h"

namespace splat::sfm {

// What the files say, or else a common lens.
Optic guess_optic(const LensHint& hint);

// Gives each of the model's lenses the projection, focal length and distortion under which its
// pairs fit relative poses best.
void calibrate(const Evidence& evidence, std::span<const LensHint> hints, Model& model,
               Random random, const Tick& tick);

}  // namespace splat::sfm
