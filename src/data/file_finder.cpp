#include "data/file_finder.h"

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/text_reader.h"
#include "formats/images/image_io.h"

namespace splat {
namespace {

constexpr std::array kExtensions{".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff"};
// These often lie beside the copies that were made of them for posing, and give way to those.
constexpr std::array kOriginals{".heic", ".heif", ".avif"};
// Finding one of these leads to an error that says how to convert it.
constexpr std::array kUnreadable{".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf",
                                 ".rw2", ".pef", ".srw", ".exr", ".hdr", ".jxl", ".jp2",
                                 ".bmp", ".tga", ".ppm", ".pgm", ".dpx"};

[[noreturn]] void fail_ambiguous(const fs::path& wanted, const fs::path& a, const fs::path& b) {
  throw file_error(wanted, "could be {} or {}; remove one of them", a.filename().string(),
                   b.filename().string());
}

}  // namespace

bool is_litter(const fs::path& relative) {
  return std::ranges::any_of(relative, [](const fs::path& part) {
    const std::string name = lower_case(part.string());
    return name.starts_with("._") || name == ".ds_store" || name == "__macosx" ||
           name == "thumbs.db" || name == "desktop.ini";
  });
}

bool has_photo_extension(const fs::path& path) {
  return std::ranges::count(kExtensions, lower_extension(path)) > 0 || is_heif_name(path);
}

bool is_heif_name(const fs::path& path) {
  return std::ranges::count(kOriginals, lower_extension(path)) > 0;
}

bool has_unreadable_extension(const fs::path& path) {
  return std::ranges::count(kUnreadable, lower_extension(path)) > 0;
}

fs::path inner_path(const fs::path& recorded) {
  fs::path name;
  for (const fs::path& part : recorded.lexically_normal().relative_path()) {
    if (part != "..") name /= part;
  }
  return name;
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!is_litter(entry.path().filename())) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

const FileFinder::Listing& FileFinder::listing_of(const fs::path& folder) {
  const auto [place, is_new] = listings_.try_emplace(folder);
  if (is_new) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      place->second.emplace(lower_name(entry.path()), entry.path());
    }
  }
  return place->second;
}

std::optional<fs::path> FileFinder::find_entry(const fs::path& folder, const fs::path& name) {
  std::error_code error;
  if (fs::exists(folder / name, error)) return folder / name;
  if (error == std::errc::permission_denied) throw FileError(folder, error.message());

  const Listing& listing = listing_of(folder);
  const auto [first, last] = listing.equal_range(lower_case(name.string()));
  if (first == last) return std::nullopt;
  if (const auto second = std::next(first); second != last) {
    fail_ambiguous(folder / name, first->second, second->second);
  }
  return first->second;
}

bool FileFinder::reaches(const fs::path& folder, const fs::path& name) const {
  if (!fence_.empty()) {
    const fs::path inside = (folder / name).lexically_normal().lexically_relative(fence_);
    return !inside.empty() && *inside.begin() != "..";
  }
  // Another machine's /root or /home/someone may exist here too.
  std::error_code error;
  return name.is_relative() || fs::exists(name, error) || error != std::errc::permission_denied;
}

std::optional<fs::path> FileFinder::find(const fs::path& folder, const fs::path& name) {
  if (!fence_.empty() && !reaches(folder, name)) {
    throw FileError(fence_, excerpt(name.string()) + " lies outside the archive");
  }
  fs::path found = folder;
  for (const fs::path& part : name.lexically_normal()) {
    const std::optional<fs::path> next = find_entry(found, part);
    if (!next) return std::nullopt;
    found = *next;
  }
  return found;
}

std::vector<fs::path> FileFinder::with_stem(const fs::path& folder, const fs::path& stem) {
  if (!reaches(folder, stem) || !reaches(folder, stem.parent_path())) return {};
  const std::optional<fs::path> parent = find(folder, stem.parent_path());
  if (!parent) return {};
  const Listing& listing = listing_of(*parent);
  const std::string start = lower_name(stem) + ".";
  std::vector<fs::path> paths;
  for (auto entry = listing.lower_bound(start);
       entry != listing.end() && entry->first.starts_with(start); ++entry) {
    if (entry->first.find('.', start.size()) == std::string::npos) paths.push_back(entry->second);
  }
  return paths;
}

std::optional<fs::path> FileFinder::find_by_stem(const fs::path& folder, const fs::path& stem) {
  std::optional<fs::path> found;
  for (const char* extension : kExtensions) {
    const std::optional<fs::path> match = find(folder, stem.string() + extension);
    // Renders take the names of their photos, and may have been put beside them.
    if (match && found && is_render(*match)) continue;
    if (match && found && !is_render(*found)) fail_ambiguous(folder / stem, *found, *match);
    if (match) found = match;
  }
  if (found && !is_render(*found)) return found;
  for (const fs::path& path : with_stem(folder, stem)) {
    if (!is_heif_name(path)) continue;
    if (found && !is_render(*found)) fail_ambiguous(folder / stem, *found, path);
    found = path;
  }
  return found;
}

std::optional<fs::path> FileFinder::find_photo(const fs::path& folder, const fs::path& name) {
  if (!reaches(folder, name) || !reaches(folder, name.parent_path())) return std::nullopt;
  std::optional<fs::path> named = find(folder, name);
  const bool exists = named && !fs::is_directory(*named);
  // A raw file that was posed gives way to the copy that was made of it.
  if (exists && !has_unreadable_extension(name)) return named;
  // a.jpg.png is the mask of a.jpg, not a copy of it.
  if (!has_photo_extension(name) && !exists) {
    if (auto found = find(folder, name.string() + ".png"); found && !is_render(*found))
      return found;
    if (auto found = find_by_stem(folder, name)) return found;
  }
  if (auto found = find_by_stem(folder, fs::path(name).replace_extension())) return found;
  return exists ? named : std::nullopt;
}

fs::path FileFinder::find_unreadable(const fs::path& folder, const fs::path& name) {
  for (const fs::path& stem : {name, fs::path(name).replace_extension()}) {
    for (const fs::path& path : with_stem(folder, stem)) {
      if (has_unreadable_extension(path)) return path;
    }
  }
  return {};
}

}  // namespace splat
