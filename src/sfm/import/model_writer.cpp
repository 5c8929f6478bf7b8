#include "sfm/import/model_writer.h"

#include <set>
#include <utility>

#include "model/edit.h"

namespace splat::capture {
namespace {

template <class... Values>
void append_values(std::string& bytes, const Values&... values) {
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

struct ColmapCamera {
  enum Model : uint32_t {
    kSimplePinhole,
    kPinhole,
    kSimpleRadial,
    kRadial,
    kOpenCv,
    kOpenCvFisheye,
    kEquirectangular = 17
  };

  Model model;
  std::vector<double> parameters;
};

// The simplest model that is exact.
ColmapCamera colmap_camera(const Lens& lens) {
  using enum ColmapCamera::Model;
  const Distortion& d = lens.distortion;
  if (lens.projection == Projection::kEquirectangular) {
    return {kEquirectangular, {1.0 * lens.size.width, 1.0 * lens.size.height}};
  }
  if (lens.projection == Projection::kFisheye) {
    return {kOpenCvFisheye, {lens.fx, lens.fy, lens.cx, lens.cy, d.k1, d.k2, d.k3, d.k4}};
  }
  if (!lens.distorts()) {
    if (lens.fx == lens.fy) return {kSimplePinhole, {lens.fx, lens.cx, lens.cy}};
    return {kPinhole, {lens.fx, lens.fy, lens.cx, lens.cy}};
  }
  if (lens.fx != lens.fy || d.p1 != 0 || d.p2 != 0) {
    return {kOpenCv, {lens.fx, lens.fy, lens.cx, lens.cy, d.k1, d.k2, d.p1, d.p2}};
  }
  if (d.k2 == 0) return {kSimpleRadial, {lens.fx, lens.cx, lens.cy, d.k1}};
  return {kRadial, {lens.fx, lens.cx, lens.cy, d.k1, d.k2}};
}

}  // namespace

std::string encode_cameras(const sfm::Reconstruction& model) {
  std::set<uint32_t> used;
  for (const auto& picture : model.pictures) {
    if (picture) used.insert(picture->lens);
  }
  std::string bytes;
  append_values(bytes, uint64_t{used.size()});
  for (const uint32_t index : used) {
    const Lens& lens = model.lenses[index];
    const ColmapCamera camera = colmap_camera(lens);
    append_values(bytes, index + 1, camera.model, int64_t{lens.size.width},
                  int64_t{lens.size.height});
    for (const double parameter : camera.parameters) append_values(bytes, parameter);
  }
  return bytes;
}

// A picture's keypoints are its sightings, in the order of their points.
std::string encode_images(const sfm::Reconstruction& model, const std::vector<Picture>& pictures) {
  constexpr size_t kKeypointBytes = 24;
  constexpr size_t kPoseBytes = 256;  // With a name of any usual length.
  std::vector<std::string> keypoints(pictures.size());
  uint64_t number = 0;
  for (const sfm::ScenePoint& point : model.points) {
    ++number;
    for (const auto& [picture, pixel] : point.track) {
      append_values(keypoints[picture], double{pixel.x}, double{pixel.y}, number);
    }
  }
  std::string bytes;
  size_t size = 0;
  for (const std::string& some : keypoints) size += some.size() + kPoseBytes;
  bytes.reserve(size);
  append_values(bytes, uint64_t{model.pictures.size() - model.lost.size()});
  for (uint32_t i = 0; i < pictures.size(); ++i) {
    if (!model.pictures[i]) continue;
    const auto& [lens, rotation, shift] = *model.pictures[i];
    const Quat<double> turn = quaternion_of(rotation, 1);
    append_values(bytes, i + 1, turn.w, turn.x, turn.y, turn.z, shift, lens + 1);
    bytes += pictures[i].name;
    append_values(bytes, '\0', uint64_t{keypoints[i].size() / kKeypointBytes});
    bytes += std::exchange(keypoints[i], {});
  }
  return bytes;
}

std::string encode_points(const sfm::Reconstruction& model) {
  std::vector<uint32_t> keypoints(model.pictures.size());
  std::string bytes;
  append_values(bytes, uint64_t{model.points.size()});
  uint64_t number = 0;
  for (const auto& [position, colour, error, track] : model.points) {
    append_values(bytes, ++number, position, colour.r, colour.g, colour.b, double{error},
                  uint64_t{track.size()});
    for (const sfm::Sighting& sighting : track) {
      append_values(bytes, sighting.picture + 1, keypoints[sighting.picture]++);
    }
  }
  return bytes;
}

}  // namespace splat::capture
