// A camera path as the viewer saves it; see docs/render.md.
#pragma once

#include <vector>

#include "base/json_reader.h"
#include "camera/orbit.h"
#include "data/dataset.h"

namespace splat {

struct Keyframes {
  std::vector<Orbit> poses;  // At least two.
  double seconds;
};

Keyframes read_keyframes(const JsonReader& file);

// Along flight_through() them, but the horizon stays level between them.
std::vector<View> keyframe_views(const Keyframes& keyframes, int frames, int width, int height);

}  // namespace splat
