#include "sfm/import/room.h"

#include <fmt/format.h>

#include <algorithm>

#include "data/find_capture.h"
#include "data/masks.h"
#include "data/readers/colmap_model.h"
#include "sfm/import/kept_folder.h"
#include "sfm/import/links.h"
#include "sfm/import/pictures.h"

namespace splat::capture {
namespace {

// The files that splat put in the place's folder `images`.
std::vector<fs::path> pictures_in(const fs::path& place, const Source& source) {
  std::set<fs::path> pictures(source.photos.begin(), source.photos.end());
  Record record;
  if (fs::exists(place / kRecordFile)) record = read_record(place / kRecordFile);
  pictures.insert(record.lost.begin(), record.lost.end());
  try {
    for (const auto& image : colmap::read_images(place / "sparse/0/images.bin")) {
      pictures.insert(image.name);
    }
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch)
    // A damaged model is set aside like any other.
  }
  std::vector<fs::path> names = files_below(place / "images");
  std::erase_if(names, [&](const fs::path& name) {
    const bool is_of_video =
        name.has_parent_path() ? has_video_extension(name.parent_path()) : source.is_video;
    const bool is_frame = is_of_video && picture_number(name).value_or(SIZE_MAX) < record.frames;
    return !is_frame && !pictures.contains(name) && !is_linked_file(place / "images" / name);
  });
  return names;
}

}  // namespace

void require_room(const fs::path& place, const Source& source) {
  if (!is_present(place)) return;
  const auto refuse = [&](const std::string& cause) {
    throw FileError(place, cause + "; write the poses to another folder");
  };
  if (!fs::is_directory(place)) refuse("is not a folder");
  const bool has_photos = holds_photos(place, source);
  const fs::path within = source.path.lexically_relative(place);
  if (!has_photos && (within == "." || *within.begin() == "images")) refuse("holds the input");
  const auto is_copied = [&](const std::string& name) {
    return needs_copy(source.photo_folder / name);
  };
  if (has_photos && (!source.videos.empty() || std::ranges::any_of(source.photos, is_copied))) {
    refuse("its images hold videos, or HEIC, AVIF or mirrored photos, which a dataset cannot use");
  }
  if (is_present(place / kRecordFile)) {
    read_record(place / kRecordFile);  // It may be another program's.
    return;
  }
  if (holds_poses(place)) refuse("holds poses that splat did not write");
  for (const char* name : {"images", kLogFile, kOverviewFile, kSourceLink}) {
    if (is_present(place / name) && !(has_photos && std::string_view(name) == "images")) {
      refuse(fmt::format("holds {}, which splat did not write", name));
    }
  }
}

std::set<fs::path> departures(const Source& source, const fs::path& place,
                              const std::vector<fs::path>& arriving) {
  const fs::path model = "sparse/0";
  std::set<fs::path> leaving{kLogFile, kSourceLink, kOverviewFile};
  for (const fs::path name : kModelFiles) {
    leaving.insert(model / name);
    // The user has made text of the model.
    if (!is_present(place / model / "images.bin")) {
      leaving.insert((model / name.stem()).concat(".txt"));
    }
  }
  if (!holds_photos(place, source)) {
    if (is_real_folder(place / "images")) {
      for (const fs::path& name : pictures_in(place, source)) leaving.insert("images" / name);
    } else {
      leaving.insert("images");
    }
    // They may lead to another input's masks.
    for (const char* name : kMaskFolders) {
      if (is_named(place) && is_present(place / kRecordFile) && fs::is_symlink(place / name)) {
        leaving.insert(name);
      }
    }
  }
  for (const fs::path& name : arriving) {
    if (!leaving.contains(*name.begin())) leaving.insert(name);
  }
  std::erase_if(leaving, [&](const fs::path& name) { return !is_present(place / name); });
  return leaving;
}

}  // namespace splat::capture
