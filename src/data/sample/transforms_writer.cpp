#include "data/sample/transforms_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace splat::sample {

// Blender's matrix is world from camera, for a camera with +Y up that looks along -Z.
std::string matrix_json(const Camera& camera) {
  const auto row = [&](double Vec3d::* axis) {
    const Mat3<double>& m = camera.rotation;
    return fmt::format("[{}, {}, {}, {}]", m.x.*axis, -(m.y.*axis), -(m.z.*axis),
                       camera.position().*axis);
  };
  return fmt::format("[{}, {}, {}, [0, 0, 0, 1]]", row(&Vec3d::x), row(&Vec3d::y), row(&Vec3d::z));
}

std::string frame_json(const std::string& path, const Camera& camera, const std::string& more) {
  return fmt::format(R"(    {{"file_path": "./{}", "transform_matrix": {}{}}})", path,
                     matrix_json(camera), more);
}

std::string transforms_json(double field_of_view, std::span<const std::string> frames,
                            const std::string& more) {
  return fmt::format("{{\n  \"camera_angle_x\": {}{},\n  \"frames\": [\n{}\n  ]\n}}\n",
                     field_of_view, more, fmt::join(frames, ",\n"));
}

}  // namespace splat::sample
