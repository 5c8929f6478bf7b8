// The depth that a mesh is made of: the median along a pixel's ray, smoothed by the splats that
// come just before and after it. The median alone jumps from splat to splat like tiles on a roof.
#pragma once

#include <cstdint>

#include "math/projection.h"

namespace splat {

// A pixel's median splat is the first that leaves it no more light than this.
inline constexpr float kMedianLight = 0.5F;
// The mean is over what takes the light from the first of these to the second.
inline constexpr float kFirstLight = 0.7F;
inline constexpr float kLastLight = 0.3F;
inline constexpr uint32_t kNoSplat = 0xffffffffU;

// Where an engine is to write a value for each pixel.
struct Medians {
  float* depths;     // Infinite where there is no median splat.
  uint32_t* splats;  // May be null.
  float lead = 0;    // See nearness_plane.
};

// At the place (x, y) in the picture, the splat's inverse depth is this dotted with (x, y, 1). That
// is the plane on which rays find it densest, as the screen blurs it, brought `lead` deviations
// nearer.
template <class T>
SPLAT_HOST_DEVICE Vec3<T> nearness_plane(const Geometry<T>& splat, const Pinhole<T>& camera,
                                         T lead) {
  const Vec3<T> centre = camera.from_world(splat.mean);
  const Mat3<T> axes = rotation_matrix(splat.rotation);
  const Vec3<T> scale = (1 / centre.z) * exp_each(splat.log_scale);
  const T blur = T(kScreenBlur) / (camera.fx * camera.fy);
  const Vec3<T> ray = (((1 / centre.z) * centre) * camera.rotation) * axes;
  const Vec3<T> tilt{ray.x / (scale.x * scale.x + blur), ray.y / (scale.y * scale.y + blur),
                     ray.z / (scale.z * scale.z + blur)};
  const T steepness = dot(tilt, ray);
  const T depth = centre.z * greater(1 - lead / sqrt(steepness), T(0.5));
  const Vec3<T> normal = (1 / (steepness * depth)) * (camera.rotation * (axes * tilt));
  const Vec2<T> slope{normal.x / camera.fx, normal.y / camera.fy};
  return {slope.x, slope.y, normal.z - slope.x * camera.cx - slope.y * camera.cy};
}

// What one pixel has met so far, from the front. T may be a vector of lanes.
template <class T>
struct MedianRay {
  T light, sum, median;  // The last two are of inverse depths.

  // Until the light is down to the median's, the caller is to set `median` first.
  SPLAT_HOST_DEVICE void add(const T& alpha, const T& nearness) {
    const T before = clamped(light, T(kLastLight), T(kFirstLight));
    light = light - alpha * light;
    sum += (before - clamped(light, T(kLastLight), T(kFirstLight))) * nearness;
  }
};

// A mean that is far from the median has mixed two surfaces.
template <class T>
SPLAT_HOST_DEVICE float depth_of(const MedianRay<T>& ray, T focal) {
  constexpr T kSameSurface = 32;  // In pixel widths.
  if (ray.light > kMedianLight) return INFINITY;
  if (!(ray.median > 0)) return 0;
  const T mean = ray.sum / (kFirstLight - greater(ray.light, T(kLastLight)));
  return static_cast<float>(
      1 / (abs(mean - ray.median) * focal < kSameSurface * lesser(mean, ray.median) ? mean
                                                                                    : ray.median));
}

}  // namespace splat
