// What splat writes in a folder of kept poses. Anything else in it is the user's, and stays.
#pragma once

#include <array>
#include <vector>

#include "base/fs.h"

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

// The numbers of the folders in `place`/earlier, highest first.
std::vector<unsigned> earlier_numbers(const fs::path& place);

}  // namespace splat::capture
