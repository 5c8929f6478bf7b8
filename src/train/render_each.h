#pragma once

#include <functional>
#include <span>

#include "data/dataset.h"

namespace splat {

// Calls `render` for one view at a time, in order, while other threads `use` the pictures. Both are
// given the view's index.
void render_each(std::span<const View> views, const std::function<Image(size_t)>& render,
                 const std::function<void(size_t, Image&)>& use);

}  // namespace splat
