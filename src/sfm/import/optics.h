// Which photos were taken through one lens.
#pragma once

#include <string>
#include <vector>

#include "base/fs.h"
#include "sfm/import/pictures.h"

namespace splat::capture {

// What a photo says of its camera. What it does not say is empty or 0.
struct Optics {
  ImageSize size;
  std::string make;
  std::string model;
  double focal = 0;  // In millimetres.
  double focal_35mm = 0;

  auto operator<=>(const Optics&) const = default;
};

Optics read_optics(const fs::path& photo, ImageSize size);

// A program that saves a photo again may round or drop its tags. So a photo joins the one lens that
// agrees with all that it says, and has its own if none does, or several.
std::vector<Group> group_by_lens(const std::vector<Optics>& photos);

}  // namespace splat::capture
