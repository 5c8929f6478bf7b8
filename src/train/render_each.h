#pragma once

#include <functional>
#include <span>

#include "raster/engine.h"

namespace splat {

// Renders the views one at a time, calling `starting` before each, while other threads `use` the
// pictures. Both are given the view's index.
void render_each(Engine& engine, std::span<const View> views, Vec3f background,
                 const std::function<void(size_t, Image&)>& use,
                 const std::function<void(size_t)>& starting = {});

}  // namespace splat
