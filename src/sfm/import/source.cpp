#include "sfm/import/source.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "base/text_reader.h"
#include "data/file_finder.h"
#include "data/find_capture.h"
#include "data/masks.h"
#include "formats/images/image_io.h"
#include "sfm/import/key.h"
#include "sfm/import/not_photos.h"
#include "splat/error.h"

namespace splat::capture {
namespace {

bool is_hidden(const fs::path& path) { return lower_name(path).starts_with('.'); }

enum class Renders : char { kLeftOut, kTaken };

struct Gathered {
  std::vector<fs::path> photos;
  std::vector<fs::path> videos;
  std::set<fs::path> unreadable;
};

enum class Kind : char { kOther, kPhoto, kVideo, kUnreadable };

Kind kind_of(const fs::path& path, Renders renders) {
  const bool takes_all = renders == Renders::kTaken;
  if (has_video_extension(path)) {
    return is_file(path) && (takes_all || !is_filmed_by_splat(path)) ? Kind::kVideo : Kind::kOther;
  }
  const bool is_readable = has_photo_extension(path);
  if (!is_readable && !has_unreadable_extension(path)) return Kind::kOther;
  if (!fs::is_regular_file(path) || is_named_as_mask(path)) return Kind::kOther;
  if (!is_readable) return Kind::kUnreadable;
  return takes_all || !is_drawn_by_splat(path) ? Kind::kPhoto : Kind::kOther;
}

// A folder's own photos and videos and, if it has no photos, those of its sub-folders.
void gather(const fs::path& folder, int depth, Renders renders, Gathered& found) {
  std::vector<fs::path> entries = list_folder(folder);
  std::erase_if(entries, is_hidden);
  if (holds_run(folder)) std::erase(entries, folder / "preview.png");
  const size_t before = found.photos.size();
  std::vector<Kind> kinds(entries.size());
  parallel_each(entries.size(), [&](size_t i) { kinds[i] = kind_of(entries[i], renders); });
  for (size_t i = 0; i < entries.size(); ++i) {
    if (kinds[i] == Kind::kPhoto) found.photos.push_back(entries[i]);
    if (kinds[i] == Kind::kUnreadable) found.unreadable.insert(entries[i]);
    if (kinds[i] == Kind::kVideo && !is_live_photo(entries[i], entries)) {
      found.videos.push_back(entries[i]);
    }
  }
  if (found.photos.size() > before || depth == 0) return;
  for (const fs::path& entry : entries) {
    // A folder of datasets is not one capture.
    if (fs::is_directory(entry) && !is_derived(entry) && !holds_run(entry) && !holds_poses(entry)) {
      gather(entry, depth - 1, renders, found);
    }
  }
}

// Videos count only in the photos' folder, as one beside `images` is where those came from. Renders
// count only where there is nothing else.
Gathered choose_photo_folder(Source& source) {
  constexpr int kDepth = 2;  // As in DCIM/100APPLE.
  FileFinder finder;
  Gathered found;
  for (const Renders renders : {Renders::kLeftOut, Renders::kTaken}) {
    for (const std::optional<fs::path>& folder :
         {finder.find(source.path, "images"), finder.find(source.path, "input"), {source.path}}) {
      if (!folder) continue;
      source.photo_folder = *folder;
      found.videos.clear();
      gather(*folder, kDepth, renders, found);
      if (!found.photos.empty()) return found;
    }
    if (!found.videos.empty()) return found;
  }
  return found;
}

// False if there is nothing to pose.
bool find_pictures(Source& source) {
  if (fs::is_regular_file(source.path) && has_video_extension(source.given)) {
    source.is_video = true;
    source.videos = {source.path};
  } else if (fs::is_directory(source.path)) {
    const auto [photos, videos, unreadable] = choose_photo_folder(source);
    for (const fs::path& photo : photos) {
      source.photos.push_back(photo.lexically_relative(source.photo_folder));
    }
    std::ranges::sort(source.photos);
    source.videos = videos;
    std::ranges::sort(source.videos);
    source.unreadable.assign(unreadable.begin(), unreadable.end());
  }
  if (source.photos.empty() && source.videos.empty()) {
    // The reader's error says how to convert it.
    if (!source.unreadable.empty()) read_photo_size(source.unreadable.front());
    return false;
  }
  source.key = key_of(source);
  return true;
}

// Sorts as text in the way that a person sorts `name`.
std::string natural_form(const std::string& name) {
  constexpr size_t kDigits = 20;
  std::string form;
  size_t digits = 0;
  for (const char letter : lower_case(name) + '\0') {
    if (letter >= '0' && letter <= '9') {
      ++digits;
    } else if (const size_t run = std::exchange(digits, 0); run > 0 && run < kDigits) {
      form.insert(form.size() - run, kDigits - run, '0');
    }
    form += letter;
  }
  return form;
}

}  // namespace

void sort_naturally(std::vector<std::string>& names) {
  std::vector<std::array<std::string, 4>> sorted;
  for (const fs::path path : names) {
    const std::string folder = path.parent_path();
    sorted.push_back({natural_form(folder), folder, natural_form(path.filename()), path});
  }
  std::ranges::sort(sorted);
  for (size_t i = 0; i < names.size(); ++i) names[i] = sorted[i].back();
}

bool has_video_extension(const fs::path& path) {
  constexpr std::array kExtensions{".mp4", ".mov",  ".m4v", ".3gp", ".mkv",  ".webm", ".avi",
                                   ".mts", ".m2ts", ".ts",  ".mpg", ".mpeg", ".wmv"};
  return std::ranges::count(kExtensions, lower_extension(path)) > 0;
}

std::optional<Source> find_source(const fs::path& data) {
  std::error_code error;
  Source source{.given = data, .path = fs::canonical(data, error)};
  if (error || (fs::is_directory(source.path) && holds_poses(source.path))) return std::nullopt;
  if (!find_pictures(source)) return std::nullopt;
  return source;
}

Source open_source(const fs::path& input) {
  std::error_code error;
  Source source{.given = input, .path = fs::canonical(input, error)};
  if (error) throw FileError(input, error.message());
  if (find_pictures(source)) return source;
  throw FileError(input, fs::is_directory(source.path)
                             ? "holds no photos and no videos"
                             : "is not a video or a folder of photos; unpack a zip first");
}

}  // namespace splat::capture
