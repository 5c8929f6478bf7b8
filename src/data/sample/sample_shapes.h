// The solids of the sample scene, and where rays from outside meet them.
#pragma once

#include <cmath>
#include <limits>

#include "math/vec.h"

namespace splat::sample {

inline constexpr float kNever = std::numeric_limits<float>::infinity();

struct Ray {
  Vec3f origin;
  Vec3f direction;  // Of length 1.
};

// The stretch of a ray inside a convex solid, and the normal where it enters.
struct Span {
  float enter = -kNever;
  float leave = kNever;
  Vec3f normal{};

  [[nodiscard]] bool is_hit() const { return enter > 0 && enter < leave; }

  // Keeps the part within `half` of the plane through the origin that faces `axis`.
  void clip_to_slab(const Ray& ray, Vec3f axis, float half) {
    const float inverse_speed = 1 / dot(ray.direction, axis);
    const float middle = -dot(ray.origin, axis) * inverse_speed;
    const float reach = half * std::abs(inverse_speed);
    if (middle - reach > enter) {
      enter = middle - reach;
      normal = std::copysign(1.0F, -inverse_speed) * axis;
    }
    leave = lesser(leave, middle + reach);
  }
};

// For a sphere about the origin or, given a ray flattened onto the XY plane, an upright cylinder.
inline Span round_span(Vec3f origin, Vec3f direction, float radius) {
  const float a = dot(direction, direction);
  const float b = dot(origin, direction);
  const float discriminant = b * b - a * (dot(origin, origin) - radius * radius);
  if (discriminant <= 0) return {kNever, -kNever};
  const float root = std::sqrt(discriminant);
  const float enter = (-b - root) / a;
  return {enter, (root - b) / a, (1 / radius) * (origin + enter * direction)};
}

struct Solid {
  enum class Kind : char { kSphere, kCylinder, kBox };

  Kind kind;
  Vec3f centre;
  float radius;  // Half the width, for a box.
  float half_height;

  [[nodiscard]] Span span(const Ray& world_ray) const {
    const Ray ray{world_ray.origin - centre, world_ray.direction};
    if (kind == Kind::kSphere) return round_span(ray.origin, ray.direction, radius);
    Span span;
    if (kind == Kind::kCylinder) {
      constexpr Vec3f kFlatten{1, 1, 0};
      span = round_span(kFlatten * ray.origin, kFlatten * ray.direction, radius);
      if (span.enter == kNever) return span;
    } else {
      span.clip_to_slab(ray, {1, 0, 0}, radius);
      span.clip_to_slab(ray, {0, 1, 0}, radius);
    }
    span.clip_to_slab(ray, {0, 0, 1}, half_height);
    return span;
  }
};

}  // namespace splat::sample
