#pragma once

#include "data/capture.h"

namespace splat {

// For poses that come without points: takes a point cloud beside their file, if the cameras see it.
void find_nearby_cloud(Capture& capture);

}  // namespace splat
