// The part of masks.h that finds masks by their names.

#include <algorithm>
#include <array>
#include <set>

#include "base/errors.h"
#include "base/text_reader.h"
#include "data/masks.h"

namespace splat {
namespace {

constexpr std::string_view kDynamicPrefix = "dynamic_mask_";  // instant-ngp's.
// RealityScan's, and that of Metashape and OpenDroneMap. Either follows a photo's name or its stem.
constexpr std::array<std::string_view, 2> kMaskSuffixes{".mask", "_mask"};

bool has_photo_of_stem(const fs::path& folder, const std::string& stem) {
  // Listing the folder for each of thousands of masks would be slow.
  std::error_code error;
  for (const char* extension : {".jpg", ".JPG", ".png", ".PNG", ".jpeg", ".JPEG", ".tif", ".TIF",
                                ".tiff", ".TIFF", ".heic", ".HEIC", ".webp", ".avif"}) {
    if (fs::exists(folder / (stem + extension), error)) return true;
  }
  const std::string wanted = lower_case(stem);
  return std::ranges::any_of(fs::directory_iterator(folder, error), [&](const fs::path& path) {
    return lower_name(path.stem()) == wanted &&
           (has_photo_extension(path) || has_unreadable_extension(path));
  });
}

// The folders that every path starts with, such as images/.
fs::path shared_folders(const std::vector<fs::path>& paths) {
  fs::path shared = paths.empty() ? "" : paths.front().parent_path();
  for (const fs::path& path : paths) {
    const fs::path folder = path.parent_path();
    while (std::ranges::mismatch(shared, folder).in1 != shared.end()) shared = shared.parent_path();
  }
  return shared;
}

// The mask that is named as a photo and a suffix, in any format.
fs::path find_suffixed(FileFinder& finder, const fs::path& folder, const fs::path& name,
                       const std::set<fs::path>& photos) {
  for (const std::string_view suffix : kMaskSuffixes) {
    for (const fs::path& photo : {name, fs::path(name).replace_extension()}) {
      std::vector<fs::path> found = finder.with_stem(folder, photo.string() + std::string(suffix));
      std::erase_if(found, [&](const fs::path& path) {
        return !has_photo_extension(path) || photos.contains(path);
      });
      const auto lossless = std::ranges::find(found, ".png", lower_extension);
      if (lossless != found.end()) return *lossless;
      if (found.size() > 1) {
        throw file_error(found[0], "and {} mask the same photo; remove one of them",
                         found[1].filename().string());
      }
      if (!found.empty()) return found[0];
    }
  }
  return {};
}

fs::path find_in_folder(FileFinder& finder, const fs::path& folder, const fs::path& name) {
  if (auto found = finder.find(folder, name.string() + ".png")) return *found;
  // A lossless mask wins over a file of the photo's own name.
  if (has_photo_extension(name)) {
    if (auto found = finder.find(folder, fs::path(name).replace_extension(".png"))) return *found;
  }
  if (auto found = finder.find_photo(folder, name)) return *found;
  for (const fs::path& path : finder.with_stem(folder, name)) {
    if (has_photo_extension(path)) return path;
  }
  return find_suffixed(finder, folder, name, {});
}

void find_beside(FileFinder& finder, Shot& shot, const std::set<fs::path>& photos) {
  const std::string name = fs::path(shot.name).filename();
  const std::string file = shot.file.filename();
  const std::string dynamic(kDynamicPrefix);
  for (const std::string& stem :
       {name, file, dynamic + shot.file.stem().string(), dynamic + file}) {
    const std::optional<fs::path> found = finder.find(shot.file.parent_path(), stem + ".png");
    if (!found || photos.contains(*found)) continue;
    shot.mask = *found;
    return;
  }
  const fs::path folder = shot.file.parent_path();
  shot.mask = find_suffixed(finder, folder, file, photos);
  if (shot.mask.empty() && has_photo_extension(name) && name != file)
    shot.mask = find_suffixed(finder, folder, name, photos);
}

}  // namespace

bool is_dynamic_mask(const fs::path& path) { return lower_name(path).starts_with(kDynamicPrefix); }

void find_masks(FileFinder& finder, Capture& capture, const fs::path& root) {
  std::vector<fs::path> folders;
  for (const char* name : kMaskFolders) {
    const std::optional<fs::path> folder = finder.find(root, name);
    if (folder && fs::is_directory(*folder)) folders.push_back(*folder);
  }
  std::set<fs::path> photos;
  std::vector<fs::path> names;
  std::vector<fs::path> files;
  for (const Shot& shot : capture.shots) {
    photos.insert(shot.file);
    names.push_back(inner_path(shot.name));
    if (!shot.file.empty()) files.push_back(inner_path(shot.file));
  }
  const fs::path shared_name = shared_folders(names);
  const fs::path shared_file = shared_folders(files);
  for (Shot& shot : capture.shots) {
    if (shot.file.empty() || !shot.mask.empty()) continue;
    const fs::path name = inner_path(shot.name);
    // The name may have come from another machine, or lack the photo's sub-folder.
    std::vector<fs::path> forms{name, name.lexically_relative(shared_name),
                                inner_path(shot.file).lexically_relative(shared_file)};
    forms.erase(std::ranges::unique(forms).begin(), forms.end());
    for (const fs::path& folder : folders) {
      for (const fs::path& form : forms) {
        if (shot.mask.empty()) shot.mask = find_in_folder(finder, folder, form);
      }
    }
    if (shot.mask.empty()) find_beside(finder, shot, photos);
    const std::string stem = lower_name(shot.mask.stem());
    shot.is_mask_suffixed =
        stem != lower_name(shot.file.stem()) &&
        std::ranges::any_of(kMaskSuffixes, [&](auto suffix) { return stem.ends_with(suffix); });
  }
  const auto is_unmasked = [](const Shot& shot) { return shot.mask.empty(); };
  if (!folders.empty() && std::ranges::all_of(capture.shots, is_unmasked)) {
    capture.warnings.push_back(folders.front().string() +
                               " is not used: the mask of a.jpg must be named a.png, a.jpg.png, "
                               "a_mask.png or a.jpg.mask.png");
  }
}

bool is_mask_folder(const fs::path& folder) {
  return std::ranges::count(kMaskFolders, lower_name(folder)) > 0;
}

bool is_named_as_mask(const fs::path& path) {
  if (is_dynamic_mask(path) ||
      (lower_extension(path) == ".png" && has_photo_extension(path.stem()))) {
    return true;
  }
  const std::string stem = path.stem();
  return std::ranges::any_of(kMaskSuffixes, [&](std::string_view suffix) {
    if (!lower_case(stem).ends_with(suffix)) return false;
    const std::string photo = stem.substr(0, stem.size() - suffix.size());
    return has_photo_extension(photo) || has_photo_of_stem(fs::absolute(path).parent_path(), photo);
  });
}

}  // namespace splat
