#include "io/datasets/dataset_io.h"

#include <fmt/core.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <map>
#include <utility>

#include "io/datasets/blender.h"
#include "io/datasets/colmap.h"
#include "io/datasets/downscale.h"
#include "io/datasets/file_finder.h"
#include "io/datasets/remap.h"
#include "io/text_reader.h"
#include "splat/error.h"

namespace splat {
namespace {

namespace fs = std::filesystem;

constexpr size_t kHoldOutInterval = 8;

// A shot on its way to becoming a view.
struct Entry {
  Shot shot;
  fs::path file;
  std::optional<Lens> pinhole;
  View view;
};

Capture read_capture(const fs::path& folder) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) {
    throw FileError(folder, error ? error.message() : "is a file; give the dataset's folder");
  }
  if (std::optional<Capture> capture = read_blender(folder)) return std::move(*capture);
  if (std::optional<Capture> capture = read_colmap(folder)) return std::move(*capture);
  throw FileError(folder,
                  "is not a dataset: it holds neither transforms_train.json nor a COLMAP model in "
                  "sparse/0 or sparse");
}

// Drops the entries that `is_lost`, with a warning. Losing all the training views is an error.
template <class Predicate>
void skip_entries(std::vector<Entry>& entries, Capture& capture, std::string_view reason,
                  Predicate is_lost) {
  const auto first = std::ranges::find_if(entries, is_lost);
  if (first == entries.end()) return;
  const std::string message =
      fmt::format("{} of {} photos {}, such as {}", std::ranges::count_if(entries, is_lost),
                  entries.size(), reason, excerpt(first->shot.name));
  std::erase_if(entries, is_lost);
  if (std::ranges::none_of(entries, [](const Entry& e) { return e.shot.split == Split::kTrain; })) {
    throw FileError(capture.photo_folder, message);
  }
  capture.warnings.push_back(message + "; they were skipped");
}

// A relative path that stays inside any folder it is joined to.
std::string view_name(const fs::path& recorded) {
  fs::path name;
  for (const fs::path& part : recorded.lexically_normal().relative_path()) {
    if (part != "..") name /= part;
  }
  return name.string();
}

std::vector<Entry> find_photos(Capture& capture) {
  FileFinder finder;
  std::vector<Entry> entries;
  for (Shot& shot : capture.shots) {
    std::ranges::replace(shot.name, '\\', '/');
    entries.push_back({.shot = shot,
                       .file = finder.find_photo(capture.photo_folder, shot.name).value_or(""),
                       .view = {.name = view_name(shot.name)}});
  }
  skip_entries(entries, capture, "are missing", [](const Entry& e) { return e.file.empty(); });
  return entries;
}

Lens fit_to_photo(const Lens& lens, const fs::path& file) {
  const ImageSize size = read_photo_size(file);
  if (lens.size == ImageSize{}) {
    return {size,
            lens.fx * size.width,
            lens.fy * size.width,
            size.width / 2.0,
            size.height / 2.0,
            lens.distortion};
  }
  if (const std::optional<Lens> fitted = resized(lens, size)) return *fitted;
  throw FileError(file, fmt::format("is {}x{}, but its camera is {}x{}; was it cropped or turned "
                                    "after posing?",
                                    size.width, size.height, lens.size.width, lens.size.height));
}

void make_camera(Entry& entry, int factor) {
  entry.shot.lens = fit_to_photo(entry.shot.lens, entry.file);
  entry.pinhole = undistorted(entry.shot.lens);
  if (!entry.pinhole) return;
  const Lens& pinhole = *entry.pinhole;
  entry.view.camera =
      downscale(Camera{pinhole.size.width, pinhole.size.height, pinhole.fx, pinhole.fy, pinhole.cx,
                       pinhole.cy, entry.shot.rotation, entry.shot.translation},
                factor);
}

void hold_out(std::vector<Entry>& entries) {
  if (std::ranges::any_of(entries, [](const Entry& e) { return e.shot.split != Split::kTrain; })) {
    return;
  }
  if (entries.size() < 2) throw UsageError("holding photos out needs at least two of them");
  for (size_t i = 0; i < entries.size(); i += kHoldOutInterval) {
    entries[i].shot.split = Split::kTest;
  }
}

// The member of a Dataset or of Splits that stands for `split`.
template <class BySplit>
auto& select(BySplit& choices, Split split) {
  if (split == Split::kTrain) return choices.train;
  return split == Split::kVal ? choices.val : choices.test;
}

void decode_through(const Lens& lens, const std::vector<Entry*>& entries, int factor) {
  std::optional<Remap> remap;
  if (const auto& pinhole = entries.front()->pinhole; pinhole && lens.distorts()) {
    remap.emplace(lens, *pinhole);
  }
  tbb::parallel_for_each(entries, [&](Entry* entry) {
    Photo photo = read_photo(entry->file);
    if (ImageSize{photo.width, photo.height} != lens.size) {
      throw FileError(entry->file, "changed while it was being read");
    }
    if (remap) photo = remap->apply(photo);
    if (factor > 1) photo = downscale(photo, factor);
    entry->view.photo = std::make_shared<const Photo>(std::move(photo));
  });
}

void decode_photos(std::vector<Entry>& entries, const DatasetOptions& options) {
  std::map<Lens, std::vector<Entry*>> by_lens;
  for (Entry& entry : entries) {
    if (select(options.decode, entry.shot.split)) by_lens[entry.shot.lens].push_back(&entry);
  }
  tbb::parallel_for_each(by_lens, [&](const auto& group) {
    decode_through(group.first, group.second, options.downscale);
  });
}

}  // namespace

Dataset read_dataset(const fs::path& path, const DatasetOptions& options) {
  Capture capture = read_capture(path);
  std::vector<Entry> entries = find_photos(capture);
  tbb::parallel_for_each(entries, [&](Entry& entry) { make_camera(entry, options.downscale); });
  skip_entries(entries, capture, "have an impossible focal length or distortion",
               [](const Entry& entry) { return !entry.pinhole; });
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return entry.view.name; });
  if (options.hold_out) hold_out(entries);
  decode_photos(entries, options);

  Dataset dataset{.points = std::move(capture.points), .warnings = std::move(capture.warnings)};
  for (Entry& entry : entries) select(dataset, entry.shot.split).push_back(std::move(entry.view));
  return dataset;
}

}  // namespace splat
