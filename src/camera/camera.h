#pragma once

#include "math/pinhole.h"

namespace splat {

using Camera = Pinhole<double>;

}  // namespace splat
