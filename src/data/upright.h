// Views of photos that were posed as they are stored, not as they are shown.
#pragma once

#include "data/dataset.h"
#include "formats/images/orientation.h"

namespace splat {

// The top of such a photo as it is shown, in its camera's frame.
Vec3d shown_top(Turn turn);

// The same view, which has no pixels yet, with its camera turned. No camera can be mirrored.
View turned(View view, Turn turn);

}  // namespace splat
