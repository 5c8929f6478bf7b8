// Counter-based random numbers: a pure function of their key, so any thread, engine or resumed run
// draws the same ones.
#ifndef SPLAT_MATH_RANDOM_H
#define SPLAT_MATH_RANDOM_H

#include "math/shared.h"

// Three standard normals from four uniform draws.
FORMULA real3 box_muller(real a, real b, real c, real d) {
  const real turn = real(6.283185307179586);
  const real first = sqrt(-2 * log(a)), second = sqrt(-2 * log(c));
  return vec3(first * cos(turn * b), first * sin(turn * b), second * cos(turn * d));
}

#ifdef __cplusplus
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
  [[nodiscard]] SPLAT_HOST_DEVICE Vec3f normal3() const {
    return box_muller(at(0).uniform(), at(1).uniform(), at(2).uniform(), at(3).uniform());
  }
};

// As formulas call them.
SPLAT_HOST_DEVICE Random random_at(Random random, uint32_t counter) { return random.at(counter); }
SPLAT_HOST_DEVICE Vec3f normal3_of(Random random) { return random.normal3(); }
#else
// A Vulkan device need not have 64-bit integers: see common/random.glsl.
#define Random uvec2
Random random_at(Random random, uint counter);
vec3 normal3_of(Random random);
#endif

#include "math/shared_end.h"
#endif
