// From the matcher's matches to those that mapping may use.
#pragma once

#include "sfm/mapping/links.h"

namespace splat::sfm {

// Keypoints in one place, which differ in orientation, become the first of them.
void merge_twin_keypoints(Evidence& evidence);

// If the same things stay in the same place through many pairs, as a turntable's background or a
// watermark does, drops their matches.
void drop_still_matches(Evidence& evidence, const Model& model);

// The same for a camera that shakes: if many of the links, which are link_pairs()'s, are small
// turns, drops the matches that those explain. Gives whether. A slow walk looks just like this.
bool drop_shaken_matches(Evidence& evidence, const Model& model, std::span<const Link> links);

}  // namespace splat::sfm
