#include <gtest/gtest.h>

#include "base/ranges.h"
#include "data/sample/scene.h"
#include "mesh/depths.h"
#include "mesh/test_shapes.h"
#include "raster/devices.h"

namespace splat::mesh::test {
namespace {

class Fusing : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::string unavailable = describe(EngineKind::cuda).unavailable;
    if (GetParam() == "cuda" && !unavailable.empty()) GTEST_SKIP() << unavailable;
  }
  static Field fused(std::span<const DepthView> views, float voxel) {
    return (GetParam() == "cuda" ? fuse_on_card : fuse)(views, bricks_near(views, voxel, 2), voxel);
  }
};

TEST_P(Fusing, GivesTheFieldOfDoublePrecision) {
  constexpr float kVoxel = 0.06F;
  std::vector<DepthView> views = toy_views(10, 64);
  cut_far(views[1], 0.043);
  std::fill_n(&views[2].depths.at(0, 30), 64 * 5, 0);
  const Field field = fused(views, kVoxel);
  size_t known = 0;
  size_t different = 0;
  for (size_t i = 0; i < field.keys.size(); ++i) {
    for (int v = 0; v < kBrickVoxels; ++v) {
      Votes<double> votes;
      for (const Witness<double>& witness : mapped(views, &DepthView::witness<double>)) {
        const Vec3d seen = witness.camera.from_world(
            double{kVoxel} * voxel_in(place_of(field.keys[i]), v).as<double>());
        const Footing<double> footing = witness.footing_of(seen);
        votes.add(witness, seen, footing, witness.quad_at(footing.first), kVoxel);
      }
      known += votes.outcome() != kUnknown ? 1 : 0;
      different += abs(field.bricks[i].distances[v] - votes.outcome()) > 2 ? 1 : 0;
    }
  }
  EXPECT_GT(known, 8000);
  EXPECT_LT(different, known / 1000) << "only a vote on the edge of the band may differ";
}

INSTANTIATE_TEST_SUITE_P(, Fusing, testing::Values("cpu", "cuda"),
                         [](const auto& tested) { return tested.param; });

constexpr float kToyVoxel = 0.025F;  // Two pixels.

Mesh fused_toys(std::span<const DepthView> views) {
  return surface_of(fuse(views, bricks_near(views, kToyVoxel, 3), kToyVoxel));
}

size_t count_where(const Mesh& mesh, const std::function<bool(Vec3f)>& is_so) {
  return std::ranges::count_if(mesh.positions, is_so);
}

TEST(Fusion, FindsTheToysWithinAFractionOfAVoxel) {
  const Mesh mesh = fused_toys(toy_views(32, 200));
  double error = 0;
  double area = 0;
  double outward = 0;
  for (const Face& face : mesh.faces) {
    const Vec3f middle =
        (1.0F / 3) * (mesh.positions[face[0]] + mesh.positions[face[1]] + mesh.positions[face[2]]);
    const Vec3f own = 0.5F * mesh.area_of(face);
    area += length(own);
    error += length(own) * abs(distance_to_toys(middle));
    if (distance_to_toys(middle + 0.001F * normalized(own)) > distance_to_toys(middle))
      outward += length(own);
  }
  EXPECT_GT(area, 9);
  EXPECT_LT(error / area, 0.25 * kToyVoxel);
  EXPECT_GT(outward / area, 0.97);
  EXPECT_EQ(edges_of(mesh).repeated, 0);
}

TEST(Fusion, TheOtherViewsVoteAwayAFloaterThatThreeHave) {
  const sample::Solid floater = sample::sphere({0.3F, -0.3F, 0.7F}, 0.1F);
  const auto on_floater = [&](size_t witnesses) {
    std::vector<DepthView> views = toy_views(24, 200);
    for (DepthView& view : std::span(views).last(witnesses)) {
      const Raster<float> own = sample::Scene({{floater, {}}}).depth(view.camera);
      std::ranges::transform(view.depths.pixels, own.pixels, view.depths.pixels.begin(),
                             lesser<float>);
    }
    return count_where(fused_toys(views),
                       [&](Vec3f at) { return length(at - floater.centre) < 0.2F; });
  };
  EXPECT_EQ(on_floater(3), 0);
  EXPECT_GT(on_floater(24), 150);
}

TEST(Fusion, KeepsNothingOfOneViewpointOrOfPixelsThatAreLeftOut) {
  EXPECT_TRUE(fused_toys(std::vector(5, toy_views(1, 200)[0])).faces.empty());
  for (const float factor : {0.0F, -1.0F}) {
    std::vector<DepthView> views = toy_views(24, 200);
    for (DepthView& view : views) {
      const Pinhole<float> camera = view.camera.as<float>();
      for (int i = 0; i < 200 * 200; ++i) {
        float& depth = view.depths.pixels[i];
        const Vec3f point =
            camera.position() + depth * (camera.ray_through(i % 200, i / 200) * camera.rotation);
        if (std::isfinite(depth) && point.x > 0) depth *= factor;
      }
    }
    const Mesh mesh = fused_toys(views);
    EXPECT_GT(mesh.faces.size(), 10'000);
    EXPECT_EQ(count_where(mesh, [](Vec3f at) { return at.x > 4 * kToyVoxel; }), 0);
  }
}

TEST(Bricks, KeysGiveTheirPlacesBack) {
  constexpr int kLast = kFarthestVoxel / kBrickSide;
  for (const Place place : {Place{0, 0, 0}, {-1, 2, -300}, {kLast, -kLast, kLast}})
    EXPECT_EQ(place_of(key_of(place)), place);
  EXPECT_EQ(brick_at({-0.1F, 7.9F, -8}), (Place{-1, 0, -1}));
}

}  // namespace
}  // namespace splat::mesh::test
