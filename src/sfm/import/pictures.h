// The pictures that COLMAP is given. It sees only JPEGs with plain names.
#pragma once

#include "base/fs.h"
#include "formats/images/image_io.h"
#include "sfm/import/import.h"

namespace splat::capture {

// Pictures from one camera and lens.
struct Group {
  ImageSize size;
  double focal = 0;  // In pixels; 0 if it is not known.
  std::vector<size_t> members;
  int reduction = 1;  // The photos' sides are this many times `size`.
};

struct Pictures {
  std::vector<std::string> files;  // In the order they were taken, as far as that is known.
  std::vector<std::string> names;  // Of the photo that each stands for.
  std::vector<Group> groups;
  size_t frames = 0;  // That they were chosen from.
};

// SIFT starts at about this many pixels on the longer side.
inline constexpr int kFeatureSide = 2000;

// Folders of the workspace, whose files have the names in Pictures::files.
inline constexpr const char* kPicturesFolder = "images";
inline constexpr const char* kCopiesFolder = "copies";  // Of photos that no link will do for.
inline constexpr const char* kFramesFile = "frames.txt";

// For each picture, that of its group.
std::vector<int> reductions_of(const Pictures& pictures);

std::string picture_name(size_t number);
// Nothing if picture_name() gives no such name.
std::optional<size_t> picture_number(const fs::path& path);

// Each writes its pictures in the workspace `folder`, unless an earlier call did.
Pictures take_frames(const Source& video, const fs::path& folder, const Hooks& hooks);
Pictures copy_photos(const Source& source, const fs::path& folder, const Hooks& hooks);

}  // namespace splat::capture
