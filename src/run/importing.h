#pragma once

#include "base/fs.h"
#include "config/settings.h"
#include "run/observer.h"

namespace splat {

// Finds and keeps the poses of a video or of bare photos. Does nothing for a dataset.
void import_if_unposed(const fs::path& data, const Settings& settings, Observer& observer);

}  // namespace splat
