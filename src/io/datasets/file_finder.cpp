#include "io/datasets/file_finder.h"

#include <fmt/core.h>

#include "io/text_reader.h"
#include "splat/error.h"

namespace splat {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_ambiguous(const fs::path& wanted, const fs::path& a, const fs::path& b) {
  throw FileError(wanted, fmt::format("could be {} or {}; remove one of them",
                                      a.filename().string(), b.filename().string()));
}

}  // namespace

std::optional<fs::path> FileFinder::find_entry(const fs::path& folder, const fs::path& name) {
  std::error_code error;
  if (fs::exists(folder / name, error)) return folder / name;
  if (error == std::errc::permission_denied) throw FileError(folder, error.message());

  const auto [place, is_new] = listings_.try_emplace(folder);
  Listing& listing = place->second;
  if (is_new) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      listing.emplace(lower_case(entry.path().filename().string()), entry.path());
    }
  }
  const auto [first, last] = listing.equal_range(lower_case(name.string()));
  if (first == last) return std::nullopt;
  if (const auto second = std::next(first); second != last) {
    fail_ambiguous(folder / name, first->second, second->second);
  }
  return first->second;
}

std::optional<fs::path> FileFinder::find(const fs::path& folder, const fs::path& name) {
  fs::path found = folder;
  for (const fs::path& part : name.lexically_normal()) {
    const std::optional<fs::path> next = find_entry(found, part);
    if (!next) return std::nullopt;
    found = *next;
  }
  return found;
}

std::optional<fs::path> FileFinder::find_by_stem(const fs::path& folder, const fs::path& stem) {
  std::optional<fs::path> found;
  for (const char* extension : {".png", ".jpg", ".jpeg", ".webp"}) {
    const std::optional<fs::path> match = find(folder, stem.string() + extension);
    if (match && found) fail_ambiguous(folder / stem, *found, *match);
    if (match) found = match;
  }
  return found;
}

std::optional<fs::path> FileFinder::find_photo(const fs::path& folder, const fs::path& name) {
  if (auto found = find(folder, name); found && !fs::is_directory(*found)) return found;
  if (auto found = find(folder, name.string() + ".png")) return found;
  if (auto found = find_by_stem(folder, name)) return found;
  return find_by_stem(folder, fs::path(name).replace_extension());
}

}  // namespace splat
