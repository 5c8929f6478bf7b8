#include "data/find_capture.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "base/errors.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "data/readers/readers.h"

namespace splat {
namespace {

bool is_colmap_file(const fs::path& path) {
  const std::string stem = lower_case(path.stem().string());
  return (lower_extension(path) == ".bin" || lower_extension(path) == ".txt") &&
         (stem == "cameras" || stem == "images" || stem == "points3d");
}

struct PoseFormat {
  std::string_view extension;
  bool (*is_start)(std::string_view);
  Capture (*read)(FileFinder&, const fs::path&);
};

// A file that starts as none of them is read as the first of its extension, for that one's error.
constexpr std::array<PoseFormat, 5> kPoseFormats{{
    {".json", starts_as_transforms, read_transforms},
    {".json", starts_as_opensfm, read_opensfm},
    {".xml", starts_as_metashape, read_metashape},
    {".csv", starts_as_realityscan, read_realityscan},
    {".tsv", starts_as_realityscan, read_realityscan},
}};

const PoseFormat* format_by_name(const fs::path& path) {
  return find_by(kPoseFormats, lower_extension(path), &PoseFormat::extension);
}

// Photos come with logs and sidecars of the same extensions, of any size and number.
const PoseFormat* format_by_start(const fs::path& path) {
  constexpr size_t kStartBytes = size_t{64} << 10;
  std::error_code error;
  if (format_by_name(path) == nullptr || !fs::is_regular_file(path, error)) return nullptr;
  std::string start(std::min<uintmax_t>(fs::file_size(path, error), kStartBytes), 0);
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  // Without these and the byte-order mark, UTF-16 is recognised too.
  std::erase(start, '\0');
  start.erase(0, start.find_first_not_of("\xef\xbb\xbf\xfe\xff"));
  for (const PoseFormat& format : kPoseFormats) {
    if (format.extension == lower_extension(path) && format.is_start(start)) return &format;
  }
  return nullptr;
}

// The files of poses that are known by their content: a folder's own, or else those where
// OpenDroneMap or people put them.
std::vector<fs::path> pose_files_in(const fs::path& folder) {
  const std::vector<fs::path> entries = list_folder(folder);
  std::vector<fs::path> files;
  const auto add = [&](const std::vector<fs::path>& paths) {
    // OpenSfM leaves copies with a mesh or in other coordinates.
    const auto usual = std::ranges::find(paths, "reconstruction.json", lower_name);
    const bool has_usual = usual != paths.end() && format_by_start(*usual) != nullptr;
    for (const fs::path& path : paths) {
      const std::string name = lower_name(path);
      const bool is_copy = has_usual && path != *usual && name.starts_with("reconstruction.") &&
                           name.ends_with(".json");
      if (!is_copy && !name.starts_with('.') && format_by_start(path) != nullptr)
        files.push_back(path);
    }
  };
  add(entries);
  for (const char* name : {"opensfm", "images"}) {
    const auto inner = std::ranges::find(entries, name, lower_name);
    if (files.empty() && inner != entries.end()) add(list_folder(*inner));
  }
  return files;
}

bool holds_named_poses(const fs::path& folder) {
  return std::ranges::any_of(list_folder(folder), [](const fs::path& path) {
    const std::string name = lower_name(path);
    if (name == "sparse" || name == "colmap" || name == "distorted" ||
        parse_number<unsigned>(name)) {
      return holds_named_poses(path);
    }
    constexpr std::array kFiles{"transforms.json", "transforms_train.json",
                                "cameras.bin",     "cameras.txt",
                                "images.bin",      "images.txt"};
    return std::ranges::count(kFiles, name) > 0;
  });
}

Capture read_pose_file(FileFinder& finder, const fs::path& path) {
  const PoseFormat* format = format_by_start(path);
  return (format != nullptr ? format : format_by_name(path))->read(finder, path);
}

// Nothing outside `fence`, if that is given, is read.
Capture read_folder(const fs::path& folder, const fs::path& fence) {
  FileFinder finder(fence);
  if (auto json = finder.find(folder, "transforms_train.json"))
    return read_transforms(finder, *json);
  if (auto capture = read_colmap(finder, folder, "sparse", fence)) return std::move(*capture);
  if (auto json = finder.find(folder, "transforms.json")) return read_transforms(finder, *json);
  for (const char* place : {"colmap/sparse", "", "distorted/sparse"}) {
    if (auto capture = read_colmap(finder, folder, place, fence)) return std::move(*capture);
  }
  const std::vector<fs::path> files = pose_files_in(folder);
  if (files.size() == 1) return read_pose_file(finder, files[0]);
  if (files.size() > 1) {
    throw file_error(folder, "holds {} files of poses, such as {} and {}; give the one to use",
                     files.size(), files[0].lexically_relative(folder).string(),
                     files[1].lexically_relative(folder).string());
  }
  const std::string hint =
      fence.empty() ? "" : "; if it holds bare photos or a video, unpack it first";
  throw FileError(folder,
                  "is not a dataset: it holds no transforms.json, no COLMAP model (in itself, "
                  "sparse or colmap/sparse), and no poses from RealityScan, Metashape or OpenSfM" +
                      hint);
}

}  // namespace

Capture read_capture(const fs::path& given, const fs::path& fence) {
  std::error_code error;
  const bool is_folder = fs::is_directory(given, error);
  if (error) throw FileError(given, error.message());
  // A model's photos are found through its parents, so these need names.
  fs::path path = fs::absolute(given);
  while (path.filename() == "." || (!path.has_filename() && path.has_relative_path())) {
    path = path.parent_path();
  }
  if (path.filename() == "..") path = fs::canonical(path);
  if (is_folder) return read_folder(path, fence);
  FileFinder finder(fence);
  if (format_by_name(path) != nullptr) return read_pose_file(finder, path);
  if (is_colmap_file(path)) {
    if (auto capture = read_colmap(finder, path.parent_path(), "", fence))
      return std::move(*capture);
  }
  throw FileError(given,
                  "is not a dataset; give a folder, a .zip, or a .json, .csv or .xml of poses");
}

bool holds_poses(const fs::path& folder) {
  return holds_named_poses(folder) || !pose_files_in(folder).empty();
}

bool is_pose_file(const fs::path& path) {
  // These are the hearts of a SOG model and of a streamed one.
  if (lower_name(path) == "meta.json" || lower_name(path) == "lod-meta.json") return false;
  return format_by_name(path) != nullptr || is_colmap_file(path);
}

}  // namespace splat
