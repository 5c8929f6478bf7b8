#pragma once

#include <optional>

namespace splat {

// A place on the Earth, in WGS 84.
struct Fix {
  double latitude = 0;  // In degrees.
  double longitude = 0;
  std::optional<double> altitude;  // In metres, as EXIF has it: normally above sea level.

  bool operator==(const Fix&) const = default;
};

}  // namespace splat
