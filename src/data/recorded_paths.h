// Finds the files that a dataset names when its paths lead nowhere, as when it was made on another
// machine. Two equally good matches are a FileError.
#pragma once

#include <string>
#include <vector>

#include "base/fs.h"
#include "data/capture.h"
#include "data/file_finder.h"

namespace splat {

// With a slash for each of Windows's backslashes.
std::string with_slashes(std::string recorded);

// Whether a path starts outside its dataset: at a root, on a drive, or with "..".
bool is_foreign(const std::string& recorded);

// In lower case: a path's name, then that with one folder, with two, and so on.
std::vector<std::string> endings_of(const fs::path& path);

struct RecordedFile {
  std::string name;
  fs::path file;  // Empty until it is found.
  bool is_sought = true;
};

enum class Sought : char {
  kPhotos,  // Their extensions may have changed.
  kMasks,   // These are named like photos, so their folder must match too.
  kPoints,
};

// Gives each file that is lost and sought the one under `root` whose path ends most like its name.
void find_by_endings(const fs::path& root, Sought sought, std::vector<RecordedFile>& files);

// Gives each shot the photo that its name leads to from `folder`. False if there is none at all.
bool find_photos_in(FileFinder& finder, Capture& capture, const fs::path& folder);

// Looks under `root` for the photos that shots lack. Unless `everywhere`, a path inside the dataset
// is taken at its word once any photo has been found. A photo that is there in a format that cannot
// be read counts as found, so that reading it says how to convert it.
void find_lost_photos(FileFinder& finder, Capture& capture, const fs::path& root, bool everywhere);

}  // namespace splat
