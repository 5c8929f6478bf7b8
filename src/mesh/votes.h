// What depth maps say of a voxel, and what their votes come to. Every device runs these formulas.
// Those for each view have no branches, so that the CPU's compiler makes vector code of them.
#pragma once

#include "math/pinhole.h"
#include "mesh/field.h"

namespace splat::mesh {

// Depths that differ by more than so many pixel widths from one pixel to the next are of two
// surfaces.
inline constexpr float kSteepest = 20;

// The four pixels round a point.
template <class T>
struct Quad {
  T upper_left, upper_right, lower_left, lower_right;
};

// Where a point lies among them.
template <class T>
struct Footing {
  int first;  // The upper left one's number, or -1 if the point is not in view.
  T right, down;
};

// A positive depth is a surface. A negative one is as far as the ray is known to be clear, with
// nothing to keep at its end. Zero says nothing.
template <class T>
struct Witness {
  Pinhole<T> camera;
  const float* depths;  // In rows.

  [[nodiscard]] SPLAT_HOST_DEVICE bool may_see(Vec3<T> centre, T radius) const {
    const Vec3<T> p = camera.from_world(centre);
    const auto is_within = [&](T side, T focal, T room) {
      return focal * side + room * p.z >= -radius * sqrt(focal * focal + room * room);
    };
    return is_within(p.x, camera.fx, camera.cx) &&
           is_within(-p.x, camera.fx, T(camera.width) - camera.cx) &&
           is_within(p.y, camera.fy, camera.cy) &&
           is_within(-p.y, camera.fy, T(camera.height) - camera.cy);
  }
  [[nodiscard]] SPLAT_HOST_DEVICE bool may_see_brick(Place brick, T voxel) const {
    return may_see(middle_of(brick, static_cast<float>(voxel)).template as<T>(),
                   kBrickSide * voxel);
  }

  // `point` is in the camera's frame, here and below.
  [[nodiscard]] SPLAT_HOST_DEVICE Footing<T> footing_of(Vec3<T> point) const {
    const T inverse = 1 / point.z;
    const T u = camera.fx * point.x * inverse + (camera.cx - T(0.5));
    const T v = camera.fy * point.y * inverse + (camera.cy - T(0.5));
    const bool is_in_view = (point.z > 0) & (u >= 0) & (v >= 0) & (u < T(camera.width - 1)) &
                            (v < T(camera.height - 1));
    const int x = static_cast<int>(is_in_view ? u : -1);
    const int y = static_cast<int>(is_in_view ? v : 0);
    return {y * camera.width + x, u - T(x), v - T(y)};
  }

  [[nodiscard]] SPLAT_HOST_DEVICE Quad<T> quad_at(int first) const {
    if (first < 0) return {};
    const float* row = depths + first;
    return {row[0], row[1], row[camera.width], row[camera.width + 1]};
  }
};

template <class T>
struct Votes {
  T sum = 0, weight = 0;  // Of the distances, in voxels, from the views that put a surface near.
  T near = 0;
  T through = 0;   // The views that see well past the voxel.
  T hidden = 0;    // Those that have a surface a little further in front of it.
  Vec3<T> rays{};  // The directions of the near views, by their votes.

  SPLAT_HOST_DEVICE void add(const Witness<T>& witness, Vec3<T> point, Footing<T> footing,
                             Quad<T> depths, T voxel) {
    constexpr T kBandVoxels = 4;  // How near is near, unless so many pixels are wider.
    constexpr T kBandPixels = 6;
    constexpr T kHidingBands = 3;
    constexpr T kLeastFacing = 0.3;  // A noisy normal must not stretch the band far.
    constexpr T kFullFacing = 0.2;   // A view that grazes the surface has part of a vote.
    const Pinhole<T>& camera = witness.camera;
    const auto [a, b, c, d] = depths;
    const T inverse = 1 / point.z;
    const T pixel = point.z * (1 / camera.fx);
    const T band = greater(kBandVoxels * voxel, kBandPixels * pixel);
    const T nearest = lesser(lesser(a, b), lesser(c, d));
    const bool is_surface =
        (nearest > 0) & (greater(greater(a, b), greater(c, d)) - nearest <= kSteepest * pixel);
    const T clear = lesser(lesser(abs(a), abs(b)), lesser(abs(c), abs(d)));

    const T upper = a + footing.right * (b - a);
    const T lower = c + footing.right * (d - c);
    const T ahead = upper + footing.down * (lower - upper) - point.z;
    // The surface's normal, for a distance along that and not along the ray.
    const T slope_x = (b - a + d - c) * (camera.fx / 2 * inverse);
    const T slope_y = (lower - upper) * (camera.fy * inverse);
    const T slope_z = 1 + (slope_x * point.x + slope_y * point.y) * inverse;
    const T facing = 1 / sqrt(slope_x * slope_x + slope_y * slope_y + slope_z * slope_z);
    const T distance = ahead * greater(facing, kLeastFacing);

    const bool is_near = is_surface & (abs(distance) <= band);
    const T fineness = voxel * camera.fx * inverse;
    const T share = facing * fineness * fineness;
    sum += is_near ? share * distance * (1 / voxel) : 0;
    weight += is_near ? share : 0;
    const T vote = lesser(facing * (1 / kFullFacing), T(1));
    near += is_near ? vote : T(0);
    rays += (is_near ? vote / length(point) : T(0)) * (point * camera.rotation);
    through += (clear > 0) & ((is_surface ? distance : clear - point.z) > band) ? T(1) : T(0);
    hidden += is_surface & (distance < -band) & (distance > -kHidingBands * band) ? vote : T(0);
  }

  [[nodiscard]] SPLAT_HOST_DEVICE Distance outcome() const {
    constexpr T kLeastAngle = 0.025;  // The RMS of the near views' rays about their mean.
    constexpr T kQuorum = 2;
    constexpr T kStepsPerVoxel = 2048;
    constexpr T kFarthest = 15;
    if (near == 0) return kUnknown;
    T distance = sum / weight;
    if (through >= kQuorum && through > near + hidden) {
      // It is empty. Just under a surface that trims an outline; deeper, it takes away a floater.
      if (distance < -1) return kUnknown;
      if (distance <= 0) distance = greater(-distance, T(0.5));
    } else {
      // Frames of a video that were taken from one place agree on anything.
      const bool has_quorum =
          near >= kQuorum && length(rays) < near * (1 - kLeastAngle * kLeastAngle / 2);
      const bool is_behind_another = distance > 0 && hidden > T(1.5) * near + 3 * through;
      if (!has_quorum || is_behind_another) return kUnknown;
    }
    return static_cast<Distance>(kStepsPerVoxel * clamped(distance, -kFarthest, kFarthest));
  }
};

}  // namespace splat::mesh
