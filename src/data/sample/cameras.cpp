#include "data/sample/cameras.h"

#include <cmath>
#include <numbers>

#include "data/sample/outdoor_scene.h"

namespace splat::sample {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;
constexpr double kEyeHeight = 1.6;
constexpr Vec3d kMiddleOfHouse{0, 0, 2.4};

Camera outdoor_camera(Vec3d eye, Vec3d target, int width) {
  Camera camera = level_camera(normalized(target - eye), width, 3 * width / 4, kOutdoorFieldOfView);
  camera.translation = -1.0 * (camera.rotation * eye);
  return camera;
}

// The walk starts before the door.
Vec3d over_path(double turn, double scale, double height) {
  return {scale * kPath.x * std::sin(kFullTurn * turn),
          -scale * kPath.y * std::cos(kFullTurn * turn), height};
}

}  // namespace

Camera level_camera(Vec3d forward, int width, int height, double field_of_view) {
  const Vec3d right = normalized(cross(forward, {0, 0, 1}));
  const double focal = 0.5 * width / std::tan(field_of_view / 2);
  return {width,
          height,
          focal,
          focal,
          width / 2.0,
          height / 2.0,
          {right, cross(forward, right), forward},
          {}};
}

Camera camera_on(const Spiral& spiral, int index, int size) {
  constexpr double kDistance = 4;
  constexpr Vec3d kTarget{0, 0, -0.15};
  const double azimuth =
      spiral.first_azimuth + index * 2 * std::numbers::pi / (1 + std::numbers::phi);
  const double up = std::lerp(spiral.lowest, spiral.highest, (index + 0.5) / spiral.views);
  const double out = std::sqrt(1 - up * up);
  const Vec3d forward{-out * std::cos(azimuth), -out * std::sin(azimuth), -up};
  Camera camera = level_camera(forward, size, size, kToysFieldOfView);
  camera.translation = camera.rotation * (kDistance * forward - kTarget);
  return camera;
}

Camera walking_camera(double turn, int width) {
  const auto sway = [&](double times) { return std::sin(times * kFullTurn * turn); };
  const Vec3d eye = over_path(turn, 1 + 0.03 * sway(5), kEyeHeight + 0.08 * sway(17));
  const Vec3d target = kMiddleOfHouse + Vec3d{2.5 * sway(7), 2.5 * sway(9), 0.6 * sway(11)};
  return outdoor_camera(eye, target, width).moved({0, 0, 0.02 * sway(13)}, {});
}

Camera camera_above(double turn, int width) {
  return outdoor_camera(over_path(turn, 0.8, 14), kMiddleOfHouse, width);
}

Camera far_camera(double turn, int width) {
  return outdoor_camera(over_path(turn, 2, kEyeHeight), kMiddleOfHouse, width);
}

}  // namespace splat::sample
