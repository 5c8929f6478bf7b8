// Finds folds by what is not seen, whatever the order of the pictures.
#pragma once

#include "base/components.h"
#include "sfm/mapping/links.h"

namespace splat::sfm {

// Cameras that stand and look alike share most of their points. Where a model has laid a wall onto
// its twin, those of the two walls share only the look-alikes. Gives the parts between which far
// fewer points are shared than within them. Pictures that are in one of the `trusted` parts stay
// so.
Components unfolded_parts(const Model& model, Components trusted, std::span<const Link> links);

// Without the tears whose two sides share plenty of points at near the usual rate. There the names
// jump from one pass to the next, and look-alikes make false links.
std::vector<uint32_t> open_tears(std::vector<uint32_t> tears, const Model& model);

}  // namespace splat::sfm
