// What the stages of mapping work on.
#pragma once

#include <span>

#include "sfm/mapping/optic.h"

namespace splat::sfm {

// What the pictures say, whatever the model.
struct Evidence {
  std::span<const Features> features;
  std::vector<PairMatches> matches;
  // For each picture. Those of one sequence stand next to each other, in the order of capture.
  std::vector<uint32_t> sequence_of;
  bool is_mostly_still = false;  // Whether much of each picture never moved.
  bool is_one_place = false;     // Whether the camera only turned.

  [[nodiscard]] bool share_sequence(Pair pair) const {
    return sequence_of[pair.a] == sequence_of[pair.b];
  }
  [[nodiscard]] bool are_within(Pair pair, uint32_t steps) const {
    return pair.b - pair.a <= steps && share_sequence(pair);
  }
  [[nodiscard]] Vector2d pixel(uint32_t picture, uint16_t keypoint) const {
    const Keypoint& at = features[picture].keypoints[keypoint];
    return {at.x, at.y};
  }
};

struct Observation {
  uint32_t picture = 0;
  uint16_t keypoint = 0;
  bool is_used = false;  // Whether the picture has a pose, and the track's point agrees with it.
  float weight = 1;      // The inverse of the keypoint's uncertainty, in pixels.
  Eigen::Vector2f pixel;
};

// Keypoints that show one thing, at most one for each picture, in order of pictures.
struct Track {
  std::vector<Observation> observations;
  Vector3d point = Vector3d::Zero();
  uint32_t used = 0;   // Of the observations. 0 if it has no point, and never 1.
  float parallax = 0;  // About the widest angle between the rays of those.
};

struct Model {
  std::vector<Optic> optics;
  // For each picture.
  std::vector<uint32_t> optic_of;
  std::vector<std::optional<Pose>> poses;

  std::vector<Track> tracks;
  bool has_zoom = false;  // Then each picture has a lens of its own.

  [[nodiscard]] const Optic& optic(size_t picture) const { return optics[optic_of[picture]]; }
  [[nodiscard]] Vector3d ray(const Observation& seen) const {
    return optic(seen.picture).ray(seen.pixel.cast<double>());
  }
  // In pixels. Infinite if the point is behind the camera.
  [[nodiscard]] double error(const Vector3d& point, const Observation& seen) const {
    const auto miss =
        optic(seen.picture).miss(poses[seen.picture]->to_camera(point), seen.pixel.cast<double>());
    return miss ? miss->norm() : INFINITY;
  }
  [[nodiscard]] size_t registered() const {
    return std::ranges::count_if(poses, [](const auto& pose) { return pose.has_value(); });
  }
};

// An observation's place in Model::tracks.
struct Place {
  uint32_t track, observation;
};

// For each picture, all its observations.
inline std::vector<std::vector<Place>> places_in(const Model& model) {
  std::vector<std::vector<Place>> places(model.poses.size());
  for (uint32_t track = 0; track < model.tracks.size(); ++track) {
    uint32_t index = 0;
    for (const Observation& seen : model.tracks[track].observations) {
      places[seen.picture].push_back({track, index++});
    }
  }
  return places;
}

}  // namespace splat::sfm
