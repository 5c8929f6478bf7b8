#include "data/recorded_paths.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "base/errors.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "data/find_capture.h"
#include "data/masks.h"

namespace splat {
namespace {

constexpr size_t kDeepestFolder = 6;
// A folder with more is someone's home or disk, and not a dataset's.
constexpr size_t kMostSearchedFiles = 500'000;

bool is_picture(const fs::path& path) {
  return has_photo_extension(path) || has_unreadable_extension(path);
}

// How many times smaller the pictures in images_2, masks_4 and the like are. Else 1.
int reduction_of(std::string_view folder) {
  for (const int factor : {2, 4, 8}) {
    if (folder == fmt::format("images_{}", factor) || folder == fmt::format("masks_{}", factor)) {
      return factor;
    }
  }
  return 1;
}

// Folders whose pictures are named like the photos. Only a path that names one leads into it.
bool holds_lookalikes(const std::string& folder) {
  constexpr std::array kNames{"depth",      "depths", "normal",  "normals",    "thumbs",
                              "thumbnails", "runs",   "renders", "undistorted"};
  return is_mask_folder(folder) || reduction_of(folder) > 1 || folder.ends_with(".poses") ||
         std::ranges::count(kNames, folder) > 0;
}

// The files under a folder, by each ending of their paths.
class EndingIndex {
 public:
  struct File {
    fs::path path;
    size_t folders = 0;  // Between the root and it.
    int reduction = 1;
  };

  EndingIndex(const fs::path& root, Sought sought) : root_(root), sought_(sought) {
    std::vector<std::pair<fs::path, size_t>> queue{{root, 0}};
    std::set<fs::path> visited;
    size_t count = 0;
    for (size_t i = 0; i < queue.size() && count <= kMostSearchedFiles; ++i) {
      const auto [folder, depth] = queue[i];
      std::error_code error;
      if (!visited.insert(fs::canonical(folder, error)).second) continue;
      // Another dataset's photos may be undistorted copies.
      if (depth > 0 && sought != Sought::kPoints && lower_name(folder) != "images" &&
          holds_poses(folder))
        continue;
      for (const fs::path& path : list_folder(folder)) {
        ++count;
        if (sought == Sought::kPoints ? lower_extension(path) == ".ply" : is_picture(path)) {
          add(path);
        } else if (depth < kDeepestFolder && !lower_name(path).starts_with('.') &&
                   fs::is_directory(path, error)) {
          queue.emplace_back(path, depth + 1);
        }
      }
    }
    if (count > kMostSearchedFiles) files_.clear();
  }

  // The files whose paths share a name and `folders` folders with the end of `recorded`.
  [[nodiscard]] std::vector<File> matches(const fs::path& recorded, size_t folders) const {
    const std::vector<std::string> keys = keys_of(recorded);
    if (folders >= keys.size()) return {};
    const auto found = files_.find(keys[folders]);
    return found == files_.end() ? std::vector<File>{} : found->second;
  }

 private:
  [[nodiscard]] std::vector<std::string> keys_of(fs::path path) const {
    if (sought_ == Sought::kPhotos && is_picture(path)) path.replace_extension();
    fs::path plain;
    for (const fs::path& part : path) {
      const std::string name = lower_case(part.string());
      plain /= reduction_of(name) > 1 ? name.substr(0, name.size() - 2) : name;
    }
    return endings_of(plain);
  }

  void add(const fs::path& path) {
    const fs::path relative = path.lexically_relative(root_);
    const std::vector<std::string> keys = keys_of(relative);
    File file{path, keys.size() - 1};
    size_t fewest = sought_ == Sought::kMasks && file.folders > 0 ? 1 : 0;
    size_t above = file.folders;
    for (const fs::path& part : relative.parent_path()) {
      const std::string folder = lower_case(part.string());
      if (holds_lookalikes(folder)) fewest = std::max(fewest, above);
      file.reduction = std::max(file.reduction, reduction_of(folder));
      --above;
    }
    for (size_t i = fewest; i < keys.size(); ++i) files_[keys[i]].push_back(file);
  }

  fs::path root_;
  Sought sought_;
  std::map<std::string, std::vector<File>> files_;
};

// The files of one recorded folder moved together. So all must match by as many folders as the best
// does, and a photo that was deleted is not replaced by a namesake from elsewhere.
struct RecordedFolder {
  std::vector<RecordedFile*> lost;
  size_t matched = 0;
};

class EndingMatcher {
 public:
  EndingMatcher(const fs::path& root, Sought sought, std::vector<RecordedFile>& files)
      : root_(root), index_(root, sought) {
    for (const RecordedFile& recorded : files) {
      const std::vector<std::string> endings = endings_of(recorded.name);
      for (const std::string& ending : endings) names_[ending].insert(endings.back());
      if (recorded.file.empty()) continue;
      taken_.insert(recorded.file);
      for (const EndingIndex::File& namesake : index_.matches(recorded.name, 0)) {
        const fs::path folder = namesake.path.parent_path();
        if (folder != recorded.file.parent_path()) copies_.insert(folder);
      }
    }
  }

  void measure(RecordedFolder& folder) const {
    for (const RecordedFile* recorded : folder.lost) {
      for (size_t count = folder.matched + 1; count <= kDeepestFolder; ++count) {
        if (!index_.matches(recorded->name, count).empty()) folder.matched = count;
      }
    }
  }

  void match(const RecordedFolder& folder) {
    const auto is_lookalike = [&](const RecordedFile* recorded) {
      return belongs_to_another(recorded->name, folder.matched);
    };
    if (std::ranges::any_of(folder.lost, is_lookalike)) return;
    for (RecordedFile* recorded : folder.lost)
      recorded->file = best(recorded->name, folder.matched);
    for (const RecordedFile* recorded : folder.lost) taken_.insert(recorded->file);
  }

 private:
  // Whether another recorded path ends in the same way, and has the better claim to what matches.
  bool belongs_to_another(const std::string& name, size_t folders) {
    const std::vector<EndingIndex::File> files = index_.matches(name, folders);
    if (files.empty()) return false;
    const std::set<std::string>& names = names_[endings_of(name).at(folders)];
    if (names.size() < 2) return false;
    if (std::ranges::any_of(files, [&](const auto& file) { return taken_.contains(file.path); })) {
      return true;
    }
    throw file_error(files[0].path,
                     "could be {} or {}; put the files in folders named as those are",
                     shown(*names.begin()), shown(*names.rbegin()));
  }

  [[nodiscard]] fs::path best(const std::string& name, size_t folders) const {
    std::vector<EndingIndex::File> files = index_.matches(name, folders);
    std::erase_if(files, [&](const EndingIndex::File& file) {
      return taken_.contains(file.path) ||
             (folders == 0 && copies_.contains(file.path.parent_path()));
    });
    const auto fault = [&](const EndingIndex::File& file) {
      return std::tuple{has_unreadable_extension(file.path), file.folders != folders,
                        file.reduction, lower_extension(file.path) != lower_extension(name),
                        is_heif_name(file.path)};
    };
    std::ranges::stable_sort(files, {}, fault);
    if (files.size() > 1 && fault(files[0]) == fault(files[1])) {
      throw file_error(root_, "{} could be {} or {}; remove one of them", shown(name),
                       files[0].path.lexically_relative(root_).string(),
                       files[1].path.lexically_relative(root_).string());
    }
    return files.empty() ? fs::path() : files[0].path;
  }

  // A long path's end says most.
  static std::string shown(std::string_view name) {
    constexpr size_t kLongest = 56;
    return excerpt(name.size() > kLongest ? "..." + std::string(name.substr(name.size() - kLongest))
                                          : name);
  }

  fs::path root_;
  EndingIndex index_;
  std::map<std::string, std::set<std::string>> names_;  // The recorded paths with each ending.
  std::set<fs::path> taken_;
  std::set<fs::path> copies_;  // Folders with namesakes of files that were found elsewhere.
};

// A depth map or a raw file, of the kind that lies beside the other photos, is not the photo.
void forget_companions(FileFinder& finder, std::vector<Shot>& shots) {
  const auto is_unreadable = [](const Shot& shot) { return has_unreadable_extension(shot.file); };
  if (std::ranges::none_of(shots, is_unreadable)) return;
  std::set<std::string> extensions;
  for (const Shot& shot : shots) {
    if (shot.file.empty() || is_unreadable(shot)) continue;
    for (const fs::path& path : finder.with_stem(shot.file.parent_path(), shot.file.stem())) {
      extensions.insert(lower_extension(path));
    }
  }
  for (Shot& shot : shots) {
    if (is_unreadable(shot) && extensions.contains(lower_extension(shot.file))) shot.file.clear();
  }
}

}  // namespace

std::string with_slashes(std::string recorded) {
  std::ranges::replace(recorded, '\\', '/');
  return recorded;
}

bool is_foreign(const std::string& recorded) {
  const std::string path = fs::path(recorded).lexically_normal();
  return path.starts_with('/') || path.starts_with("../") || path.starts_with("~/") ||
         path.find(":/") != std::string::npos;
}

std::vector<std::string> endings_of(const fs::path& path) {
  const fs::path inner = inner_path(lower_case(path.string()));
  std::vector<std::string> endings;
  for (auto part = inner.end(); part != inner.begin() && endings.size() <= kDeepestFolder;) {
    --part;
    endings.push_back(endings.empty() ? part->string() : part->string() + "/" + endings.back());
  }
  // The last is always the whole.
  if (endings.empty() || endings.back() != inner.native()) endings.push_back(inner);
  return endings;
}

void find_by_endings(const fs::path& root, Sought sought, std::vector<RecordedFile>& files) {
  std::map<fs::path, RecordedFolder> by_name;
  for (RecordedFile& recorded : files) {
    if (!recorded.is_sought || !recorded.file.empty()) continue;
    by_name[fs::path(recorded.name).lexically_normal().parent_path()].lost.push_back(&recorded);
  }
  if (by_name.empty()) return;
  EndingMatcher matcher(root, sought, files);
  std::vector<RecordedFolder> folders;
  for (auto& [name, folder] : by_name) {
    matcher.measure(folder);
    folders.push_back(std::move(folder));
  }
  std::ranges::stable_sort(folders, std::greater(), &RecordedFolder::matched);
  for (const RecordedFolder& folder : folders) matcher.match(folder);
}

bool find_photos_in(FileFinder& finder, Capture& capture, const fs::path& folder) {
  bool found = false;
  for (Shot& shot : capture.shots) {
    shot.file = finder.find_photo(folder, shot.name).value_or("");
    found |= !shot.file.empty();
  }
  if (found) capture.photo_folder = folder;
  return found;
}

void find_lost_photos(FileFinder& finder, Capture& capture, const fs::path& root, bool everywhere) {
  std::vector<Shot>& shots = capture.shots;
  const auto is_lost = [](const Shot& shot) { return shot.file.empty(); };
  const bool had_none = std::ranges::all_of(shots, is_lost);
  auto files = mapped(shots, [&](const Shot& shot) {
    return RecordedFile{shot.name, shot.file, everywhere || had_none || is_foreign(shot.name)};
  });
  find_by_endings(root, Sought::kPhotos, files);
  for (size_t i = 0; i < shots.size(); ++i) {
    Shot& shot = shots[i];
    shot.file = files[i].file;
    if (is_lost(shot)) shot.file = finder.find_unreadable(capture.photo_folder, shot.name);
  }
  forget_companions(finder, shots);
  if (had_none && !std::ranges::all_of(shots, is_lost)) capture.photo_folder = root;
}

}  // namespace splat
