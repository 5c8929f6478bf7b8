#include "sfm/import/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "base/text_reader.h"
#include "data/file_finder.h"
#include "data/find_capture.h"
#include "data/masks.h"
#include "formats/images/image_io.h"
#include "sfm/import/not_photos.h"
#include "splat/error.h"

namespace splat::capture {
namespace {

// FNV-1a. Stored keys depend on all of this.
class Key {
 public:
  void add(std::string_view bytes) {
    for (const unsigned char byte : bytes) value_ = (value_ ^ byte) * 0x100000001b3;
  }

  void add_file(const fs::path& path) {
    constexpr uint64_t kSamples = 16;
    constexpr uint64_t kSampleBytes = 16384;
    std::ifstream file(path, std::ios::binary);
    if (!file) throw FileError(path, "cannot read: " + std::generic_category().message(errno));
    const uint64_t size = fs::file_size(path);
    add(fmt::format("/{}/", size));
    std::string sample(std::min(size, kSampleBytes), '\0');
    for (uint64_t i = 0; i < kSamples; ++i) {
      file.seekg(static_cast<std::streamoff>((size - sample.size()) * i / (kSamples - 1)));
      file.read(sample.data(), std::ssize(sample));
      add(sample);
    }
  }

  [[nodiscard]] std::string text() const { return fmt::format("{:016x}", value_); }

 private:
  uint64_t value_ = 0xcbf29ce484222325;
};

bool is_hidden(const fs::path& path) { return lower_name(path).starts_with('.'); }

enum class Renders : char { kLeftOut, kTaken };

struct Gathered {
  std::vector<fs::path> photos;
  std::set<fs::path> unreadable;
};

// A folder's own photos or, if it has none, those of its sub-folders.
void gather(const fs::path& folder, int depth, Renders renders, Gathered& found) {
  std::vector<fs::path> entries = list_folder(folder);
  std::erase_if(entries, is_hidden);
  if (holds_run(folder)) std::erase(entries, folder / "preview.png");
  const size_t before = found.photos.size();
  for (const fs::path& path : entries) {
    const bool is_readable = has_photo_extension(path);
    if (!is_readable && !has_unreadable_extension(path)) continue;
    if (!fs::is_regular_file(path) || is_named_as_mask(path)) continue;
    if (!is_readable) {
      found.unreadable.insert(path);
    } else if (renders == Renders::kTaken || !is_drawn_by_splat(path)) {
      found.photos.push_back(path);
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

// Renders count only where there are no other photos.
Gathered choose_photo_folder(Source& source) {
  constexpr int kDepth = 2;  // As in DCIM/100APPLE.
  FileFinder finder;
  Gathered found;
  for (const Renders renders : {Renders::kLeftOut, Renders::kTaken}) {
    for (const std::optional<fs::path>& folder :
         {finder.find(source.path, "images"), finder.find(source.path, "input"), {source.path}}) {
      if (!folder) continue;
      source.photo_folder = *folder;
      gather(*folder, kDepth, renders, found);
      if (!found.photos.empty()) return found;
    }
  }
  return found;
}

void find_photos(Source& source) {
  const auto [photos, unreadable] = choose_photo_folder(source);
  for (const fs::path& photo : photos) {
    source.photos.push_back(photo.lexically_relative(source.photo_folder));
  }
  std::ranges::sort(source.photos);
  source.unreadable.assign(unreadable.begin(), unreadable.end());
  // The reader's error says how to convert it.
  if (photos.empty() && !unreadable.empty()) read_photo_size(*unreadable.begin());
}

}  // namespace

bool has_video_extension(const fs::path& path) {
  constexpr std::array kExtensions{".mp4", ".mov",  ".m4v", ".3gp", ".mkv",  ".webm", ".avi",
                                   ".mts", ".m2ts", ".ts",  ".mpg", ".mpeg", ".wmv"};
  return std::ranges::count(kExtensions, lower_extension(path)) > 0;
}

std::optional<Source> find_source(const fs::path& data) {
  std::error_code error;
  Source source{.given = data, .path = fs::canonical(data, error)};
  if (error) return std::nullopt;
  Key key;
  if (fs::is_regular_file(source.path) && has_video_extension(data)) {
    source.is_video = true;
    key.add_file(source.path);
  } else {
    if (!fs::is_directory(source.path) || holds_poses(source.path)) return std::nullopt;
    find_photos(source);
    if (source.photos.empty()) {
      const std::vector<fs::path> entries = list_folder(data);
      const auto video = std::ranges::find_if(entries, has_video_extension);
      if (video == entries.end()) return std::nullopt;
      throw FileError(data,
                      "holds no poses and no photos; to use a video, give the file, such as " +
                          video->string());
    }
    for (const std::string& name : source.photos) {
      key.add(name);
      key.add_file(source.photo_folder / name);
    }
  }
  source.key = key.text();
  return source;
}

}  // namespace splat::capture
