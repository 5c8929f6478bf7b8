#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "base/files.h"
#include "base/mapped_file.h"
#include "base/text_reader.h"
#include "data/file_finder.h"
#include "data/limits.h"
#include "data/readers/exports.h"
#include "formats/models/ply_table.h"

namespace splat {
namespace {

bool holds_splats(const fs::path& ply) {
  const std::string start = read_file(ply, size_t{64} << 10);
  const std::string_view header = std::string_view(start).substr(0, start.find("end_header"));
  return std::ranges::any_of(std::array{" f_dc_0", " rot_0", " packed_position"},
                             [&](const char* name) { return header.find(name) != header.npos; });
}

// A cloud in another frame is out of view, or so far off that all cameras see it in one direction.
bool could_be_triangulated(Vec3d point, const std::vector<Shot>& shots) {
  constexpr double kLeastAngle = 0.01;  // In radians.
  std::optional<Vec3d> first;
  for (const Shot& shot : shots) {
    const Vec3d ray = shot.rotation * point + shot.translation;
    if (shot.file.empty() || !shot.lens.sees(ray)) continue;
    const Vec3d direction = normalized(ray * shot.rotation);
    if (!first) first = direction;
    if (length(direction - *first) > kLeastAngle) return true;
  }
  return false;
}

bool is_in_view(const fs::path& path, const std::vector<Shot>& shots) {
  check_file_size(path, kMaxTableBytes);
  const MappedFile file(path);
  const PlyFile ply(path, file.bytes());
  const PlyTable& table = ply.table("vertex");
  const std::vector<size_t> xyz = ply.columns(table, {"x", "y", "z"});
  const size_t samples = std::min<size_t>(table.rows(), 200);
  std::vector<double> row(table.columns());
  size_t seen = 0;
  for (size_t i = 0; i < samples; ++i) {
    table.read_row(i * table.rows() / samples, row.data());
    if (could_be_triangulated({row[xyz[0]], row[xyz[1]], row[xyz[2]]}, shots)) ++seen;
  }
  return 2 * seen > samples;
}

}  // namespace

void find_nearby_cloud(Capture& capture) {
  std::vector<fs::path> clouds = list_folder(capture.source.parent_path());
  std::erase_if(clouds, [](const fs::path& path) {
    return lower_extension(path) != ".ply" || !is_file(path);
  });
  // The smallest is the tie points, beside a dense cloud or a mesh.
  std::ranges::stable_sort(clouds, {}, [&](const fs::path& path) {
    return std::tuple{lower_name(path) != "points3d.ply", path.stem() != capture.source.stem(),
                      fs::file_size(path)};
  });
  for (const fs::path& cloud : clouds) {
    try {
      if (holds_splats(cloud)) continue;
      if (is_in_view(cloud, capture.shots)) {
        capture.points_file = cloud;
        return;
      }
      capture.warnings.push_back(cloud.string() +
                                 " is not used: the cameras do not see its points; export it in "
                                 "the coordinate system of the poses");
    } catch (const FileError& error) {
      capture.warnings.push_back(std::string(error.what()) + "; it is not used");
    }
  }
}

}  // namespace splat
