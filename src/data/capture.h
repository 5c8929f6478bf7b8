// What a dataset's files say, before any photo is opened. Each format's reader gives a Capture, and
// read_dataset() does the rest in the same way for all of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/fs.h"
#include "camera/fix.h"
#include "data/dataset.h"
#include "data/lens.h"

namespace splat {

enum class Split : char { kTrain, kVal, kTest };

// One posed photo.
struct Shot {
  std::string name;  // The photo's path from `photo_folder`, as the dataset spells it.
  fs::path file;     // Empty if the photo is missing.
  fs::path mask;     // Empty if it has none.
  Split split = Split::kTrain;
  Lens lens;
  Mat3<double> rotation{};  // With `translation`: camera from world.
  Vec3d translation{};
  PhotoId id{};
  bool is_stray = false;
  bool is_mask_suffixed = false;         // Found by a name such as a_mask.png.
  std::optional<double> log_exposure{};  // See log_exposure_in().
  std::optional<Fix> fix{};

  [[nodiscard]] Vec3d position() const { return -1.0 * (translation * rotation); }
};

struct Capture {
  fs::path source;  // The model's folder, or the JSON file.
  bool is_colmap = false;
  fs::path photo_folder;
  fs::path points_file;  // COLMAP's, a PLY, or empty.
  Vec3d origin{};        // What recentring took off every position.
  std::vector<Shot> shots;
  std::vector<std::string> warnings;
};

// Moves cameras that are too far from the origin for single precision, and reads
// the points into the same frame.
std::vector<Point> recentre_and_read_points(Capture& capture);

// Warns of what can be trained on but will disappoint.
void add_doubts(Capture& capture);

}  // namespace splat
