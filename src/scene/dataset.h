#pragma once

#include <memory>
#include <string>
#include <vector>

#include "scene/camera.h"
#include "scene/image.h"

namespace splat {

// An undistorted photo of the camera's size. The photo is null until it has been decoded.
struct View {
  std::string name;
  Camera camera{};
  std::shared_ptr<const Photo> photo;
};

struct Point {
  Vec3f position;
  Vec3f colour;  // From 0 to 1.
};

// Cameras and points are in the dataset's own frame.
struct Dataset {
  std::vector<View> train;
  std::vector<View> val;
  std::vector<View> test;
  std::vector<Point> points;
  std::vector<std::string> warnings;
};

}  // namespace splat
