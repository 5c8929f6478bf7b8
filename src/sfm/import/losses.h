// Tells the user which pictures have no pose, and how to capture them again.
#pragma once

#include "sfm/import/pictures.h"

namespace splat::capture {

// "photos", "frames", or "pictures" for both.
const char* noun_for(const Source& source);

// For each cause, a line that names the pictures and one of advice. Each follows a line break.
std::string describe_losses(const Pictures& pictures, const std::vector<sfm::LostPicture>& lost);

inline constexpr const char* kParallaxAdvice =
    "Walk around the subject instead of turning on the spot. For a turntable, use a tripod or "
    "masks.";

}  // namespace splat::capture
