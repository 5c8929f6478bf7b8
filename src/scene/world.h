// The world frame: level, centred on the ground and, where that is known, in metres.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "camera/fix.h"
#include "data/dataset.h"
#include "math/turns.h"
#include "model/splats.h"

namespace splat {

struct GpsFit {
  Fix origin;  // Of the centre.
  double horizontal_rms = 0;
  double vertical_rms = 0;
  size_t inliers = 0;
  size_t photos = 0;
};

// Its vectors are in the model's frame.
struct World {
  enum class Source : uint8_t { none, cameras, ground, gps, survey, edits };
  static constexpr std::array<std::string_view, 6> kSourceNames{"none", "cameras", "ground",
                                                                "gps",  "survey",  "edits"};

  Source source = Source::none;
  Vec3d up{0, -1, 0};
  Vec3d forward{0, 0, 1};  // Level. North, or else the way that the first photo faces.
  Vec3d centre{};
  bool has_ground = false;  // Otherwise the centre is as low as the scene goes.
  std::optional<double> metres_per_unit{};
  std::optional<GpsFit> gps{};
  std::string gps_fault{};  // Why the photos' GPS is not used, if they have any.

  // Rows that take up to -Y and forward to +Z, as viewers of a PLY expect.
  [[nodiscard]] Mat3<double> axes() const { return {cross(forward, up), -1.0 * up, forward}; }
  [[nodiscard]] Similarity from_model() const;
  // Whether moving into it only reorders the axes of coordinates east, north and up.
  [[nodiscard]] bool keeps_survey() const {
    return up == Vec3d{0, 0, 1} && forward == Vec3d{0, 1, 0} && metres_per_unit.value_or(1) == 1;
  }
  // Moves the centre, and the GPS origin with it.
  void recentre(Vec3d point);
};

// The level way that a view faces. A camera that looks down faces the way that its top points.
Vec3d heading_of(const View& view, Vec3d up);

struct Clues {
  std::vector<View> views;                // At least one, in the order of capture.
  std::vector<std::optional<Fix>> fixes;  // For each view.
  std::vector<Point> points;              // On surfaces.
  std::vector<Point> more_points{};       // Denser, but less sure. For ground that the others miss.
  bool is_survey = false;                 // Whether the user gave the cameras' coordinates.
};

World world_of(const Clues& clues);
// The splats stand in for points that the dataset lacks, and may be none. It must have a training
// view.
World world_of(const Dataset& dataset, const Splats& splats);

}  // namespace splat
