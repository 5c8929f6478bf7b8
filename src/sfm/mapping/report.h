// From a model to what the caller is given.
#pragma once

#include "sfm/mapping/links.h"

namespace splat::sfm {

// The cameras' mean is the origin, and their mean way down is +y. `links` are link_pairs()'s.
Reconstruction report_model(const Model& model, const Evidence& evidence,
                            std::span<const Link> links);

Glimpse glimpse_of(const Model& model, const Evidence& evidence);

}  // namespace splat::sfm
