// The solids of the sample scenes, and where rays from outside meet them.
#pragma once

#include <cmath>
#include <limits>
#include <span>

#include "math/vec.h"

namespace splat::sample {

inline constexpr float kNever = std::numeric_limits<float>::infinity();

struct Ray {
  Vec3f origin;
  Vec3f direction;  // Of length 1.

  [[nodiscard]] Vec3f at(float distance) const { return origin + distance * direction; }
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

// For a sphere about the origin or, given a ray flattened along an axis, a cylinder about that.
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
  enum class Kind : char {
    kSphere,
    kCylinder,
    kRod,  // A cylinder that may be very thin for its distance.
    kBox,
    kGable,  // What is left of a box under a roof whose ridge runs along X.
  };

  Kind kind;
  Vec3f centre;
  Vec3f half;  // Half its size. For a round solid, x is the radius and z lies along the axis.
  Vec3f axis{0, 0, 1};

  [[nodiscard]] Span span(const Ray& world_ray) const {
    const Ray ray{world_ray.origin - centre, world_ray.direction};
    switch (kind) {
      case Kind::kSphere:
        return round_span(ray.origin, ray.direction, half.x);
      case Kind::kCylinder:
        return cylinder_span(ray);
      case Kind::kRod:
        return rod_span(ray);
      case Kind::kBox:
        return box_span(ray);
      case Kind::kGable:
        break;
    }
    return gable_span(ray);
  }

  // Half the size of a box that holds it.
  [[nodiscard]] Vec3f reach() const {
    if (kind != Kind::kRod && kind != Kind::kCylinder) return half;
    const auto along = [&](float share) {
      return half.z * std::abs(share) + half.x * std::sqrt(greater(0.0F, 1 - share * share));
    };
    return {along(axis.x), along(axis.y), along(axis.z)};
  }

 private:
  [[nodiscard]] Span cylinder_span(const Ray& ray) const {
    const auto flattened = [&](Vec3f v) { return v - dot(v, axis) * axis; };
    Span span = round_span(flattened(ray.origin), flattened(ray.direction), half.x);
    if (span.enter != kNever) span.clip_to_slab(ray, axis, half.z);
    return span;
  }

  // From afar the square of the radius would be lost in rounding, so the ray starts beside it.
  [[nodiscard]] Span rod_span(const Ray& ray) const {
    const float skipped = -dot(ray.origin, ray.direction);
    const Span span = cylinder_span({ray.at(skipped), ray.direction});
    return {span.enter + skipped, span.leave + skipped, span.normal};
  }

  [[nodiscard]] Span box_span(const Ray& ray) const {
    Span span;
    span.clip_to_slab(ray, {1, 0, 0}, half.x);
    span.clip_to_slab(ray, {0, 1, 0}, half.y);
    span.clip_to_slab(ray, {0, 0, 1}, half.z);
    return span;
  }

  [[nodiscard]] Span gable_span(const Ray& ray) const {
    Span span = box_span(ray);
    const Ray from_base{ray.origin + Vec3f{0, 0, half.z}, ray.direction};
    const Vec3f slope = normalized(Vec3f{0, 2 * half.z, half.y});
    span.clip_to_slab(from_base, slope, slope.y * half.y);
    span.clip_to_slab(from_base, {0, -slope.y, slope.z}, slope.y * half.y);
    return span;
  }
};

constexpr Solid sphere(Vec3f centre, float radius) {
  return {Solid::Kind::kSphere, centre, {radius, radius, radius}};
}
constexpr Solid cylinder(Vec3f centre, float radius, float half_height) {
  return {Solid::Kind::kCylinder, centre, {radius, radius, half_height}};
}
constexpr Solid box(Vec3f centre, Vec3f half) { return {Solid::Kind::kBox, centre, half}; }
constexpr Solid gable(Vec3f centre, Vec3f half) { return {Solid::Kind::kGable, centre, half}; }
inline Solid rod(Vec3f from, Vec3f to, float radius) {
  return {Solid::Kind::kRod,
          0.5F * (from + to),
          {radius, radius, 0.5F * length(to - from)},
          normalized(to - from)};
}

struct Hit {
  int solid = -1;  // Its index.
  float distance = kNever;
  Vec3f normal{};

  explicit operator bool() const { return solid >= 0; }

  // Takes the place where a ray enters the solid of this index, if that is nearer.
  void consider(int index, const Span& span) {
    if (span.is_hit() && span.enter < distance) *this = {index, span.enter, span.normal};
  }
};

// Tries each. For more than a few, see SolidTree.
inline Hit first_hit(std::span<const Solid> solids, const Ray& ray) {
  Hit hit;
  for (int i = 0; i < std::ssize(solids); ++i) hit.consider(i, solids[i].span(ray));
  return hit;
}

}  // namespace splat::sample
