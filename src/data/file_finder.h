#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/fs.h"

namespace splat {

// Whether a path passes through what an operating system or an archiver leaves behind.
bool is_litter(const fs::path& relative);

bool has_photo_extension(const fs::path& path);
// Of HEIC or AVIF.
bool is_heif_name(const fs::path& path);
// Of camera raw, OpenEXR and other formats of photo that are not read.
bool has_unreadable_extension(const fs::path& path);

// A recorded name as a relative path that stays inside any folder it is joined to.
fs::path inner_path(const fs::path& recorded);

// What a folder holds, sorted and without litter. Empty if it cannot be listed.
std::vector<fs::path> list_folder(const fs::path& folder);

// Finds files that were renamed slightly since their name was recorded. Each folder is listed at
// most once. Two equally good matches are a FileError.
class FileFinder {
 public:
  // With a `fence`, asking for anything outside that folder is a FileError.
  explicit FileFinder(fs::path fence = {}) : fence_(std::move(fence)) {}

  // False for a name that leads outside the fence, or from the root into a closed folder.
  [[nodiscard]] bool reaches(const fs::path& folder, const fs::path& name) const;

  // The file or folder at `name` under `folder`, in any letter case.
  std::optional<fs::path> find(const fs::path& folder, const fs::path& name);

  // Also tries adding an image extension, .png first, and then replacing the extension with one.
  // Finds nothing that it does not reach.
  std::optional<fs::path> find_photo(const fs::path& folder, const fs::path& name);

  // The same for a photo in a format that is not read. Empty if there is none.
  fs::path find_unreadable(const fs::path& folder, const fs::path& name);

  // The files named `stem` and one extension.
  std::vector<fs::path> with_stem(const fs::path& folder, const fs::path& stem);

 private:
  using Listing = std::multimap<std::string, fs::path>;  // By lower-case name.

  const Listing& listing_of(const fs::path& folder);
  std::optional<fs::path> find_entry(const fs::path& folder, const fs::path& name);
  std::optional<fs::path> find_by_stem(const fs::path& folder, const fs::path& stem);

  fs::path fence_;
  std::map<fs::path, Listing> listings_;
};

}  // namespace splat
