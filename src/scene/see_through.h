// Renders with no background.
#pragma once

#include <array>

#include "raster/engine.h"

namespace splat {

// Red, green, blue and alpha. The colour is straight, not premultiplied, and not clamped.
using RgbaImage = Raster<std::array<float, 4>>;

RgbaImage render_rgba(Engine& engine, const Camera& camera);
Photo to_photo(const RgbaImage& image);

}  // namespace splat
