// Cameras that lie far from the rest.
#pragma once

#include <span>
#include <vector>

#include "data/capture.h"

namespace splat {

// Which of the places lie beyond a wide gap around most of the others.
std::vector<bool> find_outlying(std::span<const Vec3d> places);

// Marks the outlying cameras that show next to nothing of the scene: their solve has failed. A
// distant photo that was posed rightly has points all over it.
void mark_strays(Capture& capture, std::span<const Point> points);

}  // namespace splat
