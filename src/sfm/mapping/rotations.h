// Rotation averaging.
#pragma once

#include "sfm/mapping/links.h"

namespace splat::sfm {

// Gives the pictures of the largest linked part their rotations, and the others no pose. Takes the
// inliers from the links that disagree.
void average_rotations(const Evidence& evidence, std::vector<Link>& links, Model& model);

}  // namespace splat::sfm
