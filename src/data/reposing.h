// A run's photos may have been posed again since, in another frame.
#pragma once

#include <optional>

#include "base/fs.h"
#include "data/photo_record.h"
#include "math/turns.h"

namespace splat {

// Whether any of the run's photos is among them.
bool shares_photos(const std::vector<Shot>& shots, const PhotoRecord& record);

// Gives the run's id to each pose that is the run's but for rounding, as in a converted dataset.
void recognise_poses(Capture& capture, const PhotoRecord& record);

// For the run's own dataset: warns of other files in its photos' places, or drops them.
void notice_changed_photos(Capture& capture, const PhotoRecord& record);

// Whether the photos that both have are now in quite another frame.
bool is_in_another_frame(const Capture& capture, const PhotoRecord& record);

// Gives the capture the run's cameras, if it is in another frame or, being the run's `own` dataset,
// has changed at all. What cannot be placed in the run's frame is dropped.
void restore_cameras(Capture& capture, std::vector<Point>& points, const PhotoRecord& record,
                     bool own);

// What takes the run's positions to the capture's, if the capture's frame is another.
std::optional<Similarity> change_of_frame(const Capture& capture, const PhotoRecord& record);

// The run's cameras, with those of their photos that are in `photo_folder`, and masks from `root`.
Capture recorded_capture(const PhotoRecord& record, const fs::path& photo_folder,
                         const fs::path& root);

}  // namespace splat
