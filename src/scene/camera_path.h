// A smooth flight through given cameras.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "data/dataset.h"

namespace splat {

// The same view on a picture of another size. The shorter side keeps its angle.
Camera with_size(Camera camera, int width, int height);

// How long a flight through so many stops takes, unless it is told.
double path_seconds(size_t stops);

// Gives the camera for a share of the way, from 0 to 1.
using Flight = std::function<Camera(double)>;

// From the first of `stops` to the last, which must all be of one size. It starts and ends at rest,
// and keeps a nearly even pace between. Throws UsageError unless two of the stops differ.
Flight flight_through(std::span<const View> stops);

// Named 0000, 0001 and so on.
std::vector<View> views_along(const Flight& flight, int frames);

}  // namespace splat
