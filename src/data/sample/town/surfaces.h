// The colours of the town's surfaces, in sRGB. `blur` is the size of a pixel on the surface: each
// pattern is averaged over it, so that near and far views agree.
#pragma once

#include "data/sample/town/layout.h"

namespace splat::sample::town {

template <class Value>
SPLAT_HOST_DEVICE Value mixed(Value from, Value to, float part) {
  return from + part * (to - from);
}

// The part of the pixel that lies within `half` of 0.
SPLAT_HOST_DEVICE float within(float at, float half, float blur) {
  return greater(lesser(at + blur / 2, half) - greater(at - blur / 2, -half), 0.0F) / blur;
}

// From 1, for detail of two pixels or more, to 0 for that of one.
SPLAT_HOST_DEVICE float resolved(float size, float blur) {
  return clamped(size / blur - 1, 0.0F, 1.0F);
}

// Smooth, from -1 to 1, with a new value at each whole (u, v).
SPLAT_HOST_DEVICE float value_noise(Key key, float u, float v) {
  const int column = floor_of(u);
  const int row = floor_of(v);
  const auto corner = [&](int right, int up) {
    const Key line{key.bits + static_cast<uint32_t>(row + up) * 0x632be5abU};
    return static_cast<float>(static_cast<int32_t>(line.at(column + right).bits));
  };
  const auto eased = [](float part) { return part * part * (3 - 2 * part); };
  const float across = eased(u - static_cast<float>(column));
  return 0x1p-31F * mixed(mixed(corner(0, 0), corner(1, 0), across),
                          mixed(corner(0, 1), corner(1, 1), across),
                          eased(v - static_cast<float>(row)));
}

// Noise that is as strong at every scale from `size` down to the pixel.
SPLAT_HOST_DEVICE float grain(Key key, Vec2<float> at, float size, float blur) {
  float sum = 0;
  at = {at.x / size, at.y / size};
  while (size > blur) {
    sum += resolved(size, blur) * value_noise(key, at.x, at.y);
    at = {1.6F * at.x - 1.2F * at.y, 1.2F * at.x + 1.6F * at.y};
    key.bits += 0x3c6ef372U;
    size /= 2;
  }
  return sum;
}

// A place in a row of equal things, such as windows or tiles.
struct Repeat {
  int index;
  float offset;  // From the middle of this one.

  SPLAT_HOST_DEVICE Repeat(float at, float period)
      : index(floor_of(at / period)), offset(at - period * (static_cast<float>(index) + 0.5F)) {}
};

// The brightness of tiles, slabs or bricks, each of its own shade, with dark joints.
SPLAT_HOST_DEVICE float tiling(Key key, Vec2<float> at, Vec2<float> size, float blur) {
  const Repeat row(at.y, size.y);
  const Repeat tile(at.x + size.x * key.at(row.index).draw(0), size.x);
  const float face =
      within(tile.offset, 0.46F * size.x, blur) * within(row.offset, 0.44F * size.y, blur);
  const float shade = key.at(row.index).at(tile.index).draw(0, 0.9F, 1.2F);
  return mixed(1.0F, mixed(0.8F, shade, face), resolved(size.y, blur));
}

SPLAT_HOST_DEVICE Vec3f ground_colour(const Lot& lot, Vec3f world, float blur) {
  const Vec3f at = lot.from_world(world);
  const Vec2<float> place{world.x, world.y};
  const float rough = grain({3}, place, 3.2F, blur);
  const float wear = value_noise({4}, place.x / 7, place.y / 7);
  const Key key = lot.key.at(2);
  const float aside = at.x - kLotWidth / 2;
  const bool is_street = lot.use == Use::side_street;

  const Vec3f lawn{key.draw(0, 0.3F, 0.46F), key.draw(1, 0.45F, 0.54F), key.draw(2, 0.2F, 0.28F)};
  const float bare = clamped(1.1F * wear + 0.35F * rough - 0.15F, 0.0F, 1.0F);
  Vec3f colour = (1 + 0.17F * rough) * mixed(lawn, {0.56F, 0.48F, 0.35F}, bare);

  // The pavement, and a drive, a forecourt or a path.
  const float drive = lot.use == Use::park ? 0.8F : (lot.use == Use::flats ? 6.5F : 1.6F);
  const float path = is_street ? within(aside, kFence, blur)
                               : within(aside - key.draw(3, -2, 2), drive, blur) *
                                     within(at.y, lot.use == Use::park ? 2 * kLotDepth : 12, blur);
  if (const float paved = greater(within(at.y, kFence, blur), path); paved > 0) {
    const float shade = (1 + 0.08F * rough) * tiling({5}, place, {0.8F, 0.52F}, blur);
    colour = mixed(colour, shade * Vec3f{0.68F, 0.65F, 0.6F}, paved);
  }

  const float road = greater(within(at.y, kKerb, blur), is_street ? within(aside, kKerb, blur) : 0);
  if (road == 0) return colour;
  const bool is_side = is_street && at.y > kKerb;
  const float dash = within(is_side ? aside : at.y, 0.08F, blur) *
                     within(Repeat(is_side ? at.y : at.x, is_side ? 5.2F : 6).offset, 1.4F, blur);
  const float zebra = is_side ? within(at.y - 6, 1.3F, blur) : 0;
  const float paint = mixed(dash, within(Repeat(aside, 1.2F).offset, 0.3F, blur), zebra);
  const Vec3f tarmac = (1 + 0.15F * wear) * Vec3f{0.38F, 0.38F, 0.4F};
  return mixed(colour, (1 + 0.11F * rough) * mixed(tarmac, {0.85F, 0.85F, 0.8F}, paint), road);
}

// Where a hit lies on its face: along it from the middle, and up it.
SPLAT_HOST_DEVICE Vec2<float> on_face(const Hit& hit) {
  const Vec3f at = hit.local;
  if (hit.face == kTop) return {at.x, at.y};
  const float rise = sqrt(1 - hit.normal.z * hit.normal.z);
  return {hit.face == kWallX || hit.face == kSlopeX ? at.y : at.x, at.z / rise};
}

SPLAT_HOST_DEVICE Vec3f wall_colour(const Hit& hit, Key side, Vec2<float> at, float blur) {
  const Key key = hit.block.key.at(5);
  const bool is_brick = key.draw(3) < 0.35F;
  const Vec3f wall = is_brick ? key.draw(0, 0.8F, 1.15F) * tiling(side, at, {0.4F, 0.16F}, blur) *
                                    Vec3f{0.68F, key.draw(1, 0.38F, 0.52F), 0.33F}
                              : Vec3f{key.draw(0, 0.8F, 0.95F), key.draw(1, 0.76F, 0.88F),
                                      key.draw(2, 0.6F, 0.86F)};
  const float half = hit.face == kWallX ? hit.block.half.y : hit.block.half.x;
  const auto bays = static_cast<float>(floor_of(half * key.draw(2, 0.65F, 0.9F)));
  const Repeat bay(at.x + half, 2 * half / greater(bays, 1.0F));
  const Repeat storey(at.y - 0.2F, kStorey);
  if (kStorey * static_cast<float>(storey.index + 1) > hit.block.eaves) return wall;
  const Key window = side.at(bay.index).at(storey.index);
  const auto opening = [&](float margin) {
    return within(bay.offset, key.draw(1, 0.45F, 0.8F) + margin, blur) *
           within(storey.offset, 0.65F + margin, blur);
  };
  const float blind = within(storey.offset - 0.65F, greater(window.draw(1, -1, 1), 0.0F), blur);
  const Vec3f glass = mixed(window.draw(0, 0.5F, 1.5F) * Vec3f{0.2F, 0.26F, 0.33F},
                            {0.75F, 0.72F, window.draw(2, 0.5F, 0.75F)}, blind);
  return mixed(mixed(wall, {0.95F, 0.95F, 0.93F}, opening(0.1F)), glass,
               opening(0) * (1 - within(bay.offset, 0.03F, blur)));
}

SPLAT_HOST_DEVICE Vec3f roof_colour(const Hit& hit, Key side, Vec2<float> at, float blur) {
  const Key key = hit.block.key.at(6);
  if (hit.face == kTop) {
    const float inner =
        within(at.x, hit.block.half.x - 0.35F, blur) * within(at.y, hit.block.half.y - 0.35F, blur);
    const float felt = key.draw(0, 0.4F, 0.68F) * tiling(side, at, {3.5F, 1.1F}, blur);
    return mixed({0.78F, 0.77F, 0.74F}, felt * Vec3f{1, 0.98F, key.draw(1, 0.86F, 1.05F)}, inner);
  }
  const Vec3f clay{0.7F, key.draw(1, 0.34F, 0.46F), 0.28F};
  const Vec3f tile = mixed(clay, {0.38F, 0.4F, 0.45F}, clamped(key.draw(2, -1.5F, 2), 0.0F, 1.0F));
  return key.draw(0, 0.75F, 1.1F) * tiling(side, at, {0.3F, 0.36F}, blur) * tile;
}

SPLAT_HOST_DEVICE Vec3f car_colour(const Hit& hit, float blur) {
  const Key key = hit.block.key.at(1);
  const Vec3f bright{key.draw(0, 0.1F, 0.85F), key.draw(1, 0.1F, 0.45F), key.draw(2, 0.1F, 0.7F)};
  const Vec3f paint = key.draw(3) < 0.5F ? bright : key.draw(0, 0.15F, 0.92F) * Vec3f{1, 1, 1};
  const Vec3f at = hit.local;
  const float glass = hit.face == kTop ? 0 : within(at.z - hit.block.top + 0.2F, 0.17F, blur / 2);
  const float wheel = within(abs(at.x) - 1.3F, 0.32F, blur) * within(at.z, 0.6F, blur);
  return mixed(paint, {0.1F, 0.13F, 0.17F}, greater(glass, wheel));
}

SPLAT_HOST_DEVICE Vec3f leaf_colour(const Hit& hit, float blur) {
  const Key key = hit.block.key.at(30);
  // A stereographic map, which stretches the leaves in no direction.
  const float scale = 2 / greater(1 + hit.normal.z, 0.2F);
  const Vec2<float> at{scale * hit.local.x + 99 * hit.block.half.x, scale * hit.local.y};
  const float light = grain(key, at, 0.9F, scale * blur);
  return Vec3f{key.draw(0, 0.2F, 0.42F), key.draw(1, 0.38F, 0.5F), key.draw(2, 0.14F, 0.24F)} +
         light * Vec3f{0.11F, 0.13F, 0.06F};
}

// Of anything but the ground.
SPLAT_HOST_DEVICE Vec3f thing_colour(const Hit& hit, float blur) {
  const Block& block = hit.block;
  if (block.stuff == Stuff::leaves) return leaf_colour(hit, blur);
  if (block.stuff == Stuff::car) return car_colour(hit, blur);
  const float outward = hit.face == kWallX || hit.face == kSlopeX ? hit.local.x : hit.local.y;
  const Key side =
      block.key.at(10 + 2 * hit.face + static_cast<int>(hit.face != kTop && outward > 0));
  const Vec2<float> at = on_face(hit);
  const bool is_wall = hit.face == kWallX || hit.face == kWallY;
  const float stain = 1 + (is_wall ? 0.06F : 0.11F) * grain(side, at, 2.4F, blur);
  if (block.stuff == Stuff::fitting) {
    return stain * side.draw(0, 0.45F, 0.8F) * Vec3f{1, 0.92F, 0.84F};
  }
  return stain * (is_wall ? wall_colour(hit, side, at, blur) : roof_colour(hit, side, at, blur));
}

}  // namespace splat::sample::town
