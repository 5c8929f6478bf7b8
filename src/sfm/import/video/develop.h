// From a video's frame to an ordinary picture.
#pragma once

#include "sfm/import/video/frame_format.h"

namespace splat::capture {

// Gives 8 bits with sRGB's primaries, at the size that is stored. Rows that share their chroma
// still do, so a JPEG that halves it again loses none.
Photo develop(const RawFrame& frame);

}  // namespace splat::capture
