// A video, or a folder of photos and videos, that has no poses, and the place where its poses are
// kept.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/fs.h"
#include "sfm/import/record.h"

namespace splat::capture {

struct Source {
  fs::path given;
  fs::path path;          // The same, absolute and without links.
  bool is_video = false;  // The path itself.
  fs::path photo_folder;
  std::vector<std::string> photos;   // From `photo_folder`, sorted.
  std::vector<fs::path> unreadable;  // Pictures of other kinds, such as camera raw.
  // From the names, sizes and samples of the bytes, so that a copy has the same key.
  std::string key;
  std::vector<fs::path> videos;  // The path itself, or those in `photo_folder`, sorted.
};

bool has_video_extension(const fs::path& path);

// By folder, and then with IMG_9 before IMG_10.
void sort_naturally(std::vector<std::string>& names);

// Nothing for a dataset, and for whatever else the dataset reader should judge.
std::optional<Source> find_source(const fs::path& data);

// The same, whatever poses a folder holds. Throws if there are no photos and no video.
Source open_source(const fs::path& input);

// A COLMAP dataset, with its record.
struct Kept {
  fs::path folder;
  Record record;
};

// Beside the source, and then in the user's cache, for a source in a place that cannot be written.
std::vector<fs::path> places_for(const Source& source);

// The current and the earlier imports of this source in any of its places, whatever their key,
// newest first.
std::vector<Kept> all_kept(const Source& source);

// The poses that were found for this very input, be they current or earlier ones. Without a
// solver, either's will do.
std::optional<Kept> find_kept(const Source& source, std::optional<Solver> solver = std::nullopt);

// The dataset that DATA stands for: itself, or its kept poses. Throws if they are yet to be found.
fs::path posed(const fs::path& data, std::optional<Solver> solver = std::nullopt);

}  // namespace splat::capture
