#include "data/sample/outdoor_scene.h"

#include <array>
#include <numbers>

#include "data/sample/paints.h"
#include "data/sample/textures.h"
#include "math/random.h"

namespace splat::sample {
namespace {

using Things = std::vector<Thing>;

constexpr Vec3f kUpward{0, 0, 1};
constexpr Vec3f kTimber{0.13F, 0.085F, 0.05F};
constexpr Vec3f kIron{0.025F, 0.027F, 0.03F};
constexpr Vec3f kTrim{0.68F, 0.67F, 0.62F};
constexpr Vec3f kStone{0.40F, 0.29F, 0.20F};
constexpr float kEaves = 2 * kHouse.z;

// A lawn, with a terrace round the house and a gravel path that leads to it.
Vec3f garden(const Spot& spot) {
  const float x = spot.point.x;
  const float y = spot.point.y;
  const float from_house = greater(std::abs(x) - kHouse.x, std::abs(y) - kHouse.y);
  const float from_ring = kPath.y * std::abs(length(Vec3f{x / kPath.x, y / kPath.y, 0}) - 1);
  const float from_path =
      y < 0 ? lesser(from_ring, std::abs(x - 0.3F * std::sin(0.5F * y))) : from_ring;
  const float paved = past_edge(1.7F - from_house, spot.blur);
  const float gravelled = past_edge(0.85F - from_path, spot.blur + 0.1F);
  Vec3f colour{};
  if (paved < 1 && gravelled < 1) colour = Vec3f{0.095F, 0.17F, 0.035F} * paints::grass(spot);
  if (paved < 1 && gravelled > 0) {
    colour = mix(colour, Vec3f{0.36F, 0.30F, 0.22F} * paints::gravel(spot), gravelled);
  }
  if (paved > 0) colour = mix(colour, Vec3f{0.29F, 0.28F, 0.26F} * paints::paving(spot), paved);
  return (0.65F + 0.35F * eased(from_house / 1.5F)) * colour;  // The walls hide part of the sky.
}

// `out` is the way that its wall faces, and `place` is on that wall.
void add_window(Things& things, Vec3f place, Vec3f out, Vec3f shutters) {
  const Vec3f along{std::abs(out.y), std::abs(out.x), 0};
  const auto panel = [&](float shift, float half_width, float half_height, float proud) {
    return box(place + shift * along,
               half_width * along + proud * (out * out) + half_height * kUpward);
  };
  things.push_back({panel(0, 0.5F, 0.62F, 0.03F), kTrim});
  for (const float side : {-1.0F, 1.0F}) {
    things.push_back({panel(side * 0.23F, 0.19F, 0.53F, 0.035F), {0.03F, 0.045F, 0.07F}});
    things.push_back({panel(side * 0.73F, 0.21F, 0.62F, 0.05F), shutters, paints::wood});
  }
}

void add_house(Things& things) {
  constexpr float kRise = 1.15F;  // Half the roof's height.
  things.push_back({box({0, 0, kHouse.z}, kHouse), kStone, paints::masonry});
  things.push_back(
      {box({0, kHouse.y, kHouse.z}, {kHouse.x + 0.02F, 0.02F, kHouse.z}), {0.8F, 0.8F, 0.8F}});
  things.push_back({gable({0, 0, kEaves + kRise}, {kHouse.x + 0.25F, kHouse.y + 0.35F, kRise}),
                    {0.30F, 0.095F, 0.05F},
                    paints::roof_tiles});
  things.push_back(
      {gable({0, 0, kEaves + kRise - 0.08F}, {kHouse.x + 0.27F, kHouse.y + 0.1F, kRise - 0.07F}),
       kTimber, paints::wood});
  things.push_back({box({2.4F, -0.7F, 6.7F}, {0.4F, 0.3F, 0.8F}), kStone, paints::masonry});
  things.push_back({box({0, -kHouse.y, 1.1F}, {0.62F, 0.03F, 1.1F}), kTrim});
  things.push_back(
      {box({0, -kHouse.y, 1.05F}, {0.52F, 0.04F, 1.05F}), {0.3F, 0.03F, 0.025F}, paints::wood});
  constexpr Vec3f kGreen{0.03F, 0.14F, 0.09F};
  constexpr Vec3f kNavy{0.04F, 0.09F, 0.22F};
  for (const Vec2<float> at :
       {Vec2<float>{-2.7F, 1.4F}, {2.5F, 1.4F}, {-2.2F, 3.5F}, {0.9F, 3.5F}}) {
    add_window(things, {at.x, -kHouse.y, at.y}, {0, -1, 0}, kGreen);
  }
  add_window(things, {kHouse.x, -1.1F, 1.5F}, {1, 0, 0}, kNavy);
  add_window(things, {kHouse.x, 0.8F, 3.4F}, {1, 0, 0}, kNavy);
  add_window(things, {-kHouse.x, 0.3F, 2.6F}, {-1, 0, 0}, kGreen);
  // An aerial.
  things.push_back({rod({-2.5F, 0, 6.8F}, {-2.5F, 0, 8.4F}, 0.02F), kIron});
  for (const float z : {7.7F, 8.0F, 8.3F}) {
    things.push_back({rod({-2.9F, -0.3F, z}, {-2.1F, 0.3F, z}, 0.012F), kIron});
  }
}

void add_wire(Things& things, Vec3f from, Vec3f to) {
  constexpr int kPieces = 16;
  const auto point = [&](int i) {
    const float t = static_cast<float>(i) / kPieces;
    return mix(from, to, t) - (0.16F * length(to - from) * t * (1 - t)) * kUpward;
  };
  for (int i = 0; i < kPieces; ++i) things.push_back({rod(point(i), point(i + 1), 0.014F), kIron});
}

void add_poles(Things& things) {
  constexpr std::array<Vec3f, 4> kTops{
      {{-23, -9, 6.5F}, {-6.5F, -5.2F, 6.5F}, {7, -4.8F, 6.5F}, {23, -8, 6.5F}}};
  constexpr Vec3f kArm{0, 0.6F, 0};
  for (size_t i = 0; i < kTops.size(); ++i) {
    const Vec3f top = kTops[i];
    things.push_back({rod({top.x, top.y, 0}, top + 0.3F * kUpward, 0.09F), kTimber, paints::wood});
    things.push_back({rod(top - 1.15F * kArm, top + 1.15F * kArm, 0.04F), kTimber});
    if (i == 0) continue;
    add_wire(things, kTops[i - 1] - kArm, top - kArm);
    add_wire(things, kTops[i - 1] + kArm, top + kArm);
  }
  add_wire(things, kTops[2], {kHouse.x, -2, kEaves});
  // A washing line and a lamp, before the white wall.
  for (const float x : {-3.4F, 1.2F})
    things.push_back({rod({x, 5.8F, 0}, {x, 5.8F, 2.2F}, 0.03F), kIron});
  add_wire(things, {-3.4F, 5.8F, 2.15F}, {1.2F, 5.8F, 2.15F});
  things.push_back({rod({5.6F, 5, 0}, {5.6F, 5, 3.6F}, 0.04F), kIron});
  things.push_back({sphere({5.6F, 5, 3.75F}, 0.2F), kTrim});
}

// Clumps of leaves, on an ellipsoid with these half-axes.
void add_foliage(Things& things, Vec3f centre, Vec3f half, int clumps, Random random) {
  const Vec3f green = mix({0.04F, 0.10F, 0.025F}, {0.13F, 0.17F, 0.03F}, random.uniform());
  const float radius = 2.1F * half.x / std::sqrt(static_cast<float>(clumps));
  things.push_back({sphere(centre, 0.8F * lesser(half.x, half.z)), 0.5F * green, paints::leaves});
  for (int i = 0; i < clumps; ++i) {
    const Random draw = random.at(i);
    const Vec3f out = (0.7F + 0.35F * draw.at(4).uniform()) * normalized(draw.normal3());
    things.push_back({sphere(centre + half * out, radius * (0.6F + 0.6F * draw.at(5).uniform())),
                      (1 + 0.3F * out.z) * green, paints::leaves});
  }
}

void add_tree(Things& things, Vec3f foot, float height, int clumps, Random random) {
  const Vec3f crown = foot + (0.64F * height) * kUpward;
  const float width = height * (0.24F + 0.12F * random.at(0).uniform());
  things.push_back({rod(foot, crown, 0.03F * height), kTimber, paints::wood});
  add_foliage(things, crown, {width, width, 0.34F * height}, clumps, random.at(1));
}

// Structure from motion needs something to hold on to while it passes the white wall.
void add_raised_beds(Things& things) {
  for (const Vec2<float> at : {Vec2<float>{-4.6F, 7}, {-0.3F, 8.2F}, {4, 7.2F}}) {
    things.push_back({box({at.x, at.y, 0.27F}, {1.3F, 0.5F, 0.27F}), kStone, paints::masonry});
    things.push_back({box({at.x, at.y, 0.55F}, {1.35F, 0.55F, 0.02F}), kTimber, paints::gravel});
    add_foliage(things, {at.x + 0.1F * at.x, at.y, 0.75F}, {0.35F, 0.35F, 0.3F}, 16,
                Random{things.size()});
  }
}

void add_plants(Things& things) {
  const Random random{1};
  // Each is x, y and size. The trees leave open the diagonals, from which the far views look.
  constexpr std::array<Vec3f, 7> kTrees{{{21, 2.5F, 8},
                                         {3, 21, 7},
                                         {-5.5F, 23, 9},
                                         {-21, 4, 7.5F},
                                         {-23, -3.5F, 5.5F},
                                         {-4.5F, -21, 8.5F},
                                         {5, -23, 6}}};
  constexpr std::array<Vec3f, 8> kBushes{{{-6.8F, 2.6F, 0.9F},
                                          {-6.9F, 1.1F, 0.6F},
                                          {7, 1.5F, 0.8F},
                                          {-2.6F, -5.4F, 0.6F},
                                          {3, -5.5F, 0.7F},
                                          {18, -4, 1.1F},
                                          {-18, -6, 1},
                                          {5, 17.5F, 1.2F}}};
  for (const auto& [x, y, height] : kTrees)
    add_tree(things, {x, y, 0}, height, 90, random.at(things.size()));
  for (const auto& [x, y, size] : kBushes) {
    add_foliage(things, {x, y, 0.6F * size}, {size, size, 0.8F * size}, 30,
                random.at(things.size()));
  }
  constexpr int kFarTrees = 44;
  for (int i = 0; i < kFarTrees; ++i) {
    const Random draw = random.at(things.size());
    const float angle =
        2 * std::numbers::pi_v<float> * (static_cast<float>(i) + draw.at(2).uniform()) / kFarTrees;
    const float distance = 42 + 30 * draw.at(3).uniform();
    add_tree(things, distance * Vec3f{std::cos(angle), std::sin(angle), 0},
             5 + 6 * draw.at(4).uniform(), 16, draw);
  }
}

}  // namespace

std::vector<Thing> outdoor_things() {
  Things things{{box({0, 0, -1}, {2000, 2000, 1}), {1, 1, 1}, garden}};
  add_house(things);
  add_poles(things);
  add_plants(things);
  add_raised_beds(things);
  return things;
}

}  // namespace splat::sample
