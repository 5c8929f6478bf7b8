// Counter-based random numbers: a pure function of their key, so any thread, engine or resumed run
// draws the same ones.
#pragma once

#include <cstdint>
#include <numbers>

#include "math/vec.h"

namespace splat {

// The finaliser of SplitMix64.
SPLAT_HOST_DEVICE constexpr uint64_t mix_bits(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

// Random{seed}.at(step).at(splat) names an independent draw.
struct Random {
  uint64_t bits;

  [[nodiscard]] SPLAT_HOST_DEVICE constexpr Random at(uint64_t counter) const {
    return {mix_bits(bits + (counter + 1) * 0x9e3779b97f4a7c15ULL)};
  }
  // In (0, 1).
  [[nodiscard]] SPLAT_HOST_DEVICE float uniform() const {
    return (static_cast<float>(bits >> 41) + 0.5F) * 0x1p-23F;
  }
  // Three standard normals, by Box and Muller's method.
  [[nodiscard]] SPLAT_HOST_DEVICE Vec3f normal3() const {
    constexpr float kTurn = 2 * std::numbers::pi_v<float>;
    const float radius = std::sqrt(-2 * std::log(at(0).uniform()));
    const float angle = kTurn * at(1).uniform();
    return {radius * std::cos(angle), radius * std::sin(angle),
            std::sqrt(-2 * std::log(at(2).uniform())) * std::cos(kTurn * at(3).uniform())};
  }
};

}  // namespace splat
