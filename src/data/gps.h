// Where photos say they were taken. That is private: see docs/world.md for where it may be stored.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "camera/fix.h"
#include "formats/images/exif.h"
#include "math/vec.h"

namespace splat {

// Nothing if the tags give no place, or one that a receiver with no signal would.
std::optional<Fix> fix_of(ExifData& exif);

// `place` is in metres east, north and up from `origin`. The fix has an altitude if `origin` has.
Fix fix_at(const Fix& origin, Vec3d place);

struct LocalPlaces {
  Fix origin;  // The middle one. Unless all have altitudes it has none, and all heights are 0.
  std::vector<std::optional<Vec3d>> places;  // Fixes that cannot be right give nothing.
};

LocalPlaces local_places(std::span<const std::optional<Fix>> fixes);

}  // namespace splat
