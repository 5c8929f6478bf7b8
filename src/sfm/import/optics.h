// Which photos were taken through one lens.
#pragma once

#include <string>
#include <vector>

#include "formats/images/exif.h"
#include "sfm/reconstruction.h"

namespace splat::capture {

// What a photo says of its camera. What it does not say is empty or 0.
struct Optics {
  ImageSize size;
  std::string make;
  std::string model;
  double focal = 0;  // In millimetres.
  double focal_35mm = 0;
  double digital_zoom = 0;  // 1 if a camera that names itself says nothing of it.
  double pixels_per_mm = 0;
  bool is_360 = false;

  auto operator<=>(const Optics&) const = default;
};

// The tags may be null.
Optics optics_of(ExifData* exif, ImageSize size);

// Whether a file's XMP says that it spans 360° by 180°.
bool says_360(std::string_view file);

// Photos from one camera and lens.
struct Group {
  sfm::LensHint hint;
  std::vector<size_t> members;
};

// A program that saves a photo again may round or drop its tags. So a photo joins the one lens that
// agrees with all that it says, and has its own if none does, or several.
std::vector<Group> group_by_lens(const std::vector<Optics>& photos);

}  // namespace splat::capture
