// What the formats share in turning a splat's values into small integers and back.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "model/splats.h"

namespace splat {

inline constexpr std::array kChannels{&Vec3f::x, &Vec3f::y, &Vec3f::z};

template <class SplatsType>
auto sh_of(SplatsType& splats, size_t i) {
  const size_t count = sh_count(splats.sh_degree);
  return std::span(&splats.sh[i * count], count);
}

template <class T, class Function>
auto each_of(Vec3<T> v, const Function& function) {
  return Vec3<decltype(function(v.x))>{function(v.x), function(v.y), function(v.z)};
}

template <class T>
std::string_view bytes_of(std::span<T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// The nearest whole number from 0 to `top`.
inline uint32_t round_within(double value, uint32_t top) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround is a slow call.
  return static_cast<uint32_t>(clamped<double>(value, 0, top) + 0.5);
}
inline uint8_t to_byte(double value) { return round_within(value, 255); }

// A field of `bits` bits that spans 0 to 1. Reading ignores higher bits.
inline uint32_t to_unorm(double t, int bits) {
  const uint32_t top = (1U << bits) - 1;
  return round_within(t * top, top);
}
inline double from_unorm(uint32_t field, int bits) {
  const uint32_t top = (1U << bits) - 1;
  return static_cast<double>(field & top) / top;
}

// Opacities of 0 and 1, and a scale of 0, have no finite raw value. A NaN stays one.
inline float logit_of(double opacity) {
  return static_cast<float>(logit(clamped(opacity, 1e-7, 1 - 1e-7)));
}
inline float log_scale_of(float scale) { return std::log(scale == 0 ? 1e-20F : scale); }
inline float scale_of(float log_scale) { return std::exp(lesser(log_scale, 80.0F)); }

inline float finite_float(double value) {
  constexpr double kFarthest = std::numeric_limits<float>::max();
  return static_cast<float>(clamped(value, -kFarthest, kFarthest));
}

inline float colour_of(float dc) { return static_cast<float>(kColourOffset + kShConstant * dc); }
inline float dc_of(double colour) {
  return static_cast<float>((colour - kColourOffset) / kShConstant);
}

inline Quat<double> unit_rotation(Quat<float> raw) {
  const Quat<double> q = raw.as<double>();
  const double scale = inverse_length(q);
  return scale == 0 && std::isfinite(q.w + q.x + q.y + q.z) ? Quat<double>{1, 0, 0, 0} : scale * q;
}

// A unit quaternion without its largest component, which is made positive.
struct SmallestThree {
  uint32_t omitted;
  std::array<double, 3> others;  // Times √2, so that they span -1 to 1.

  static SmallestThree of(const std::array<double, 4>& q) {
    SmallestThree packed{
        std::ranges::max({0U, 1U, 2U, 3U}, {}, [&](auto i) { return q[i] * q[i]; })};
    const double scale = std::copysign(std::sqrt(2.0), q[packed.omitted]);
    for (uint32_t i = 0; i < 3; ++i) packed.others[i] = scale * q[i < packed.omitted ? i : i + 1];
    return packed;
  }

  [[nodiscard]] std::array<float, 4> components() const {
    std::array<float, 4> q{};
    double left = 1;
    for (uint32_t i = 0; i < 3; ++i) {
      q[i < omitted ? i : i + 1] = static_cast<float>(others[i] * std::sqrt(0.5));
      left -= 0.5 * others[i] * others[i];
    }
    q[omitted] = static_cast<float>(std::sqrt(greater(left, 0.0)));
    return q;
  }
};

struct Bounds {
  static constexpr float kFar = std::numeric_limits<float>::infinity();
  Vec3f low{kFar, kFar, kFar};
  Vec3f high{-kFar, -kFar, -kFar};

  void include(Vec3f p) {
    low = {lesser(low.x, p.x), lesser(low.y, p.y), lesser(low.z, p.z)};
    high = {greater(high.x, p.x), greater(high.y, p.y), greater(high.z, p.z)};
  }
  void include(const Bounds& other) {
    include(other.low);
    include(other.high);
  }
  // From 0 at `low` to 1 at `high`; 0 where they are equal.
  [[nodiscard]] Vec3d fraction(Vec3f p) const {
    return (p.as<double>() - low.as<double>()) *
           each_of(size(), [](double side) { return side > 0 ? 1 / side : 0; });
  }
  [[nodiscard]] Vec3d at(Vec3d t) const { return low.as<double>() + t * size(); }
  [[nodiscard]] Vec3d size() const { return high.as<double>() - low.as<double>(); }
};

}  // namespace splat
