#include "io/datasets/blender.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "io/datasets/file_finder.h"
#include "io/datasets/json_pose.h"
#include "io/text_reader.h"

namespace splat {
namespace {

// A frame's own value, else the file's.
struct Keys {
  JsonReader file;
  JsonReader frame;

  [[nodiscard]] std::optional<JsonReader> find(const std::string& key) const {
    const std::optional<JsonReader> own = frame.find(key);
    return own ? own : file.find(key);
  }
  [[nodiscard]] JsonReader member(const std::string& key) const {
    if (std::optional<JsonReader> value = find(key)) return std::move(*value);
    return file.member(key);
  }
  [[nodiscard]] double number_or(const std::string& key, double fallback) const {
    const std::optional<JsonReader> value = find(key);
    return value ? value->number() : fallback;
  }
};

// Ignoring these would give wrong cameras without a word.
void refuse_other_lenses(const Keys& keys) {
  for (const char* key : {"k3", "k4"}) {
    if (keys.number_or(key, 0) != 0) keys.member(key).fail("is not supported");
  }
  for (const char* key : {"distortion_params", "latlong", "equirectangular", "orthographic"}) {
    if (const auto value = keys.find(key)) value->fail("is not supported");
  }
  if (const auto value = keys.find("is_fisheye"); value && value->boolean()) {
    value->fail("is not supported");
  }
  if (const auto value = keys.find("camera_model")) {
    const std::string model = lower_case(value->text());
    if (model != "opencv" && !model.ends_with("pinhole") && !model.ends_with("radial")) {
      value->fail(excerpt(value->text()) + " is not supported");
    }
  }
}

// In lengths of the side that the field of view spans.
double focal_of_angle(const JsonReader& angle) {
  if (angle.positive_number() >= std::numbers::pi) angle.fail("must be in radians, below pi");
  return 0.5 / std::tan(angle.number() / 2);
}

Lens read_lens(const Keys& keys) {
  refuse_other_lenses(keys);
  Lens lens;
  lens.distortion = {keys.number_or("k1", 0), keys.number_or("k2", 0), keys.number_or("p1", 0),
                     keys.number_or("p2", 0)};
  if (!keys.find("fl_x") && !keys.find("fl_y") && !keys.find("cx") && !keys.find("cy")) {
    lens.fx = lens.fy = focal_of_angle(keys.member("camera_angle_x"));
    return lens;
  }
  lens.size = {keys.member("w").whole_number(1, kMaxImageSide),
               keys.member("h").whole_number(1, kMaxImageSide)};
  lens.fx = keys.find("fl_x") ? keys.member("fl_x").positive_number()
                              : lens.size.width * focal_of_angle(keys.member("camera_angle_x"));
  lens.fy = keys.find("fl_y") ? keys.member("fl_y").positive_number() : lens.fx;
  lens.cx = keys.number_or("cx", lens.size.width / 2.0);
  lens.cy = keys.number_or("cy", lens.size.height / 2.0);
  return lens;
}

Shot read_shot(const Keys& keys, Split split) {
  // The file's matrix is world from camera, for a camera with +Y up that looks along -Z.
  const auto [m, position] =
      read_rigid_transform(keys.frame.member("transform_matrix"), /*drop_scale=*/true);
  const Mat3<double> rotation{
      {m.x.x, m.y.x, m.z.x}, {-m.x.y, -m.y.y, -m.z.y}, {-m.x.z, -m.y.z, -m.z.z}};
  return {.name = keys.frame.member("file_path").text(),
          .split = split,
          .lens = read_lens(keys),
          .rotation = rotation,
          .translation = -1.0 * (rotation * position)};
}

}  // namespace

std::optional<Capture> read_blender(const std::filesystem::path& folder) {
  FileFinder finder;
  Capture capture{.photo_folder = folder};
  for (const auto& [name, split] : {std::pair{"transforms_train.json", Split::kTrain},
                                    std::pair{"transforms_val.json", Split::kVal},
                                    std::pair{"transforms_test.json", Split::kTest}}) {
    const std::optional<std::filesystem::path> path = finder.find(folder, name);
    if (!path && split == Split::kTrain) return std::nullopt;
    if (!path) continue;
    const JsonReader file(*path);
    for (const JsonReader& frame : file.member("frames").items()) {
      capture.shots.push_back(read_shot({file, frame}, split));
    }
    if (capture.shots.empty()) file.fail("lists no frames");
  }
  return capture;
}

}  // namespace splat
