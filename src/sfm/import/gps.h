// Where photos say they were taken. That is private: it only helps to choose pairs, and is never
// stored.
#pragma once

#include <optional>
#include <vector>

#include "formats/images/exif.h"
#include "math/vec.h"

namespace splat::capture {

struct Fix {
  double latitude = 0;  // In degrees.
  double longitude = 0;
  std::optional<double> altitude;  // In metres.
};

// Nothing if the tags give no place, or one that a receiver with no signal would.
std::optional<Fix> fix_of(ExifData& exif);

// Metres east, north and up from the middle of them. Fixes that cannot be right give nothing.
std::vector<std::optional<Vec3d>> local_places(const std::vector<std::optional<Fix>>& fixes);

}  // namespace splat::capture
