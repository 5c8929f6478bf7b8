// From a field to a tidy mesh.
#include <gtest/gtest.h>

#include <numbers>

#include "base/threads.h"
#include "math/random.h"
#include "mesh/drawing.h"
#include "mesh/seams.h"
#include "mesh/simplify.h"
#include "mesh/sizing.h"
#include "mesh/test_shapes.h"
#include "mesh/tidying.h"

namespace splat::mesh::test {
namespace {

Field ball_field(float radius) {
  return field_of(static_cast<int>(radius) / kBrickSide + 1,
                  [=](Vec3f at) { return length(at) - radius; });
}

// Every case of a cube, many times over, within a closed shell.
Field froth() {
  uint64_t count = 0;
  return field_of(2, [&](Vec3f at) {
    const bool is_rim = largest(Vec3f{abs(at.x), abs(at.y), abs(at.z)}) > 14;
    return is_rim ? 1 : Random{1}.at(++count).uniform() - 0.5F;
  });
}

void expect_closed(const Mesh& mesh) {
  EXPECT_EQ(edges_of(mesh).repeated, 0);
  EXPECT_EQ(edges_of(mesh).open, 0);
}

TEST(Contour, ABallIsClosedFacesOutwardsAndHasItsVolume) {
  const Mesh mesh = surface_of(ball_field(12.3F));
  expect_closed(mesh);
  EXPECT_NEAR(volume_of(mesh) / (4 * std::numbers::pi / 3 * std::pow(12.3, 3)), 1, 0.01);
  for (const Vec3f vertex : mesh.positions) ASSERT_NEAR(length(vertex), 12.3, 0.05);
}

TEST(Contour, AnyFieldGivesAClosedSurface) {
  const Mesh mesh = surface_of(froth());
  EXPECT_GT(mesh.faces.size(), 50'000);
  expect_closed(mesh);
}

TEST(Contour, LeavesOutCubesWithAnUnknownCorner) {
  Field field = ball_field(5);
  for (size_t i = 0; i < field.keys.size(); ++i) {
    if (place_of(field.keys[i]).x < 0) field.bricks[i].distances.fill(kUnknown);
  }
  const Mesh mesh = surface_of(field);
  EXPECT_EQ(2 * mesh.faces.size(), surface_of(ball_field(5)).faces.size());
  for (const Vec3f vertex : mesh.positions) ASSERT_GE(vertex.x, -0.04);
}

TEST(Seams, PartsMeetWithoutACrackEvenIfTheirFieldsDifferAndTheyAreSimplified) {
  const std::array<Vec3d, 2> axes{{{0.6, 0.8, 0}, {0, 0, 1}}};
  constexpr double kEnd = Cell::kEndless;
  const std::vector<Cell> cells{
      {axes, {3, 5}}, {axes, {-kEnd, -kEnd}, {3, kEnd}}, {axes, {3, -kEnd}, {kEnd, 5}}};
  Seams seams(cells, 1);
  Mesh whole;
  for (size_t turn = 0; turn < cells.size(); ++turn) {
    const Field all = ball_field(45 + 0.4F * static_cast<float>(turn));
    Field own{1, {}, {}};
    for (size_t i = 0; i < all.keys.size(); ++i) {
      if (!seams.owns(turn, all.keys[i])) continue;
      own.keys.push_back(all.keys[i]);
      own.bricks.push_back(all.bricks[i]);
    }
    Mesh part = seams.contour(turn, std::move(own));
    simplify(part, 3000, {}, [&](Vec3f vertex) { return seams.is_shared(turn, vertex); });
    EXPECT_LE(part.faces.size(), 3000);
    drop_unused_vertices(part);
    append(whole, part);
  }
  EXPECT_GT(edges_of(whole).open, 0);
  weld(whole);
  unpinch(whole);
  expect_closed(whole);
}

TEST(Simplify, ALargeMeshStaysClosedKeepsMoreNearTheEyeAndIgnoresTheThreads) {
  const Mesh fine = surface_of(ball_field(130));
  ASSERT_GT(fine.faces.size(), 600'000);
  const std::array eyes{Vec3f{0, 0, 200}};
  Mesh mesh = fine;
  simplify(mesh, 250'000, eyes);
  Mesh alone = fine;
  with_threads(1, [&] { simplify(alone, 250'000, eyes); });
  EXPECT_TRUE(alone == mesh);
  unpinch(mesh);
  EXPECT_LE(mesh.faces.size(), 250'000);
  EXPECT_GT(mesh.faces.size(), 240'000);
  expect_closed(mesh);
  EXPECT_GT(std::ranges::count_if(mesh.faces,
                                  [&](const Face& face) { return mesh.positions[face[0]].z > 0; }),
            160'000);
  simplify(mesh, 2000, eyes);
  EXPECT_LE(mesh.faces.size(), 2000);
  EXPECT_NEAR(volume_of(mesh) / volume_of(fine), 1, 0.02);
}

TEST(Simplify, ARunThatCannotReachItsShareKeepsItsShape) {
  Mesh mesh = surface_of(ball_field(130));
  simplify(mesh, 60'000, {}, [](Vec3f at) { return at.z > 115; });
  EXPECT_LE(mesh.faces.size(), 60'000);
  for (const Face& face : mesh.faces)
    ASSERT_GT(length(mesh.positions[face[0]] + mesh.positions[face[1]]) / 2, 126);
}

TEST(Simplify, NoEdgeOfFrothIsLeftWithThreeFaces) {
  Mesh mesh = surface_of(froth());
  simplify(mesh, 20'000, {});
  ASSERT_GT(edges_of(mesh).repeated, 0);
  unpinch(mesh);
  EXPECT_EQ(edges_of(mesh).repeated, 0);
  EXPECT_GT(mesh.faces.size(), 5000);
}

TEST(Pieces, ASmallOneGoesUnlessItMayGoOn) {
  const Mesh both = surface_of(field_of(
      2, [](Vec3f at) { return lesser(length(at) - 6, length(at - Vec3f{11, 0, 0}) - 2); }));
  Mesh mesh = both;
  drop_small_pieces(mesh, 100, [](Vec3f at) { return at.x > 12; });
  EXPECT_TRUE(mesh == both);
  drop_small_pieces(mesh, 100);
  EXPECT_EQ(mesh.faces.size(), surface_of(ball_field(6)).faces.size());
}

TEST(Sizes, SuitThePhotosAndARefusalNamesOneThatFits) {
  const std::array parts{Survey{.pixel = 0.01, .bricks = 50'000, .farthest = 50, .pixels = 1e8},
                         Survey{}};
  EXPECT_FLOAT_EQ(sizes_for(parts, {size_t{8} << 30, {}}).voxel, 0.02F);
  const Sizes held = sizes_for(parts, {size_t{200} << 20, {}});
  EXPECT_TRUE(held.is_held_by_memory);
  EXPECT_GT(held.reduction, 1);
  for (const auto& [bytes, voxel] :
       {std::pair{size_t{200} << 20, 0.06}, {size_t{80} << 30, 1e-6}, {size_t{8} << 30, 500}}) {
    try {
      sizes_for(parts, {bytes, voxel, 3});
      ADD_FAILURE() << voxel;
    } catch (const UsageError& error) {
      const std::string text = error.what();
      const double named = std::stod(text.substr(text.find("; ") + 2));
      EXPECT_FLOAT_EQ(sizes_for(parts, {bytes, named, 3}).voxel, named / 3) << text;
    }
  }
  EXPECT_THROW(sizes_for(parts, {1000, {}}), Error);
}

TEST(Drawing, ShowsTheNearestFaceEvenOneThatReachesBehindTheCamera) {
  const Mesh mesh{{{-90, 1, -5}, {90, 1, -5}, {0, 1, 90}, {-1, -1, 4}, {1, -1, 4}, {0, 3, 4}},
                  {{0, 1, 2}, {3, 4, 5}},
                  {{255, 0, 0}, {255, 0, 0}, {255, 0, 0}, {0, 0, 255}, {0, 0, 255}, {0, 0, 255}}};
  const Photo picture =
      draw(mesh, {40, 40, 20, 20, 20, 20, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {}}, {0, 1, 0});
  EXPECT_EQ(picture.at(2, 2), (Rgba8{0, 255, 0, 255}));
  EXPECT_GT(picture.at(20, 23).b, 2 * picture.at(20, 23).r);
  EXPECT_GT(picture.at(20, 27).r, 2 * picture.at(20, 27).b);
}

}  // namespace
}  // namespace splat::mesh::test
