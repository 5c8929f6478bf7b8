// What every engine asks of its caller's arguments. Each function throws Error with the fault.
#pragma once

#include <cstddef>
#include <span>

#include "data/dataset.h"
#include "model/splats.h"
#include "raster/step.h"

namespace splat {

void check(const Splats& splats);
void check(const TrainingState& state);
void check(const Camera& camera);
void check(std::span<const View> views);
void check(const Objective& objective);
void check_view(int view, size_t view_count);
// Call this before the first step runs, so that a refusal changes nothing.
void check(std::span<const Step> steps, size_t view_count, int sh_degree);

}  // namespace splat
