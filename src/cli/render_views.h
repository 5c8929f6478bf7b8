#pragma once

#include "cli/viewing.h"

namespace splat::cli {

// Whether -o names a video and not a folder.
bool wants_video(const Arguments& arguments);
double frames_per_second(const Arguments& arguments);

// The views that `render` was asked for, named as their files will be. A video's are of one size,
// even on both sides.
std::vector<View> chosen_views(const Arguments& arguments, const Subject& subject);

}  // namespace splat::cli
