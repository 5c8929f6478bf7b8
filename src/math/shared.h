// Formulas are written once, in what C++ and GLSL have in common. Such a header has an include
// guard, includes this file last, and ends with math/shared_end.h. What lies between is in
// namespace splat, and has these words, which no other C++ sees:
//
//   real                   The scalar: float, double or the CPU's lanes. In GLSL, float.
//   real2, real3, real3x3  Vec2, Vec3 and Mat3 of it. vec2(x, y) and vec3(x, y, z) make them.
//   FORMULA                Starts a function template on `real`, which calls deduce.
//   GENERIC                Starts a struct template on `real`. REAL(Name) is the type.
//   IN(Name)               A parameter of such a type, by const reference.
//   INOUT(type)            A parameter that is written.
//   CAST(type, value)      A conversion to anything but `real`.
//
// The subset has structs, loops, overloads, `inline constexpr` constants and SPLAT_HOST_DEVICE
// functions. Braces only initialise a declared variable: with every member, or as `= {}` with
// zeros, which GLSL does once for each call and so not again in a loop. There are no methods,
// enums, pointers, swizzles, `auto` or default arguments, and GLSL reserves names such as `out`,
// `half` and `input`. Operators are those of math/vec.h, except that a matrix product is `mul`.
// Write real(0.5) for a fraction, or C++ computes in double.
#ifdef __cplusplus

#ifndef SPLAT_MATH_SHARED_H
#define SPLAT_MATH_SHARED_H

#include <array>
#include <cstdint>

#include "math/vec.h"

namespace splat {

template <class Left, class Right>
SPLAT_HOST_DEVICE auto mul(const Left& left, const Right& right) {
  return left * right;
}
SPLAT_HOST_DEVICE bool is_positive(float value) { return value > 0; }

}  // namespace splat

#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
#define real2 Vec2<real>
#define real3 Vec3<real>
#define real3x3 Mat3<real>
#define vec2(x, y) (real2{x, y})
#define vec3(x, y, z) (real3{x, y, z})
#define GENERIC template <class real>
#define FORMULA GENERIC SPLAT_HOST_DEVICE
#define REAL(Name) Name<real>
#define IN(Name) const Name<real>&
#define INOUT(type) type&
#define CAST(type, value) static_cast<type>(value)
// NOLINTEND(bugprone-macro-parentheses)

namespace splat {

#elif !defined(SPLAT_MATH_SHARED_H)
#define SPLAT_MATH_SHARED_H
#extension GL_EXT_null_initializer : require

#define real float
#define real2 vec2
#define real3 vec3
#define real3x3 Mat3
#define GENERIC
#define FORMULA
#define REAL(Name) Name
#define IN(Name) const Name
#define INOUT(type) inout type
#define CAST(type, value) type(value)

#define SPLAT_HOST_DEVICE
#define inline
#define constexpr const
#define double float
#define uint32_t uint

// What math/vec.h gives C++.
#define Vec3f vec3
#define lesser min
#define greater max
#define clamped clamp
#define normalized normalize
#define exp_each exp

struct Mat3 {
  vec3 x, y, z;
};

vec3 mul(Mat3 m, vec3 v) { return vec3(dot(m.x, v), dot(m.y, v), dot(m.z, v)); }
vec3 mul(vec3 v, Mat3 m) { return v.x * m.x + v.y * m.y + v.z * m.z; }
float largest(vec3 v) { return max(v.x, max(v.y, v.z)); }
float logit(float p) { return log(p / (1 - p)); }
// A driver may compile as if there were no infinity or NaN.
float sigmoid(float x) { return 1 / (1 + exp(min(-x, 87.0))); }
bool is_positive(float value) { return floatBitsToUint(value) - 1 < 0x7f800000u; }

#endif
