#include "io/datasets/colmap.h"

#include <fmt/core.h>

#include <cmath>

#include "io/datasets/colmap_model.h"
#include "io/datasets/file_finder.h"
#include "io/text_reader.h"
#include "splat/error.h"

namespace splat {
namespace {

namespace fs = std::filesystem;

struct ModelFiles {
  fs::path cameras, images, points;
};

std::optional<ModelFiles> find_model(FileFinder& finder, const fs::path& folder) {
  for (const fs::path place : {"sparse/0", "sparse"}) {
    for (const std::string extension : {".bin", ".txt"}) {
      const auto find = [&](const char* stem) {
        return finder.find(folder, place / (stem + extension));
      };
      // Reading the expected path of a missing file gives the error.
      const auto expect = [&](const char* stem) {
        return find(stem).value_or(folder / place / (stem + extension));
      };
      if (find("cameras") || find("images")) {
        return ModelFiles{expect("cameras"), expect("images"), expect("points3D")};
      }
    }
  }
  return std::nullopt;
}

void add_shots(Capture& capture, const ModelFiles& files) {
  const colmap::Lenses lenses = colmap::read_cameras(files.cameras);
  for (const colmap::PosedImage& image : colmap::read_images(files.images)) {
    const auto lens = lenses.find(image.camera);
    if (lens == lenses.end()) {
      throw FileError(files.images,
                      fmt::format("{} uses camera {}, which {} lacks", excerpt(image.name),
                                  image.camera, files.cameras.filename().string()));
    }
    if (!std::isnormal(inverse_length(image.rotation)) ||
        !std::isfinite(length(image.translation))) {
      capture.warnings.push_back(excerpt(image.name) + " was skipped: its pose is not valid");
      continue;
    }
    capture.shots.push_back({.name = image.name,
                             .lens = lens->second,
                             .rotation = rotation_matrix(image.rotation),
                             .translation = image.translation});
  }
  if (capture.shots.empty()) throw FileError(files.images, "holds no posed photos");
}

void add_points(Capture& capture, const fs::path& path) {
  if (!fs::exists(path)) {
    capture.warnings.push_back(path.string() + " is missing, so there are no points to start from");
    return;
  }
  capture.points = colmap::read_points(path);
  const size_t dropped = std::erase_if(
      capture.points, [](const Point& point) { return !std::isfinite(length(point.position)); });
  if (dropped > 0) {
    capture.warnings.push_back(
        fmt::format("{}: points skipped as not finite: {}", path.string(), dropped));
  }
}

}  // namespace

std::optional<Capture> read_colmap(const fs::path& folder) {
  FileFinder finder;
  const std::optional<ModelFiles> files = find_model(finder, folder);
  if (!files) return std::nullopt;

  const std::optional<fs::path> photos = finder.find(folder, "images");
  if (!photos) throw FileError(folder / "images", "the photo folder is missing");
  Capture capture{.photo_folder = *photos};
  if (finder.find(folder, "sparse/1")) {
    capture.warnings.push_back(fmt::format("COLMAP made several models; only {} is used",
                                           files->cameras.parent_path().string()));
  }
  add_shots(capture, *files);
  add_points(capture, files->points);
  return capture;
}

}  // namespace splat
