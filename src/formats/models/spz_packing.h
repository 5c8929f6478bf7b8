// One splat's bytes in the arrays of an SPZ file.
#pragma once

#include <cstring>
#include <string>

#include "model/packing.h"

namespace splat {

// Positions, opacities, colours, scales, rotations and higher SH.
template <class T>
using SpzArrays = std::array<T, 6>;

struct SpzLayout {
  static constexpr uint32_t kMaxPosition = (1 << 23) - 1;  // In fixed point.
  static constexpr float kLeastLogScale = -10;
  static constexpr float kMostLogScale = kLeastLogScale + 255 / 16.0F;
  static constexpr double kColourScale = 0.15;
  static constexpr uint32_t kSignBit = 512;  // Of a rotation's component, above its magnitude.

  uint32_t version;
  int sh_degree;
  int fraction_bits;

  [[nodiscard]] SpzArrays<size_t> strides() const {
    return {9, 1, 3, 3, version < 3 ? 3U : 4U, size_t{3} * (sh_count(sh_degree) - 1)};
  }

  void pack(const Splats& splats, size_t i, SpzArrays<std::string>& arrays) const {
    const auto start = [&](size_t k) {
      return reinterpret_cast<uint8_t*>(arrays[k].data()) + i * strides()[k];
    };
    const std::span<const Vec3f> sh = sh_of(splats, i);
    const double unit = 1 << fraction_bits;
    for (size_t axis = 0; axis < 3; ++axis) {
      const auto channel = kChannels[axis];
      const uint32_t fixed =
          round_within(unit * splats.means[i].*channel + kMaxPosition, 2 * kMaxPosition) -
          kMaxPosition;
      std::memcpy(start(0) + 3 * axis, &fixed, 3);
      start(2)[axis] = to_byte(255 * (0.5 + kColourScale * sh[0].*channel));
      start(3)[axis] = to_byte(16 * (splats.log_scales[i].*channel - double{kLeastLogScale}));
    }
    *start(1) = to_byte(255 * sigmoid(splats.opacity_logits[i]));
    pack_rotation(unit_rotation(splats.rotations[i]), start(4));
    uint8_t* byte = start(5);
    for (size_t k = 1; k < sh.size(); ++k) {
      // As in Niantic's writer, low bits are given up so that the array compresses.
      const uint32_t step = k < 4 ? 8 : 16;
      const double steps_per_unit = 128.0 / step;
      for (const auto channel : kChannels) {
        *byte++ = lesser(step * round_within(steps_per_unit * (sh[k].*channel + 1.0), 255), 255U);
      }
    }
  }

  void unpack(const SpzArrays<std::string_view>& arrays, size_t i, Splats& splats) const {
    const auto start = [&](size_t k) {
      return reinterpret_cast<const uint8_t*>(arrays[k].data()) + i * strides()[k];
    };
    const std::span<Vec3f> sh = sh_of(splats, i);
    const float step = 1 / static_cast<float>(1 << fraction_bits);
    for (size_t axis = 0; axis < 3; ++axis) {
      const auto channel = kChannels[axis];
      int32_t fixed = 0;
      std::memcpy(&fixed, start(0) + 3 * axis, 3);
      splats.means[i].*channel = step * static_cast<float>(fixed << 8 >> 8);
      sh[0].*channel = static_cast<float>((start(2)[axis] / 255.0 - 0.5) / kColourScale);
      splats.log_scales[i].*channel = start(3)[axis] / 16.0F + kLeastLogScale;
    }
    splats.opacity_logits[i] = logit_of(*start(1) / 255.0);
    splats.rotations[i] = unpack_rotation(start(4));
    const uint8_t* byte = start(5);
    for (Vec3f& coefficient : sh.subspan(1)) {
      for (const auto channel : kChannels) coefficient.*channel = *byte++ / 128.0F - 1;
    }
  }

 private:
  void pack_rotation(Quat<double> q, uint8_t* bytes) const {
    if (version < 3) {
      const double scale = q.w < 0 ? -127.5 : 127.5;
      for (const double value : {q.x, q.y, q.z}) *bytes++ = to_byte(scale * value + 127.5);
      return;
    }
    const auto [omitted, others] = SmallestThree::of({q.x, q.y, q.z, q.w});
    uint32_t word = omitted;
    for (const double value : others) {
      word = word << 10 | (value < 0 ? kSignBit : 0) | to_unorm(std::abs(value), 9);
    }
    std::memcpy(bytes, &word, sizeof(word));
  }

  Quat<float> unpack_rotation(const uint8_t* bytes) const {
    if (version < 3) {
      const Vec3f v = each_of(Vec3<uint8_t>{bytes[0], bytes[1], bytes[2]},
                              [](uint8_t byte) { return byte / 127.5F - 1; });
      return {std::sqrt(greater(1 - dot(v, v), 0.0F)), v.x, v.y, v.z};
    }
    uint32_t word = 0;
    std::memcpy(&word, bytes, sizeof(word));
    const auto field = [&](int shift) {
      return ((word >> shift & kSignBit) != 0 ? -1 : 1) * from_unorm(word >> shift, 9);
    };
    const auto [x, y, z, w] =
        SmallestThree{word >> 30, {field(20), field(10), field(0)}}.components();
    return {w, x, y, z};
  }
};

}  // namespace splat
