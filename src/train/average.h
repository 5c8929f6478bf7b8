#pragma once

#include "model/splats.h"

namespace splat {

// Makes `mean`, which is of `count` - 1 models of the same splats, the mean of those and `next`.
void add_to_mean(Splats& mean, Splats next, size_t count);

}  // namespace splat
