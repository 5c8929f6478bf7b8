// What a dataset's files say, before any photo is opened. Each format's reader gives a Capture, and
// read_dataset() does the rest in the same way for all of them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/datasets/lens.h"
#include "scene/dataset.h"

namespace splat {

enum class Split : char { kTrain, kVal, kTest };

// One posed photo.
struct Shot {
  std::string name;  // The photo's path from `photo_folder`, as the dataset spells it.
  Split split = Split::kTrain;
  // With a size of zero, fx and fy are in widths of the photo, and its centre is the principal
  // point.
  Lens lens;
  Mat3<double> rotation{};  // With `translation`: camera from world.
  Vec3d translation{};
};

struct Capture {
  std::filesystem::path photo_folder;
  std::vector<Shot> shots;
  std::vector<Point> points;
  std::vector<std::string> warnings;
};

}  // namespace splat
