#pragma once

#include <span>

#include "data/dataset.h"

namespace splat {

// The pixels of fine detail in one photo, as the mean of a dozen. Such a pixel's grey is more than
// 4/255 from that of its 2×2 block. Views without pixels have none.
double detail_of(std::span<const View> views);

}  // namespace splat
