#include "data/sample/sample.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>
#include <vector>

#include "base/files.h"
#include "base/parallel.h"
#include "data/sample/sample_scene.h"
#include "formats/images/image_io.h"
#include "splat/error.h"

namespace splat {
namespace {

constexpr double kFieldOfView = 0.66;  // In radians.
constexpr double kDistance = 4;
constexpr Vec3d kTarget{0, 0, -0.15};

// Views spiral over a band of the dome by the golden angle, which spreads any number evenly.
struct Spiral {
  const char* split;
  int views;
  double first_azimuth;
  double lowest, highest;  // Sines of the elevation.
};

Camera camera_on(const Spiral& spiral, int index, int size) {
  const double azimuth =
      spiral.first_azimuth + index * 2 * std::numbers::pi / (1 + std::numbers::phi);
  const double up = std::lerp(spiral.lowest, spiral.highest, (index + 0.5) / spiral.views);
  const double out = std::sqrt(1 - up * up);
  const Vec3d forward{-out * std::cos(azimuth), -out * std::sin(azimuth), -up};
  const Vec3d right = normalized(cross(forward, {0, 0, 1}));
  const Mat3<double> rotation{right, cross(forward, right), forward};
  const double focal = 0.5 * size / std::tan(kFieldOfView / 2);
  return {size,       size,       focal,    focal,
          size / 2.0, size / 2.0, rotation, rotation * (kDistance * forward - kTarget)};
}

// Blender's matrix is world from camera, for a camera with +Y up that looks along -Z.
std::string frame_json(const std::string& name, const Camera& camera) {
  const auto row = [&](double Vec3d::* axis) {
    const Mat3<double>& m = camera.rotation;
    return fmt::format("[{}, {}, {}, {}]", m.x.*axis, -(m.y.*axis), -(m.z.*axis),
                       camera.position().*axis);
  };
  return fmt::format(
      R"(    {{"file_path": "./{}", "transform_matrix": [{}, {}, {}, [0, 0, 0, 1]]}})", name,
      row(&Vec3d::x), row(&Vec3d::y), row(&Vec3d::z));
}

void write_split(const fs::path& folder, const Spiral& spiral, int size) {
  make_folder(folder / spiral.split);
  std::vector<std::string> frames(spiral.views);
  parallel_each(spiral.views, [&](int i) {
    const std::string name = fmt::format("{}/r_{}", spiral.split, i);
    const Camera camera = camera_on(spiral, i, size);
    write_photo(folder / (name + ".png"), trace_sample_scene(camera));
    frames[i] = frame_json(name, camera);
  });
  write_file(folder / fmt::format("transforms_{}.json", spiral.split),
             fmt::format("{{\n  \"camera_angle_x\": {},\n  \"frames\": [\n{}\n  ]\n}}\n",
                         kFieldOfView, fmt::join(frames, ",\n")));
}

}  // namespace

void write_sample(const fs::path& folder, const SampleOptions& options) {
  make_folder(folder);
  if (!fs::is_empty(folder)) throw FileError(folder, "is not empty; choose a new folder");
  // transforms_train.json makes the folder a dataset, so it comes last.
  write_split(folder, {"val", options.val_views, -1.2, 0.45, 0.85}, options.size);
  write_split(folder, {"train", options.train_views, 0, 0.15, 0.97}, options.size);
}

}  // namespace splat
