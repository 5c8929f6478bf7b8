#pragma once

#include "blocks/planned.h"

namespace splat::blocks {

// Trains a block from its checkpoint, if it has one. It waits for any other worker that has the
// block, and gives false if that left nothing to do. One that is stopped throws.
bool train_block(const Planned& planned, size_t block, const Settings& settings,
                 Observer& observer);

}  // namespace splat::blocks
