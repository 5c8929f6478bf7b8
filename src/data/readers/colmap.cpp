#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/errors.h"
#include "base/text_reader.h"
#include "data/masks.h"
#include "data/readers/colmap_model.h"
#include "data/readers/readers.h"
#include "data/recorded_paths.h"

namespace splat {
namespace {

bool is_numbered(const fs::path& folder) {
  return parse_number<unsigned>(lower_name(folder)).has_value();
}

void add_shots(Capture& capture, const fs::path& cameras, const fs::path& images) {
  const colmap::Lenses lenses = colmap::read_cameras(cameras);
  for (const colmap::PosedImage& image : colmap::read_images(images)) {
    const auto lens = lenses.find(image.camera);
    if (lens == lenses.end()) {
      throw file_error(images, "{} uses camera {}, which {} lacks", excerpt(image.name),
                       image.camera, cameras.filename().string());
    }
    if (!std::isnormal(inverse_length(image.rotation)) ||
        !std::isfinite(length(image.translation))) {
      capture.warnings.push_back(excerpt(image.name) + " was skipped: its pose is not valid");
      continue;
    }
    capture.shots.push_back({.name = with_slashes(image.name),
                             .lens = lens->second,
                             .rotation = rotation_matrix(image.rotation),
                             .translation = image.translation});
  }
}

// Only a short table can be empty, so a long one is not read.
bool lists_points(const fs::path& path) {
  constexpr size_t kRoomForComments = 1024;
  if (fs::file_size(path) > kRoomForComments) return true;
  return !colmap::read_points(path).empty();
}

void find_points(FileFinder& finder, Capture& capture, const std::string& extension) {
  const std::optional<fs::path> table = finder.find(capture.source, "points3D" + extension);
  const std::optional<fs::path> cloud = finder.find(capture.source, "points3D.ply");
  std::vector<fs::path> clouds = cloud ? std::vector{*cloud} : list_folder(capture.source);
  std::erase_if(clouds, [](const fs::path& path) { return !lower_name(path).ends_with(".ply"); });
  if (table && (clouds.empty() || lists_points(*table))) {
    capture.points_file = *table;
  } else if (clouds.size() == 1) {
    capture.points_file = clouds.front();
    if (!cloud) capture.warnings.push_back("the model has no points; using " + clouds[0].string());
  } else if (!clouds.empty()) {
    capture.warnings.push_back(capture.source.string() +
                               " holds several PLY files; name one points3D.ply to start from it");
  } else {
    capture.warnings.push_back((capture.source / ("points3D" + extension)).string() +
                               " is missing, so there are no points to start from");
  }
}

std::optional<Capture> read_model(FileFinder& finder, const fs::path& folder) {
  for (const std::string extension : {".bin", ".txt"}) {
    const std::optional<fs::path> cameras = finder.find(folder, "cameras" + extension);
    const std::optional<fs::path> images = finder.find(folder, "images" + extension);
    if (!cameras && !images) continue;
    Capture capture{.source = folder, .is_colmap = true};
    // Reading the expected path of a missing file gives the error.
    add_shots(capture, cameras.value_or(folder / ("cameras" + extension)),
              images.value_or(folder / ("images" + extension)));
    find_points(finder, capture, extension);
    return capture;
  }
  return std::nullopt;
}

// The folder that a model belongs to, and the places in it where its photos may be, best first.
struct Project {
  fs::path root;
  std::vector<const char*> places;
};

Project project_of(const fs::path& model, const fs::path& top) {
  Project project{model, {"images", "images_2", "images_4", "images_8"}};
  fs::path& root = project.root;
  const auto climb = [&](bool wanted) {
    if (!wanted || root == top) return false;
    root = root.parent_path();
    return true;
  };
  climb(is_numbered(root));
  climb(lower_name(root) == "sparse");
  // The original trainer's converter poses input/ into distorted/, and undistorts it into images/.
  if (climb(lower_name(root) == "distorted" && !fs::exists(root / "images")))
    return {root, {"input"}};
  climb(lower_name(root) == "colmap" && !fs::exists(root / "images"));
  if (!fs::exists(root / "distorted")) project.places.push_back("input");
  project.places.push_back(".");
  return project;
}

void find_photos(FileFinder& finder, Capture& capture, const Project& project) {
  const auto& [root, places] = project;
  capture.photo_folder = root / places.front();
  for (const std::string_view place : places) {
    const std::optional<fs::path> folder = place == "." ? root : finder.find(root, place);
    if (folder && find_photos_in(finder, capture, *folder)) return;
  }
  find_photos_in(finder, capture, capture.source);
}

// The most photos wins. Between a distorted and an undistorted copy, the photos' size decides.
std::tuple<ptrdiff_t, size_t, bool> merit(const Capture& capture) {
  const auto is_found = [](const Shot& shot) { return !shot.file.empty(); };
  const auto shot = std::ranges::find_if(capture.shots, is_found);
  return {std::ranges::count_if(capture.shots, is_found), capture.shots.size(),
          shot != capture.shots.end() && read_photo_size(shot->file) == shot->lens.size};
}

}  // namespace

std::optional<Capture> read_colmap(FileFinder& finder, const fs::path& folder,
                                   const fs::path& place, const fs::path& top) {
  const std::optional<fs::path> base = finder.find(folder, place);
  if (!base) return std::nullopt;
  std::vector<fs::path> candidates = list_folder(*base);
  std::erase_if(candidates, [](const fs::path& path) { return !is_numbered(path); });
  candidates.push_back(*base);

  std::vector<Capture> models;
  for (const fs::path& candidate : candidates) {
    if (std::optional<Capture> model = read_model(finder, candidate)) {
      find_photos(finder, *model, project_of(candidate, top));
      models.push_back(std::move(*model));
    }
  }
  if (models.empty()) return std::nullopt;
  Capture& best = *std::ranges::max_element(models, {}, merit);
  if (best.shots.empty()) throw FileError(best.source, "the model holds no posed photos");
  for (const Capture& other : models) {
    if (&other == &best) continue;
    best.warnings.push_back(fmt::format(
        "using the model {} ({} photos); to use {} ({} photos), give that folder",
        best.source.string(), best.shots.size(), other.source.string(), other.shots.size()));
  }
  const fs::path root = project_of(best.source, top).root;
  // Beside a distorted copy, a photo of the right name may be the other model's.
  const fs::path searched = fs::exists(root / "distorted") ? best.photo_folder : root;
  find_lost_photos(finder, best, searched, /*everywhere=*/false);
  find_masks(finder, best, root);
  return std::move(best);
}

}  // namespace splat
