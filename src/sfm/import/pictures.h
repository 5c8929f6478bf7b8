// The pictures that are posed: photos, and the frames that were taken from videos.
#pragma once

#include "base/fs.h"
#include "camera/fix.h"
#include "formats/images/orientation.h"
#include "formats/images/reduced.h"
#include "sfm/import/import.h"

namespace splat::capture {

class Progress;

struct Picture {
  std::string name;  // In the dataset's `images`.
  fs::path photo;    // Empty for a frame.
  fs::path copy;     // In the workspace: a frame, or a photo that no link will do for. Or empty.
  fs::path mask;     // Empty if it has none.
  Turn shown = Turn::kNone;  // Never one that mirrors.
  std::optional<Fix> fix{};
};

struct Pictures {
  std::vector<Picture> all;           // Each sequence's in the order in which they were taken.
  sfm::Shoot shoot;                   // Of the reduced pictures.
  std::vector<Reduction> reductions;  // For each lens of the shoot.
  size_t frames = 0;                  // That they were chosen from, and the photos.

  // Gives the new lens's number. The hint is of the picture as it is stored.
  uint32_t add_lens(sfm::LensHint hint);
  void add(Picture picture, uint32_t lens, const sfm::Whereabouts& whereabouts);
  [[nodiscard]] uint32_t next_sequence() const {
    return all.empty() ? 0 : shoot.whereabouts.back().sequence + 1;
  }
  [[nodiscard]] const Reduction& reduction_of(size_t picture) const {
    return reductions[shoot.lens_of[picture]];
  }
};

// Folders of the workspace. Their files have a picture_name().
inline constexpr const char* kCopiesFolder = "copies";
inline constexpr const char* kFramesFolder = "frames";  // With a numbered folder for each video.
inline constexpr const char* kFramesFile = "frames.txt";

std::string picture_name(size_t number);
// Nothing if picture_name() gives no such name.
std::optional<size_t> picture_number(const fs::path& path);

// Each writes its copies in the workspace `folder`, unless an earlier call did.
void add_photos(Pictures& pictures, const Source& source, const fs::path& folder,
                Progress& progress);
void add_frames(Pictures& pictures, const Source& source, const fs::path& folder,
                const std::function<std::optional<int>()>& card, Progress& progress);

// Gives a mask to each photo that has none yet, as a dataset in `root` would.
void add_masks(Pictures& pictures, const fs::path& root);
// The same for frames, from a dataset that holds them already.
void add_frame_masks(Pictures& pictures, const fs::path& dataset);

// Reduced, and transparent where its mask hides it.
Photo read_picture(const Pictures& pictures, size_t picture);

// With each camera turned as its picture is shown, so that they tell which way is up.
sfm::Glimpse as_shown(sfm::Glimpse glimpse, const Pictures& pictures);

// Turns a model of the reduced pictures into one of the stored pictures.
void enlarge(sfm::Reconstruction& model, const Pictures& pictures);

}  // namespace splat::capture
