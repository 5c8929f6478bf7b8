// A point cloud, as CloudCompare, MeshLab and Open3D read it.
#include "base/files.h"
#include "formats/models/ply.h"
#include "model/packing.h"

namespace splat {

void write_points(ModelTarget& target, const Splats& splats) {
  // Readers of clouds add no offset, so a survey's coordinates are written whole.
  const Vec3d origin = target.options.origin;
  const bool is_survey = origin != Vec3d{};
  std::string rows;
  size_t count = 0;
  const auto add = [&](const auto& value, size_t size) {
    rows.append(reinterpret_cast<const char*>(&value), size);
  };
  for (size_t i = 0; i < splats.size(); ++i) {
    const Vec3f mean = splats.means[i];
    if (target.options.sky.holds(mean)) continue;
    if (is_survey) {
      add(mean.as<double>() + origin, sizeof(Vec3d));
    } else {
      add(mean, sizeof(Vec3f));
    }
    add(to_rgba8(each_of(sh_of(splats, i)[0], colour_of)), 3);
    ++count;
  }
  FileWriter file(target.path);
  file.write(
      ply_header(Splats(), {.gps_origin = target.options.gps_origin},
                 ply_element("vertex", count, is_survey ? "double" : "float", {"x", "y", "z"}) +
                     "property uchar red\nproperty uchar green\nproperty uchar blue\n"));
  file.write(rows);
  file.commit();
}

}  // namespace splat
