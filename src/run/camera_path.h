// A smooth flight through given cameras.
#pragma once

#include <span>
#include <vector>

#include "data/dataset.h"

namespace splat {

// The same view on a picture of another size. The shorter side keeps its angle.
Camera with_size(Camera camera, int width, int height);

// Views named 0000, 0001 and so on, from the first of `stops` to the last, which must all be of one
// size. The flight starts and ends at rest, and keeps a nearly even pace between.
// Throws UsageError unless two of the stops differ.
std::vector<View> path_views(std::span<const View> stops, int frames);

}  // namespace splat
