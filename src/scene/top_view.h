// An orthographic picture from above, with the world's forward at its top.
#pragma once

#include "formats/images/image_io.h"
#include "model/sky.h"
#include "scene/world.h"

namespace splat {

struct TopView {
  Camera camera;      // Of the splats as they have become.
  double pixel_size;  // In metres, or with no scale in the model's units.
  // The middle of the top-left pixel, in those: to the right of and ahead of the world's centre.
  Vec2<double> corner;
};

// Drops the sky, and changes the splats so that a far pinhole shows them without perspective. With
// no size, the longer side has 2,048 pixels.
TopView flatten_for_top_view(Splats& splats, SkyMark sky, const World& world,
                             std::optional<ImageSize> size);

}  // namespace splat
