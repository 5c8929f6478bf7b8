// Patterns that never repeat. Each takes the `blur` of a pixel, in the units of its place, and
// leaves out finer detail, so that one ray is enough for a pixel.
#pragma once

#include <cstdint>

#include "math/vec.h"

namespace splat::sample {

inline Vec3f mix(Vec3f a, Vec3f b, float t) { return a + t * (b - a); }

// Rises smoothly from 0 to 1 as `t` does.
inline float eased(float t) {
  t = clamped(t, 0.0F, 1.0F);
  return t * t * (3 - 2 * t);
}

// The share of a pixel that lies past an edge, when its centre is `depth` past it.
inline float past_edge(float depth, float blur) { return eased(0.5F + 0.6F * depth / blur); }

struct Grain {
  float size;  // Of the coarsest blotches. Each further octave's are 0.4 as large.
  int octaves;
  float falloff = 0.8F;  // Of each octave's strength.
};

// Value noise about 0, whose first octave stays within -1 and 1.
float mottle(Vec2<float> place, float blur, const Grain& grain);
float mottle(Vec3f place, float blur, const Grain& grain);

struct Bond {
  float width, height;  // Of the average block.
  float joint;          // Its width.
};

struct Block {
  float tone, hue;  // From -1 to 1.
  float joint;      // The share of the pixel.
};

// Level courses of blocks of uneven width.
Block block_at(Vec2<float> place, float blur, const Bond& bond);

}  // namespace splat::sample
