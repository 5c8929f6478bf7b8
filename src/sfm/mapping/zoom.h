// Cameras whose focal length changed from picture to picture.
#pragma once

#include "sfm/mapping/model.h"

namespace splat::sfm {

// Gives each picture a lens of its own, if that explains the model clearly better. Gives whether.
bool allow_for_zoom(Model& model);

}  // namespace splat::sfm
