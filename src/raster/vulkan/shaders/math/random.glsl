#ifndef MATH_RANDOM
#define MATH_RANDOM

#include "math/wide.glsl"

uvec2 random_at(uvec2 random, uint counter) {
  uvec2 x = wide_add(random, wide_multiply(uvec2(counter + 1, 0), uvec2(0x7f4a7c15u, 0x9e3779b9u)));
  x = wide_multiply(x ^ wide_shift_right(x, 30), uvec2(0x1ce4e5b9u, 0xbf58476du));
  x = wide_multiply(x ^ wide_shift_right(x, 27), uvec2(0x133111ebu, 0x94d049bbu));
  return x ^ wide_shift_right(x, 31);
}

float uniform_at(uvec2 random, uint counter) {
  return (float(random_at(random, counter).y >> 9) + 0.5) * (1.0 / 8388608);
}

vec3 normal3(uvec2 random) {
  vec2 radii = sqrt(max(-2 * log(vec2(uniform_at(random, 0), uniform_at(random, 2))), 0));
  // Half a turn back, since sines are only specified from -π to π.
  vec2 angles = 6.283185307179586 * (vec2(uniform_at(random, 1), uniform_at(random, 3)) - 0.5);
  return -radii.xxy * vec3(cos(angles.x), sin(angles.x), cos(angles.y));
}

#endif
