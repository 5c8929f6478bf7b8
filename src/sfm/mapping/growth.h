// Incremental mapping.
#pragma once

#include "sfm/mapping/links.h"

namespace splat::sfm {

// Errors beyond this many grains are outliers, once a model has been adjusted.
inline constexpr double kOutlierLimit = 3;

// Leaves the model with only the two pictures of a wide, strong link, and their points. False if
// there is no such link.
bool seed_model(std::span<const Link> links, Model& model);

// Registers pictures by the points that they show, until no other can be. Gives how many.
size_t grow_model(Model& model, Random random, const std::function<void()>& after_round);

}  // namespace splat::sfm
