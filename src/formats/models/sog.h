// What reading and writing PlayCanvas's SOG have in common: a meta.json and lossless WebP images
// with a pixel for each splat.
#pragma once

#include <numbers>

#include "camera/image.h"
#include "model/packing.h"

namespace splat::sog {

inline constexpr const char* kMetaName = "meta.json";
inline constexpr const char* kIndexName = "lod-meta.json";  // Of a streamed SOG.
inline constexpr size_t kMaxIndexBytes = 8 << 20;
inline constexpr int kMaxTreeDepth = 64;
inline constexpr size_t kCodebookSize = 256;
inline constexpr int kEntriesPerRow = 64;  // Of the SH palette.
inline constexpr uint8_t kOmittedBase = 252;
inline constexpr double kQuarterTurn = std::numbers::pi / 2;
inline constexpr double kOpaqueByte = 204;  // In version 3, where opacity may pass 1.

// Positions are stored on a scale that is finest near the origin.
inline float squash(float position) {
  return std::copysign(std::log1p(std::abs(position)), position);
}
inline float unsquash(double value) {
  constexpr double kFarthest = std::numeric_limits<float>::max();
  return static_cast<float>(std::copysign(lesser(std::expm1(std::abs(value)), kFarthest), value));
}

inline uint8_t pack_opacity(float opacity_logit, int version) {
  const float opacity = sigmoid(opacity_logit);
  return to_byte(version == 2 ? 255 * opacity : kOpaqueByte * std::sqrt(opacity));
}
inline double unpack_opacity(uint8_t byte, int version) {
  return version == 2 ? byte / 255.0 : byte * byte / (kOpaqueByte * kOpaqueByte);
}

inline Rgba8 pack_rotation(Quat<float> rotation, int version) {
  const auto [w, x, y, z] = unit_rotation(rotation);
  if (version == 2) {
    const auto [omitted, others] = SmallestThree::of({w, x, y, z});
    const auto byte = [](double value) { return to_byte(127.5 * value + 127.5); };
    return {byte(others[0]), byte(others[1]), byte(others[2]),
            static_cast<uint8_t>(kOmittedBase + omitted)};
  }
  const double sine = length(Vec3d{x, y, z});
  const double half_angle = std::copysign(std::atan2(sine, std::abs(w)), w);
  const double scale = sine > 0 ? 127 * half_angle / (kQuarterTurn * sine) : 0;
  return {to_byte(scale * x + 128), to_byte(scale * y + 128), to_byte(scale * z + 128), 255};
}

// Before version 3, alpha must be kOmittedBase or more.
inline Quat<float> unpack_rotation(Rgba8 pixel, int version) {
  const Vec3<int> bytes{pixel.r, pixel.g, pixel.b};
  if (version < 3) {
    const auto [a, b, c] = each_of(bytes, [](int byte) { return byte / 127.5 - 1; });
    const auto [w, x, y, z] =
        SmallestThree{static_cast<uint32_t>(pixel.a - kOmittedBase), {a, b, c}}.components();
    return {w, x, y, z};
  }
  const Vec3d p = each_of(bytes, [](int byte) { return (byte - 128) / 127.0; });
  const double size = length(p);
  const Vec3d v = (size > 0 ? std::sin(kQuarterTurn * size) / size : 0) * p;
  return Quat<double>{std::cos(kQuarterTurn * size), v.x, v.y, v.z}.as<float>();
}

}  // namespace splat::sog
