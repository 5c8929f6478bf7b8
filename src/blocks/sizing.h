// The settings of a whole scene, of each of its blocks, and of its coarse model.
#pragma once

#include <span>

#include "config/settings.h"
#include "data/dataset.h"
#include "model/sky.h"

namespace splat::blocks {

size_t usual_count(size_t views);

// Resolves what is on `auto`, as for a scene that has a block's share of the photos.
Settings for_each_block(const Settings& asked, std::span<const View> views, size_t count,
                        EngineKind engine);

// From the steps, seconds and budget of the whole scene to those of a block, and back.
Settings divided(Settings whole, size_t count);
Settings summed(Settings each, size_t count);

// What the coarse model's photos are reduced by.
int coarse_factor_for(std::span<const View> views);
Settings coarse_settings(Settings each, size_t count, int factor);
// What a worker trains with, given the plan's settings and its sky.
Settings block_settings(Settings settings, SkyMark sky);

}  // namespace splat::blocks
