#pragma once

#include "run/inputs.h"
#include "scene/handover.h"

namespace splat {

// Adds a model's splats where they lie. Two surveys are brought together by their origins.
void merge_into(Handover& result, const fs::path& path, SpzAxes axes, Observer& observer);

}  // namespace splat
