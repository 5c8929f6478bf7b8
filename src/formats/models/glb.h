// What reading and writing binary glTF with KHR_gaussian_splatting have in common.
#pragma once

#include <cstdint>
#include <string>

#include "formats/models/model.h"

namespace splat::glb {

inline constexpr uint32_t kMagic = 0x46546c67;
inline constexpr uint32_t kVersion = 2;
inline constexpr uint32_t kJsonChunk = 0x4e4f534a;
inline constexpr uint32_t kBinaryChunk = 0x004e4942;

enum ComponentType : uint16_t {
  kInt8 = 5120,
  kUint8 = 5121,
  kInt16 = 5122,
  kUint16 = 5123,
  kUint32 = 5125,
  kFloat = 5126
};

inline constexpr const char* kExtension = "KHR_gaussian_splatting";
inline constexpr const char* kColourSpace = "srgb_rec709_display";

// Between a PLY's frame and glTF's, where +Y is up, in either direction.
inline constexpr Mat3<double> kHalfTurn{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}};

inline std::string attribute(const std::string& name) { return kExtension + (":" + name); }

// Of basis function `k`.
inline std::string sh_attribute(int k) {
  const auto degree = static_cast<int>(std::sqrt(k));
  return attribute("SH_DEGREE_" + std::to_string(degree) + "_COEF_" +
                   std::to_string(k - degree * degree));
}

// The JSON members that say what an accessor's values are.
std::string accessor_of(std::string_view type, ComponentType component = kFloat);
std::string position_accessor(std::span<const Vec3f> points);
std::string colour_accessor();
// The asset's member `extras` after a comma, or nothing.
std::string extras_of(const WriteOptions& options);

// All of a file that comes before its buffer, whose size must be a multiple of 4.
std::string head_of(std::string json, size_t buffer_size);

}  // namespace splat::glb
