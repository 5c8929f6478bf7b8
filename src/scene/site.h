#pragma once

#include <optional>
#include <vector>

#include "camera/orbit.h"
#include "scene/world.h"

namespace splat {

// What a run tells of its model's surroundings, in the model's frame. A file that belongs to no run
// has only the world's defaults.
struct Site {
  World world{};
  std::optional<Orbit> orbit{};
  std::vector<View> views{};  // Of training. They need no pixels.
};

}  // namespace splat
