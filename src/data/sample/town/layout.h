// What stands in the town, and where a ray meets it. The town is an endless grid of lots, each made
// from a hash of its place whenever a ray crosses it. Lengths are in metres, with +Z up.
#pragma once

#include <cstdint>

#include "math/vec.h"

namespace splat::sample::town {

// In a lot's own frame, y runs from the middle of its street to the back of its garden.
inline constexpr float kLotWidth = 18;
inline constexpr float kLotDepth = 26;
inline constexpr float kKerb = 3.6F;   // From the middle of a street.
inline constexpr float kFence = 5.2F;  // Likewise: the far side of the pavement.
inline constexpr float kStorey = 2.9F;
inline constexpr float kSkyline = 17.5F;  // Nothing is higher.

// As Random, in the 32 bits that a GPU is quick with.
struct Key {
  uint32_t bits;

  [[nodiscard]] SPLAT_HOST_DEVICE Key at(int counter) const {
    uint32_t x = bits + static_cast<uint32_t>(counter) * 0x9e3779b9U;
    x = (x ^ (x >> 16)) * 0x7feb352dU;
    x = (x ^ (x >> 15)) * 0x846ca68bU;
    return {x ^ (x >> 16)};
  }
  // Four independent draws, numbered from 0.
  [[nodiscard]] SPLAT_HOST_DEVICE float draw(int which, float low = 0, float high = 1) const {
    return low + (high - low) / 255 * static_cast<float>((bits >> (8 * which)) & 255);
  }
};

SPLAT_HOST_DEVICE int floor_of(float value) {
  const auto whole = static_cast<int>(value);
  return whole - static_cast<int>(value < static_cast<float>(whole));
}

enum class Use : uint8_t { house, flats, park, side_street };

struct Lot {
  Key key;
  Use use;
  Vec2<float> corner;  // On its street.
  float facing;        // The sign of its y in the world.

  // Rows of lots face each other across a street, and stand back to back.
  SPLAT_HOST_DEVICE Lot(int column, int row)
      : key(Key{1}.at(column).at(row)),
        corner{kLotWidth * static_cast<float>(column),
               kLotDepth * static_cast<float>(row + (row & 1))},
        facing((row & 1) != 0 ? -1 : 1) {
    const auto shift = static_cast<int>(Key{2}.at(row >> 1).bits % 6);
    const float draw = key.draw(0);
    use = draw < 0.62F ? Use::house : (draw < 0.88F ? Use::flats : Use::park);
    if ((column + shift) % 6 == 0) use = Use::side_street;
  }

  [[nodiscard]] SPLAT_HOST_DEVICE bool is_built() const {
    return use == Use::house || use == Use::flats;
  }
  [[nodiscard]] SPLAT_HOST_DEVICE Vec3f from_world(Vec3f point) const {
    return {point.x - corner.x, facing * (point.y - corner.y), point.z};
  }
};

struct Ray {
  Vec3f from, along;

  [[nodiscard]] SPLAT_HOST_DEVICE Vec3f at(float t) const { return from + t * along; }
};

enum class Stuff : uint8_t { ground, building, fitting, car, leaves };

// A box on the ground. Above its eaves, its sides lean in up to a flat top.
struct Block {
  Stuff stuff;
  Key key;
  Vec2<float> centre, half;
  float eaves, top;
  Vec2<float> slope{};  // Of the faces toward ±x and ±y. With 0 the wall goes on up.
  float turn = 0;       // About Z, in radians. It must be small.
};

enum Face : uint8_t { kWallX, kWallY, kSlopeX, kSlopeY, kTop };

struct Hit {
  float t;
  Vec3f normal{0, 0, 1};
  Block block{};  // For leaves, `half` is the radius of their ball.
  Vec3f local{};  // From the middle of the block's base.
  Face face = kTop;
};

// The part of a ray that lies within every plane so far.
struct Span {
  float enter, leave;
  Vec3f normal{};
  Face face = kTop;

  SPLAT_HOST_DEVICE void clip(const Ray& ray, Vec3f outward, float offset, Face name) {
    const float speed = dot(outward, ray.along);
    const float room = offset - dot(outward, ray.from);
    if (speed >= 0) {
      leave = lesser(leave, room / greater(speed, 1e-12F));
    } else if (const float t = room / speed; t > enter) {
      *this = {t, leave, outward, name};
    }
  }
};

SPLAT_HOST_DEVICE Vec3f turned(Vec3f v, float turn) {
  const float cosine = 1 - turn * turn / 2;
  return {cosine * v.x - turn * v.y, turn * v.x + cosine * v.y, v.z};
}

SPLAT_HOST_DEVICE void meet_block(const Ray& in_lot, const Block& block, Hit& hit) {
  const Ray ray{turned(in_lot.from - Vec3f{block.centre.x, block.centre.y, 0}, -block.turn),
                turned(in_lot.along, -block.turn)};
  Span span{0, hit.t};
  span.clip(ray, {0, 0, 1}, block.top, kTop);
  span.clip(ray, {1, 0, 0}, block.half.x, kWallX);
  span.clip(ray, {-1, 0, 0}, block.half.x, kWallX);
  if (span.enter >= span.leave) return;
  span.clip(ray, {0, 1, 0}, block.half.y, kWallY);
  span.clip(ray, {0, -1, 0}, block.half.y, kWallY);
  if (span.enter >= span.leave) return;
  if (const float slope = block.slope.x; slope > 0) {
    span.clip(ray, {slope, 0, 1}, block.eaves + slope * block.half.x, kSlopeX);
    span.clip(ray, {-slope, 0, 1}, block.eaves + slope * block.half.x, kSlopeX);
  }
  if (const float slope = block.slope.y; slope > 0) {
    span.clip(ray, {0, slope, 1}, block.eaves + slope * block.half.y, kSlopeY);
    span.clip(ray, {0, -slope, 1}, block.eaves + slope * block.half.y, kSlopeY);
  }
  if (span.enter >= span.leave || span.enter == 0) return;
  hit = {span.enter, normalized(turned(span.normal, block.turn)), block, ray.at(span.enter),
         span.face};
}

// Where the ray enters the ball, which may be behind its start, or else infinity.
SPLAT_HOST_DEVICE float ball_entry(const Ray& ray, Vec3f centre, float radius) {
  const float per_square = 1 / dot(ray.along, ray.along);
  const float nearest = dot(centre - ray.from, ray.along) * per_square;
  const Vec3f miss = ray.at(nearest) - centre;
  const float spare = radius * radius - dot(miss, miss);
  return spare > 0 ? nearest - sqrt(spare * per_square) : INFINITY;
}

// Its crown is a cluster of balls, within `reach` of its trunk.
SPLAT_HOST_DEVICE void meet_tree(const Ray& ray, Key key, Vec2<float> place, float reach,
                                 Hit& hit) {
  const Vec3f middle{place.x, place.y, reach * key.draw(3, 1.3F, 2.2F)};
  const float aside = (place.x - ray.from.x) * ray.along.y - (place.y - ray.from.y) * ray.along.x;
  const float level = ray.along.x * ray.along.x + ray.along.y * ray.along.y;
  if (aside * aside > reach * reach * level) return;
  if (aside * aside <= 0.1F * level) {
    meet_block(ray, {Stuff::fitting, key, place, {0.2F, 0.2F}, middle.z, middle.z}, hit);
  }
  if (ball_entry(ray, middle, reach) >= hit.t) return;
  for (int i = 0; i < 9; ++i) {
    const Key ball = key.at(i);
    const Vec3f out{ball.draw(0, -1, 1), ball.draw(1, -1, 1), ball.draw(2, -0.6F, 1)};
    const float radius = reach * (i == 0 ? 0.68F : ball.draw(3, 0.3F, 0.5F));
    const Vec3f centre = middle + (i == 0 ? 0 : reach - radius) * normalized(out);
    if (const float t = ball_entry(ray, centre, radius); t > 0 && t < hit.t) {
      const Vec3f local = ray.at(t) - centre;
      hit = {t, (1 / radius) * local, {Stuff::leaves, key, {}, {radius, radius}}, local};
    }
  }
}

SPLAT_HOST_DEVICE Block main_building(const Lot& lot) {
  const Key key = lot.key.at(1);
  const Key size = key.at(1);
  const Vec2<float> centre{kLotWidth / 2 + key.draw(0, -1, 1), key.draw(1, 12.5F, 14)};
  if (lot.use == Use::flats) {
    const float top = 0.7F + kStorey * static_cast<float>(2 + size.bits % 4);
    return {
        Stuff::building, key, centre, {size.draw(1, 5, 7.5F), size.draw(2, 4.5F, 6.5F)}, top, top};
  }
  const float pitch = size.draw(3, 0.45F, 0.95F);
  const float style = key.draw(2);  // Gables to the sides, hips, or a gable to the street.
  return {Stuff::building,
          key,
          centre,
          {size.draw(1, 4, 6.4F), size.draw(2, 3.4F, 5)},
          0.3F + kStorey * static_cast<float>(1 + size.bits % 2),
          kSkyline,
          {style > 0.45F ? pitch : 0, style < 0.75F ? pitch : 0},
          key.draw(3, -0.14F, 0.14F)};
}

// A house has a chimney and a wing; flats have two housings on their roof.
SPLAT_HOST_DEVICE Block annex_of(const Block& main, int which) {
  const Key key = main.key.at(2 + which);
  const Vec2<float> place{main.centre.x + main.half.x * key.draw(0, -0.55F, 0.55F),
                          main.centre.y + main.half.y * key.draw(1, -0.55F, 0.55F)};
  if (main.top == main.eaves) {
    const float top = main.top + key.draw(2, 0.6F, 2);
    return {
        Stuff::fitting, key, place, {key.draw(3, 0.5F, 1.7F), key.draw(2, 0.5F, 1.5F)}, top, top};
  }
  const float pitch = greater(main.slope.x, main.slope.y);
  if (which == 0) {
    const float top = main.eaves + pitch * (main.slope.y > 0 ? main.half.y : main.half.x) + 0.3F;
    return {Stuff::fitting, key, place, {0.4F, 0.3F}, top, top, {}, main.turn};
  }
  return {Stuff::building,
          main.key,
          {place.x, main.centre.y + key.draw(2, 2.5F, 4.5F)},
          {key.draw(3, 2, 3), 3.6F},
          kStorey,
          kSkyline,
          {pitch, 0},
          main.turn};
}

SPLAT_HOST_DEVICE void meet_cars(const Ray& ray, const Lot& lot, Hit& hit) {
  for (int i = 0; i < 3; ++i) {
    const Key key = lot.key.at(10 + i);
    if (key.draw(0) > 0.45F) continue;
    const Vec2<float> place{6 * static_cast<float>(i) + key.draw(1, 2.5F, 3.5F), 2.5F};
    const Vec2<float> half{key.draw(2, 1.9F, 2.4F), 0.88F};
    meet_block(ray, {Stuff::car, key, place, half, 0.85F, key.draw(3, 1.35F, 1.6F), {0.55F, 2.6F}},
               hit);
  }
}

// They stand in two lines down the lot's sides, but not beside a building.
SPLAT_HOST_DEVICE void meet_trees(const Ray& ray, const Lot& lot, Hit& hit) {
  const bool is_built = lot.is_built();
  for (int i = 0; i < 6; ++i) {
    const Key key = lot.key.at(20 + i);
    const int rank = i / 2;
    if (key.draw(0) > (is_built ? (rank == 2 ? 0.55F : 0.3F) : 0.75F) || (is_built && rank == 1)) {
      continue;
    }
    const float reach = key.draw(1, 1.5F, is_built && rank == 0 ? 2.2F : 3.3F);
    const float inset = reach + key.draw(2, 0, lot.use == Use::side_street ? 0.3F : 3);
    const float y = rank == 2 ? kLotDepth - reach : 6 + 8 * static_cast<float>(rank);
    meet_tree(ray, key, {i % 2 == 0 ? inset : kLotWidth - inset, y}, reach, hit);
  }
}

// The ray is in the lot's frame, and crosses it from `enter` to `leave`.
SPLAT_HOST_DEVICE void meet_lot(const Ray& ray, const Lot& lot, float enter, float leave,
                                Hit& hit) {
  const Vec3f first = ray.at(enter);
  const Vec3f last = ray.at(leave);
  const auto crosses = [&](float front, float back, float height) {
    return greater(first.y, last.y) > front && lesser(first.y, last.y) < back &&
           lesser(first.z, last.z) < height;
  };
  if (lot.is_built() && crosses(5.5F, 23, kSkyline)) {
    const Block main = main_building(lot);
    for (int i = 0; i < 3; ++i) meet_block(ray, i == 0 ? main : annex_of(main, i - 1), hit);
  }
  if (lot.use != Use::side_street && crosses(1.3F, kKerb, 1.7F)) meet_cars(ray, lot, hit);
  if (crosses(2.5F, kLotDepth, 11)) meet_trees(ray, lot, hit);
}

// The first thing on a ray that rises or falls. If there is none, the stuff is `ground`.
SPLAT_HOST_DEVICE Hit cast(const Ray& ray) {
  const float to_ground = -ray.from.z / ray.along.z;
  const float to_skyline = (kSkyline - ray.from.z) / ray.along.z;
  Hit hit{greater(to_ground, to_skyline)};
  float enter = greater(lesser(to_ground, to_skyline), 0.0F);
  int column = floor_of(ray.at(enter).x / kLotWidth);
  int row = floor_of(ray.at(enter).y / kLotDepth);
  const auto exit_of = [](int cell, float size, float from, float along) {
    return along == 0 ? INFINITY : (size * static_cast<float>(cell + (along > 0)) - from) / along;
  };
  while (enter < hit.t) {
    const float exit_x = exit_of(column, kLotWidth, ray.from.x, ray.along.x);
    const float exit_y = exit_of(row, kLotDepth, ray.from.y, ray.along.y);
    const float leave = lesser(lesser(exit_x, exit_y), hit.t);
    const Lot lot(column, row);
    meet_lot({lot.from_world(ray.from), {ray.along.x, lot.facing * ray.along.y, ray.along.z}}, lot,
             enter, leave, hit);
    if (hit.block.stuff != Stuff::ground) {
      hit.normal.y *= lot.facing;
      break;
    }
    if (exit_x < exit_y) {
      column += ray.along.x > 0 ? 1 : -1;
    } else {
      row += ray.along.y > 0 ? 1 : -1;
    }
    enter = leave;
  }
  return hit;
}

}  // namespace splat::sample::town
