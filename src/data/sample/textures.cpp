#include "data/sample/textures.h"

namespace splat::sample {
namespace {

using Corners = float __attribute__((vector_size(16)));
using CornerBits = uint32_t __attribute__((vector_size(16)));
using CornerInts = int32_t __attribute__((vector_size(16)));

int whole_part(float value) {
  const int whole = static_cast<int>(value);
  return whole - (value < static_cast<float>(whole) ? 1 : 0);
}

// A number from -1 to 1 for each corner of a square of the grid. Random would hash them one by one,
// in 64 bits.
Corners corner_values(int x, int y, int layer) {
  constexpr uint32_t kX = 0x8da6b343, kY = 0xd8163841, kLayer = 0xcb1ab31f;
  CornerBits bits = (x * kX + y * kY + layer * kLayer) + CornerBits{0, kX, kY, kX + kY};
  bits = (bits ^ (bits >> 15)) * 0x2c1b3c6dU;
  bits = (bits ^ (bits >> 13)) * 0x297a2d39U;
  return __builtin_convertvector(__builtin_convertvector(bits, CornerInts), Corners) * 0x1p-31F;
}

float value_noise(float x, float y, int layer) {
  const int column = whole_part(x);
  const int row = whole_part(y);
  const Corners t =
      Corners{x, x, y, y} - __builtin_convertvector(CornerInts{column, column, row, row}, Corners);
  const Corners share = t * t * (3 - 2 * t);
  const Corners at = corner_values(column, row, layer);
  const float top = at[0] + share[0] * (at[1] - at[0]);
  const float bottom = at[2] + share[0] * (at[3] - at[2]);
  return top + share[2] * (bottom - top);
}

// How much is left of detail that is so many pixels wide.
float resolved(float pixels) { return eased(pixels - 0.6F); }

// Each octave is turned, which hides the grid.
template <class Noise>
float sum_of_octaves(Vec3f place, float blur, const Grain& grain, const Noise& noise) {
  constexpr float kFiner = 2.5F;
  place = (1 / grain.size) * place;
  float pixels = grain.size / blur;
  float strength = 1;
  float sum = 0;
  for (int octave = 0; octave < grain.octaves && resolved(pixels) > 0; ++octave) {
    place = {0.8F * place.x + 0.6F * place.y, 0.8F * place.y - 0.6F * place.x, place.z};
    sum += strength * resolved(pixels) * noise(place, 1000 * octave);
    place = kFiner * place;
    pixels *= 1 / kFiner;
    strength *= grain.falloff;
  }
  return sum;
}

}  // namespace

float mottle(Vec2<float> place, float blur, const Grain& grain) {
  return sum_of_octaves({place.x, place.y, 0}, blur, grain,
                        [](Vec3f p, int layer) { return value_noise(p.x, p.y, layer); });
}

float mottle(Vec3f place, float blur, const Grain& grain) {
  return sum_of_octaves(place, blur, grain, [](Vec3f p, int layer) {
    const float z = p.z + 0.5F * p.x;
    const int level = whole_part(z);
    const float below = value_noise(p.x, p.y, layer + level);
    const float above = value_noise(p.x, p.y, layer + level + 1);
    return below + eased(z - static_cast<float>(level)) * (above - below);
  });
}

Block block_at(Vec2<float> place, float blur, const Bond& bond) {
  const float up = place.y / bond.height;
  const int course = whole_part(up);
  const float even = place.x / bond.width + corner_values(0, course, 1)[0];
  const float along = even + 0.3F * value_noise(even, static_cast<float>(course), 2);
  const int column = whole_part(along);
  const auto inside = [](float share) { return lesser(share, 1 - share); };
  const float depth = lesser(bond.width * inside(along - static_cast<float>(column)),
                             bond.height * inside(up - static_cast<float>(course)));
  const float joint =
      past_edge(bond.joint / 2 - depth, blur) - past_edge(-bond.joint / 2 - depth, blur);
  // Towards a joint each block fades to the average, where it meets its neighbour with no step.
  const float own = eased(2 * depth / blur);
  const float sharp = resolved(0.7F * bond.height / blur);
  const float mean_joint = bond.joint * (1 / bond.width + 1 / bond.height);
  const Corners draws = sharp * own * corner_values(2 * column, course, 3);
  return {draws[0], draws[1], mean_joint + sharp * (joint - mean_joint)};
}

}  // namespace splat::sample
