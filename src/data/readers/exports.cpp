#include "data/readers/exports.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/errors.h"
#include "base/text_reader.h"
#include "data/limits.h"
#include "data/masks.h"
#include "data/recorded_paths.h"

namespace splat {
namespace {

bool has_photos(const Capture& capture) {
  return std::ranges::any_of(capture.shots, [](const Shot& shot) { return !shot.file.empty(); });
}

void look_in_usual_places(FileFinder& finder, Capture& capture, const fs::path& root) {
  for (const std::string_view place : {"images", "images_2", "images_4", "images_8", "input", ""}) {
    const std::optional<fs::path> folder = finder.find(root, place);
    if (folder && find_photos_in(finder, capture, *folder)) return;
  }
}

}  // namespace

void add_posed_shot(Capture& capture, Shot shot, const RigidTransform& world_from_camera) {
  if (capture.shots.size() == kMaxPhotos) {
    throw file_error(capture.source, "lists over {} photos", kMaxPhotos);
  }
  const auto& [m, position] = world_from_camera;
  shot.rotation = {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
  shot.translation = -1.0 * (shot.rotation * position);
  if (std::isfinite(length(shot.translation))) {
    capture.shots.push_back(std::move(shot));
  } else {
    capture.warnings.push_back(excerpt(shot.name) + " was skipped: its pose is not valid");
  }
}

void find_exported_photos(FileFinder& finder, Capture& capture) {
  if (capture.shots.empty()) throw FileError(capture.source, "holds no posed photos");
  std::set<std::string> names;
  for (Shot& shot : capture.shots) {
    shot.name = with_slashes(std::move(shot.name));
    if (!names.insert(shot.name).second) {
      throw file_error(capture.source,
                       "has two photos named {}, which cannot be told apart; rename "
                       "them, or export as COLMAP",
                       excerpt(shot.name));
    }
  }
  const fs::path folder = capture.photo_folder = capture.source.parent_path();
  look_in_usual_places(finder, capture, folder);
  find_lost_photos(finder, capture, folder, /*everywhere=*/true);
  fs::path root = folder;
  // The file may be among the photos, or in a folder of its own as OpenDroneMap's is.
  if (finder.reaches(folder, "..") && (lower_name(folder) == "images" || !has_photos(capture))) {
    root = folder.parent_path();
    if (!has_photos(capture)) {
      look_in_usual_places(finder, capture, root);
      const std::optional<fs::path> images = finder.find(root, "images");
      if (images) find_lost_photos(finder, capture, *images, /*everywhere=*/true);
    }
  }
  // Metashape leaves extensions out.
  for (Shot& shot : capture.shots) {
    if (lower_name(shot.name) == lower_name(shot.file.stem())) shot.name += shot.file.extension();
  }
  find_masks(finder, capture, root);
}

std::string parts_left_out(std::string_view part, const std::vector<size_t>& sizes) {
  const size_t used = std::ranges::max(sizes);
  return fmt::format(
      "using the largest of {} {}s ({} photos); the other {} photos are not aligned with it",
      sizes.size(), part, used, std::reduce(sizes.begin(), sizes.end()) - used);
}

}  // namespace splat
