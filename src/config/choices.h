// The values of settings that modules act on without reading the others.
#pragma once

#include <cstdint>

namespace splat {

// Which splats a step updates. The others keep their parameters and their moments.
enum class Updated : uint8_t {
  all,
  visible,  // Footprint::visible.
  painted,  // Those that coloured a pixel.
};

// The moments by which Adam steps the higher SH bands.
enum class BandMoments : uint8_t {
  own,
  shared,  // The constant band's. See shared_band_scale.
};

// What the black pixels of a dataset's masks stand for.
enum class MaskMeaning : uint8_t {
  ignore,  // They do not count: View::mask says which.
  empty,   // Nothing is there: the mask is multiplied into the photo's alpha.
  none,    // The masks are counted but not read.
};

}  // namespace splat
