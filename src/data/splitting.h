// Holds photos out of a dataset that has no splits of its own.
#pragma once

#include <span>

#include "data/capture.h"
#include "data/dataset_io.h"

namespace splat {

// `shots` are sorted by name. False if they have splits already.
bool hold_out(std::span<Shot* const> shots, const DatasetOptions& options);

}  // namespace splat
