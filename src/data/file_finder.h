#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace splat {

// Whether a path passes through what an operating system or an archiver leaves behind.
bool is_litter(const std::filesystem::path& relative);

bool has_photo_extension(const std::filesystem::path& path);
// Of HEIC or AVIF.
bool is_heif_name(const std::filesystem::path& path);
// Of camera raw, OpenEXR and other formats of photo that are not read.
bool has_unreadable_extension(const std::filesystem::path& path);

// A recorded name as a relative path that stays inside any folder it is joined to.
std::filesystem::path inner_path(const std::filesystem::path& recorded);

// What a folder holds, sorted and without litter. Empty if it cannot be listed.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder);

// Finds files that were renamed slightly since their name was recorded. Each folder is listed at
// most once. Two equally good matches are a FileError.
class FileFinder {
 public:
  // With a `fence`, asking for anything outside that folder is a FileError.
  explicit FileFinder(std::filesystem::path fence = {}) : fence_(std::move(fence)) {}

  // False for a name that leads outside the fence, or from the root into a closed folder.
  [[nodiscard]] bool reaches(const std::filesystem::path& folder,
                             const std::filesystem::path& name) const;

  // The file or folder at `name` under `folder`, in any letter case.
  std::optional<std::filesystem::path> find(const std::filesystem::path& folder,
                                            const std::filesystem::path& name);

  // Also tries adding an image extension, .png first, and then replacing the extension with one.
  // Finds nothing that it does not reach.
  std::optional<std::filesystem::path> find_photo(const std::filesystem::path& folder,
                                                  const std::filesystem::path& name);

  // The same for a photo in a format that is not read. Empty if there is none.
  std::filesystem::path find_unreadable(const std::filesystem::path& folder,
                                        const std::filesystem::path& name);

  // The files named `stem` and one extension.
  std::vector<std::filesystem::path> with_stem(const std::filesystem::path& folder,
                                               const std::filesystem::path& stem);

 private:
  using Listing = std::multimap<std::string, std::filesystem::path>;  // By lower-case name.

  const Listing& listing_of(const std::filesystem::path& folder);
  std::optional<std::filesystem::path> find_entry(const std::filesystem::path& folder,
                                                  const std::filesystem::path& name);
  std::optional<std::filesystem::path> find_by_stem(const std::filesystem::path& folder,
                                                    const std::filesystem::path& stem);

  std::filesystem::path fence_;
  std::map<std::filesystem::path, Listing> listings_;
};

}  // namespace splat
