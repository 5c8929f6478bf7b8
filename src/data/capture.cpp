#include "data/capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "base/mapped_file.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "data/file_finder.h"
#include "data/limits.h"
#include "data/masks.h"
#include "data/readers/colmap_model.h"
#include "data/readers/readers.h"
#include "formats/models/ply_table.h"
#include "math/median.h"

namespace splat {
namespace {

// Cameras this many units and this many times their own spread from the origin are moved to it.
constexpr double kFar = 1000;
// Past this, squared distances between points come near to overflowing single precision.
constexpr double kFarthestPoint = 1e15;

Vec3d choose_origin(const std::vector<Shot>& shots) {
  const std::vector<Vec3d> places = mapped(shots, &Shot::position);
  const Vec3d centre = median_point(places);
  const double spread = median_of(places, [&](Vec3d place) { return length(place - centre); });
  if (length(centre) <= kFar * std::max(1.0, spread)) return {};
  return {std::round(centre.x), std::round(centre.y), std::round(centre.z)};
}

std::vector<Point> read_cloud(const fs::path& path, Vec3d origin) {
  check_file_size(path, kMaxTableBytes);
  const MappedFile file(path);
  const PlyFile ply(path, file.bytes());
  const PlyTable& table = ply.table("vertex");
  const std::vector<size_t> xyz = ply.columns(table, {"x", "y", "z"});
  const std::vector<size_t> rgb = table.find_column("red")
                                      ? ply.columns(table, {"red", "green", "blue"})
                                      : std::vector<size_t>{};
  std::vector<Point> points(table.rows(), {.colour = {0.5F, 0.5F, 0.5F}});
  std::vector<double> row(table.columns());
  float brightest = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    table.read_row(i, row.data());
    points[i].position = (Vec3d{row[xyz[0]], row[xyz[1]], row[xyz[2]]} - origin).as<float>();
    if (rgb.empty()) continue;
    const auto channel = [&](int c) { return std::fmin(std::fmax(row[rgb[c]], 0.0), 65535.0); };
    points[i].colour = Vec3d{channel(0), channel(1), channel(2)}.as<float>();
    brightest = std::max(brightest, largest(points[i].colour));
  }
  // Colours come as fractions, bytes or 16-bit numbers, whatever type holds them.
  if (brightest > 1) {
    const float white = brightest > 255 ? 65535 : 255;
    for (Point& point : points) point.colour = (1 / white) * point.colour;
  }
  return points;
}

void doubt_viewpoints(Capture& capture) {
  const Vec3d first = capture.shots.front().position();
  if (std::ranges::all_of(capture.shots, [&](const Shot& shot) {
        return length(shot.position() - first) <= 1e-6 * length(first);
      })) {
    capture.warnings.emplace_back(
        "every photo was taken from one place, so depth cannot be recovered; a scene needs photos "
        "from several places");
  }
}

void doubt_lenses(Capture& capture) {
  // A field of view under 6° or over 170°.
  const auto is_wild = [](const Shot& shot) {
    const Lens& lens = shot.lens;
    const double side = std::max(lens.size.width, lens.size.height);
    return std::max(lens.fx, lens.fy) > 10 * side || std::min(lens.fx, lens.fy) < 0.04 * side;
  };
  const auto first = std::ranges::find_if(capture.shots, is_wild);
  if (first == capture.shots.end()) return;
  capture.warnings.push_back(fmt::format(
      "{} of {} photos have a camera whose solve may have failed, such as {}, with a focal length "
      "of {:.0f} pixels for {}x{}; they are used",
      std::ranges::count_if(capture.shots, is_wild), capture.shots.size(), excerpt(first->name),
      first->lens.fx, first->lens.size.width, first->lens.size.height));
}

void doubt_coverage(Capture& capture) {
  // Blender datasets keep depth and normal maps among their photos.
  if (!capture.is_colmap) return;
  std::set<fs::path> folders;
  std::set<fs::path> used_files;
  for (const Shot& shot : capture.shots) {
    if (!shot.file.empty()) folders.insert(shot.file.parent_path());
    used_files.insert(shot.file);
  }
  const size_t used = capture.shots.size();
  size_t present = used;
  for (const fs::path& folder : folders) {
    for (const fs::path& path : list_folder(folder)) {
      if (has_photo_extension(path) && !is_named_as_mask(path) && !used_files.contains(path) &&
          !is_render(path))
        ++present;
    }
  }
  if (4 * present >= 5 * used + 4) {
    capture.warnings.push_back(
        fmt::format("{} of the {} photos in {} are not used: the model has no usable pose for them",
                    present - used, present, capture.photo_folder.string()));
  }
}

}  // namespace

std::vector<Point> recentre_and_read_points(Capture& capture) {
  const Vec3d origin = capture.origin = choose_origin(capture.shots);
  if (origin != Vec3d{}) {
    for (Shot& shot : capture.shots) {
      // From the position, as a rotation typed with few digits would not cancel a far origin.
      const auto& [x, y, z] = shot.rotation;
      const Vec3d t = shot.translation;
      const Vec3d position =
          (-1 / dot(x, cross(y, z))) * (t.x * cross(y, z) + t.y * cross(z, x) + t.z * cross(x, y));
      shot.translation = shot.rotation * (origin - position);
    }
    capture.warnings.push_back(fmt::format(
        "the scene is too far from the origin for single precision, so positions are measured "
        "from ({:.0f}, {:.0f}, {:.0f}), which model files record",
        origin.x, origin.y, origin.z));
  }
  const fs::path& path = capture.points_file;
  if (path.empty()) return {};
  const std::string extension = lower_extension(path);
  std::vector<Point> points = extension == ".ply"    ? read_cloud(path, origin)
                              : extension == ".json" ? read_opensfm_points(path, origin)
                                                     : colmap::read_points_from(path, origin);
  if (points.empty()) capture.warnings.push_back(path.string() + " holds no points to start from");
  const auto is_usable = [](const Point& point) { return length(point.position) < kFarthestPoint; };
  const auto first = std::ranges::find_if_not(points, is_usable);
  if (first == points.end()) return points;
  const ptrdiff_t place = first - points.begin() + 1;
  const size_t dropped = std::erase_if(points, std::not_fn(is_usable));
  capture.warnings.push_back(
      fmt::format("{}: points skipped as not finite or out of range: {}, starting with number {} "
                  "in the file",
                  path.string(), dropped, place));
  return points;
}

void add_doubts(Capture& capture) {
  doubt_viewpoints(capture);
  doubt_lenses(capture);
  doubt_coverage(capture);
}

}  // namespace splat
