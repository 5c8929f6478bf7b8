#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace splat {

// Finds files that were renamed slightly since their name was recorded. Each folder is listed at
// most once. Two equally good matches are a FileError.
class FileFinder {
 public:
  // The file or folder at `name` under `folder`, in any letter case.
  std::optional<std::filesystem::path> find(const std::filesystem::path& folder,
                                            const std::filesystem::path& name);

  // Also tries adding an image extension, .png first, and then replacing the extension with one.
  std::optional<std::filesystem::path> find_photo(const std::filesystem::path& folder,
                                                  const std::filesystem::path& name);

 private:
  using Listing = std::multimap<std::string, std::filesystem::path>;  // By lower-case name.

  std::optional<std::filesystem::path> find_entry(const std::filesystem::path& folder,
                                                  const std::filesystem::path& name);
  std::optional<std::filesystem::path> find_by_stem(const std::filesystem::path& folder,
                                                    const std::filesystem::path& stem);

  std::map<std::filesystem::path, Listing> listings_;
};

}  // namespace splat
