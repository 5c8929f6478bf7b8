// Carries a finished run on for more steps. It enters the longer run's schedule at the step that it
// has reached, and from then on is an unfinished run like any other.
#pragma once

#include "run/starting.h"

namespace splat {

// Whether `start` asks a finished run for more steps. If so, this fills in its settings.
bool plan_extension(const RunFolder& run, Start& start);

// The finished run as a checkpoint of the longer one, with the optimiser starting afresh.
Checkpoint reopened(const History& history, const Dataset& dataset, const Settings& settings,
                    Engine& engine);

// Moves the finished run into a folder of its own within the run, and writes start's checkpoint.
void extend(const RunFolder& run, const Start& start, Observer& observer);

}  // namespace splat
