// Gives tracks their points.
#pragma once

#include "sfm/mapping/model.h"

namespace splat::sfm {

// Finds the point that most of the posed observations lie within `limit` grains of, and marks them
// as used. If there is none, or their rays are close to parallel, the track has no point.
void triangulate(const Model& model, double limit, Track& track);

void triangulate_all(Model& model, double limit);

// Observations that a track's point does not explain become a track of their own, if they agree.
void split_tracks(Model& model, double limit);

}  // namespace splat::sfm
