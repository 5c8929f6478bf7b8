// The generator of math/random.h, on two words.
#ifndef COMMON_RANDOM
#define COMMON_RANDOM

#include "common/wide.glsl"
#include "math/random.h"

uvec2 random_at(uvec2 random, uint counter) {
  uvec2 x = wide_add(random, wide_multiply(uvec2(counter + 1, 0), uvec2(0x7f4a7c15u, 0x9e3779b9u)));
  x = wide_multiply(x ^ wide_shift_right(x, 30), uvec2(0x1ce4e5b9u, 0xbf58476du));
  x = wide_multiply(x ^ wide_shift_right(x, 27), uvec2(0x133111ebu, 0x94d049bbu));
  return x ^ wide_shift_right(x, 31);
}

float uniform_at(uvec2 random, uint counter) {
  return (float(random_at(random, counter).y >> 9) + 0.5) * (1.0 / 8388608);
}

// Logarithms are too coarse to stay negative next to 1, and sines are only specified from -π to π.
vec3 normal3_of(uvec2 random) {
  vec2 radii = min(vec2(uniform_at(random, 0), uniform_at(random, 2)), 0.999999);
  vec2 turns = vec2(uniform_at(random, 1), uniform_at(random, 3)) - 0.5;
  return -box_muller(radii.x, turns.x, radii.y, turns.y);
}

#endif
