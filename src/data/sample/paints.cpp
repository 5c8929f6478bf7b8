#include "data/sample/paints.h"

#include "data/sample/textures.h"

namespace splat::sample::paints {
namespace {

Vec3f grey(float change) { return greater(1 + change, 0.1F) * Vec3f{1, 1, 1}; }

Vec2<float> on_ground(const Spot& spot) { return {spot.point.x, spot.point.y}; }

// Each face takes another part of a pattern.
Vec2<float> on_wall(const Spot& spot) {
  const auto& [point, normal, blur] = spot;
  return {std::abs(normal.x) > 0.5F ? point.y + std::copysign(50.0F, normal.x)
                                    : point.x + std::copysign(150.0F, normal.y),
          point.z};
}

Vec3f weathered_blocks(Vec2<float> place, float blur, const Bond& bond, Vec3f joint_colour) {
  const auto [tone, hue, joint] = block_at(place, blur, bond);
  const Vec3f block = (1 + 0.5F * tone) * Vec3f{1 + 0.14F * hue, 1, 1 - 0.18F * hue};
  return grey(0.2F * mottle(place, blur, {1.1F, 5})) * mix(block, joint_colour, joint);
}

}  // namespace

Vec3f grass(const Spot& spot) {
  const float dry = mottle(on_ground(spot), spot.blur, {4.5F, 4, 0.65F});
  const float tufts = mottle(on_ground(spot), spot.blur, {0.3F, 3, 1});
  return grey(0.34F * tufts) *
         mix({0.7F, 0.9F, 0.8F}, {2.0F, 1.25F, 1.9F}, eased(0.25F + 0.55F * dry + 0.12F * tufts));
}

Vec3f gravel(const Spot& spot) {
  return grey(0.17F * mottle(on_ground(spot), spot.blur, {1.3F, 5, 1.15F}));
}

Vec3f paving(const Spot& spot) {
  return weathered_blocks(on_ground(spot), spot.blur, {0.8F, 0.55F, 0.04F}, {0.3F, 0.36F, 0.22F});
}

Vec3f masonry(const Spot& spot) {
  return weathered_blocks(on_wall(spot), spot.blur, {0.55F, 0.26F, 0.03F}, {1.35F, 1.5F, 1.7F});
}

Vec3f roof_tiles(const Spot& spot) {
  return weathered_blocks(on_wall(spot), spot.blur, {0.32F, 0.2F, 0.025F}, {0.3F, 0.35F, 0.4F});
}

Vec3f wood(const Spot& spot) {
  return grey(0.35F * mottle(Vec3f{1, 1, 0.2F} * spot.point, spot.blur, {0.12F, 2}));
}

Vec3f leaves(const Spot& spot) {
  const float light = mottle(spot.point, spot.blur, {0.3F, 3, 1.1F});
  return mix({0.2F, 0.25F, 0.3F}, {2.1F, 1.9F, 1.4F}, eased(0.45F + 0.5F * light));
}

}  // namespace splat::sample::paints
