// Finds a dataset's masks, and reads one to fit its photo.
#pragma once

#include <array>

#include "base/fs.h"
#include "data/capture.h"
#include "data/dataset_io.h"
#include "data/file_finder.h"
#include "formats/images/orientation.h"

namespace splat {

// In the order in which they are tried.
inline constexpr std::array kMaskFolders{"masks",   "mask",  "masks_2", "masks_4",
                                         "masks_8", "_mask", ".mask"};

// Gives a mask to each shot that has a photo and no mask yet: from a folder of masks in `root`, or
// from beside the photo.
void find_masks(FileFinder& finder, Capture& capture, const fs::path& root);

bool is_mask_folder(const fs::path& folder);
// Whether a mask is instant-ngp's, in which all but black is hidden.
bool is_dynamic_mask(const fs::path& path);

// Whether a file among the photos is named as the mask of another. A name such as face_mask.png
// counts only if the folder holds a photo named face.
bool is_named_as_mask(const fs::path& path);

struct FittedMask {
  Mask mask;               // To ignore: 0 or 1. For empty space: an alpha.
  bool stretched = false;  // Its shape was not the photo's.
};

// The mask for a shot's photo once that has been turned by `turn`, at the size of the shot's lens.
FittedMask read_mask(const Shot& shot, Turn turn, MaskMeaning meaning);

void multiply_alpha(Photo& photo, const Mask& alpha);

}  // namespace splat
