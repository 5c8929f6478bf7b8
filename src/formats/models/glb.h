// What reading and writing binary glTF with KHR_gaussian_splatting have in common.
#pragma once

#include <cstdint>
#include <string>

#include "math/vec.h"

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

}  // namespace splat::glb
