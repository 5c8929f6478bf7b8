// Where a ray meets a splat, for the median depth that a mesh is made of.
#pragma once

#include <cstdint>

#include "math/projection.h"

namespace splat {

// A pixel's median splat is the first that leaves it no more light than this.
inline constexpr float kMedianTransmittance = 0.5F;
inline constexpr uint32_t kNoSplat = 0xffffffffU;

template <class T>
class DensestPoints {
 public:
  SPLAT_HOST_DEVICE DensestPoints(const Geometry<T>& splat, const Pinhole<T>& camera)
      : centre_(camera.from_world(splat.mean)) {
    constexpr T kDeviations = 3;
    constexpr T kFlattest = 7;  // As a logarithm. It keeps the sums below within range.
    const Mat3<T> own = rotation_matrix(splat.rotation);
    const Mat3<T> axes{camera.rotation.x * own, camera.rotation.y * own, camera.rotation.z * own};
    const Vec3<T> s = splat.log_scale;
    const T top = largest(s);
    const Vec3<T> inverse = exp_each(Vec3<T>{
        lesser(top - s.x, kFlattest), lesser(top - s.y, kFlattest), lesser(top - s.z, kFlattest)});
    rounding_ = {inverse * axes.x, inverse * axes.y, inverse * axes.z};
    const T pixel = centre_.z / camera.fx;
    const Vec3<T> blurred = exp_each(s + s) + (T(kScreenBlur) * pixel * pixel) * Vec3<T>{1, 1, 1};
    const Vec3<T> soft{1 / sqrt(blurred.x), 1 / sqrt(blurred.y), 1 / sqrt(blurred.z)};
    blurring_ = {soft * axes.x, soft * axes.y, soft * axes.z};
    reach_ = kDeviations * length(exp_each(s) * axes.z);
  }

  // The depth at which the splat is densest on the ray through a pixel's centre. A ray that only
  // the screen's blur lets it reach could put that anywhere, so it is held within the splat.
  [[nodiscard]] SPLAT_HOST_DEVICE T depth_at(const Pinhole<T>& camera, int x, int y,
                                             T kk = 0) const {
    const Vec3<T> ray = camera.ray_through(x, y);
    const Vec3<T> along = ray * rounding_;
    const T beyond = dot(along, (centre_ - centre_.z * ray) * rounding_) / dot(along, along);
    return centre_.z + greater(clamped(beyond, -reach_, reach_) - kk / length(ray * blurring_),
                               T(-0.9) * centre_.z);
  }

 private:
  Vec3<T> centre_;
  Mat3<T> rounding_;  // A row vector times this is in a frame where the splat is a ball.
  Mat3<T> blurring_;
  T reach_;
};

}  // namespace splat
