// Where LPIPS's weights come from. splat ships none.
#pragma once

#include "base/fs.h"
#include "run/observer.h"
#include "train/scoring/lpips.h"

namespace splat {

// From the files in `folder`, with a warning for any that is not the published one. With no folder
// they come from the user's cache, into which those that it lacks are downloaded.
Lpips open_lpips(const fs::path& folder, Observer& observer);

}  // namespace splat
