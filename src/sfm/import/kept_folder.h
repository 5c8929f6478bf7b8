// What splat writes in a folder of kept poses. Anything else in it is the user's, and stays.
#pragma once

#include <array>
#include <vector>

#include "base/fs.h"
#include "sfm/import/source.h"

namespace splat::capture {

inline constexpr const char* kLogFile = "colmap.log";
inline constexpr const char* kEarlierFolder = "earlier";
inline constexpr std::array kModelFiles{"cameras.bin", "images.bin", "points3D.bin",
                                        "rigs.bin",    "frames.bin", "project.ini"};

// These do not follow a link.
bool is_present(const fs::path& path);
bool is_real_folder(const fs::path& path);
void remove_if_empty(const fs::path& folder);

// Everything below a folder but its folders, by paths from it. Nothing if it is a link.
std::vector<fs::path> files_below(const fs::path& folder);

// Removes a file or a link, and what a killed write of it left behind.
void remove_written(const fs::path& path);

// Removes the files that have a picture_name(), and the folder if nothing else is in it.
void remove_pictures(const fs::path& folder);

// Whether the user named the place, which may then have held the poses of any input.
inline bool is_named(const fs::path& place) { return place.extension() != ".poses"; }

// Whether the photos are the `images` of such a place already, and so stay as they are.
bool holds_photos(const fs::path& place, const Source& source);

// The numbers of the folders in `place`/earlier, highest first.
std::vector<unsigned> earlier_numbers(const fs::path& place);

}  // namespace splat::capture
