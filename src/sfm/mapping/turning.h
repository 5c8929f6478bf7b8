// Captures from one place, which show no depth.
#pragma once

#include "sfm/mapping/links.h"

namespace splat::sfm {

// Whether mere turns and zooms explain the links, by the model's lenses or by others. A wrong lens
// makes a rotation look like parallax, from which mapping would build a cylinder.
bool has_only_turned(const Evidence& evidence, const Model& model, std::span<const Link> links);

}  // namespace splat::sfm
