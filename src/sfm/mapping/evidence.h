// From the matcher's matches to those that mapping may use.
#pragma once

#include "sfm/mapping/model.h"

namespace splat::sfm {

// Keypoints in one place, which differ in orientation, become the first of them.
void merge_twin_keypoints(Evidence& evidence);

// If the same things stay in the same place through many pairs, as a turntable's background or a
// watermark does, drops their matches.
void drop_still_matches(Evidence& evidence, const Model& model);

}  // namespace splat::sfm
