#pragma once

#include "run/run.h"

namespace splat::blocks {

// Trains the coarse model, cuts it into blocks, and writes the plan. The run's photos must be
// decoded on demand. `asked` is for each block.
Report make_plan(Run& run, const Settings& asked, size_t count, bool is_automatic,
                 Observer& observer);

}  // namespace splat::blocks
