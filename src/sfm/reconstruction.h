// What structure from motion is told of the pictures, and what it makes of them.
#pragma once

#include <string>

#include "data/lens.h"
#include "sfm/types.h"

namespace splat::sfm {

// A camera that took some of the pictures, as far as their files say.
struct LensHint {
  ImageSize size;
  double focal = 0;  // In pixels; 0 if it is not known.
  // kPerspective, kFisheye or kEquirectangular. If it is empty, the matches decide.
  std::optional<Projection> projection;
};

struct Shoot {
  std::vector<LensHint> lenses;
  // For each picture.
  std::vector<uint32_t> lens_of;
  std::vector<Whereabouts> whereabouts;
};

struct Registration {
  uint32_t lens = 0;
  Mat3<double> rotation{};  // With `translation`: camera from world.
  Vec3d translation{};
};

struct Sighting {
  uint32_t picture;
  Vec2<float> pixel;
};

struct ScenePoint {
  Vec3d position{};
  Rgba8 colour{};
  float error = 0;  // The mean over its track, in pixels.
  std::vector<Sighting> track;
};

// Why a picture has no pose.
enum class Loss : uint8_t {
  blank,        // It has too few features.
  unmatched,    // It shares too little with any other.
  no_parallax,  // The camera only turned, or stood still.
  apart,        // It is in a part that shares too little with the largest.
  inconsistent  // No pose agrees with its matches and with the rest.
};

struct LostPicture {
  uint32_t picture;
  Loss loss;
  uint32_t part = 0;  // For Loss::apart: from 1, larger parts first.
};

struct Reconstruction {
  // Each is kPerspective with k1 and k2, kFisheye with k1 to k3, or kEquirectangular. Where a
  // camera zoomed there are more than in the Shoot.
  std::vector<Lens> lenses;
  std::vector<std::optional<Registration>> pictures;
  std::vector<LostPicture> lost;  // Each picture with no registration, in order.
  std::vector<ScenePoint> points;
  double reprojection_error = 0;  // The mean over all sightings, in pixels.
  // What the user should know of a model that is usable all the same.
  std::vector<std::string> warnings;
};

// The model so far. Its frame and scale may change from one to the next.
struct Glimpse {
  std::vector<Lens> lenses;
  std::vector<std::optional<Registration>> pictures;
  std::vector<ScenePoint> points;  // A few thousand, without their tracks.
};

}  // namespace splat::sfm
