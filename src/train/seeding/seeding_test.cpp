#include "train/seeding/seeding.h"

#include <algorithm>

#include "testing/settings.h"
#include "train/seeding/neighbours.h"
#include "train/sightings.h"
#include "train/test_scene.h"

namespace splat {
namespace {

TEST(Layout, FindsWhatTheCamerasLookAt) {
  const Layout layout = layout_of(ball_dataset(8, 4).train);
  EXPECT_LT(length(layout.centre - kBallCentre), 1e-3);
  EXPECT_NEAR(layout.up.z, 1, 1e-9);
  EXPECT_NEAR(layout.distance, 4, 1e-3);
  EXPECT_NEAR(layout.extent, 4.4, 1e-9);
  const Layout single = layout_of(ball_dataset(1, 4).train);
  EXPECT_GT(single.extent, 0);
  EXPECT_GT(single.distance, 0);
}

TEST(Neighbours, AreExactAcrossCells) {
  std::vector<Point> points = points_in_cube({.distance = 1}, 20'000, {3});
  const std::vector<Neighbours> found = find_neighbours(points);
  std::vector<float> squares(points.size());
  for (size_t i = 0; i < points.size(); i += 53) {
    std::ranges::transform(points, squares.begin(), [&](const Point& other) {
      return dot(other.position - points[i].position, other.position - points[i].position);
    });
    for (size_t k = 0; k < 3; ++k) {
      EXPECT_FLOAT_EQ(squares[found[i].index[k]], found[i].squared_distance[k]);
    }
    std::ranges::partial_sort(squares, squares.begin() + 4);
    for (size_t k = 0; k < 3; ++k) EXPECT_FLOAT_EQ(found[i].squared_distance[k], squares[k + 1]);
  }
}

TEST(Seeding, CarvedPointsLieNearTheSurfaceWithItsColour) {
  const Dataset dataset = ball_dataset(12, 64);
  const auto points = points_from_photos(dataset.train, layout_of(dataset.train), 500, {1});
  ASSERT_GT(points.size(), 450);
  double mean_radius = 0;
  for (const Point& point : points) {
    const Vec3d offset = point.position.as<double>() - kBallCentre;
    EXPECT_LT(length(offset), 1.15);
    EXPECT_EQ(point.colour.x > 0.5, offset.z > 0);
    mean_radius += length(offset) / static_cast<double>(points.size());
  }
  EXPECT_GT(mean_radius, 0.9);
}

TEST(Seeding, OpaquePhotosStillGivePoints) {
  Dataset dataset = ball_dataset(3, 8);
  for (View& view : dataset.train)
    view.photo = std::make_shared<Photo>(8, 8, Rgba8{0, 255, 0, 255});
  const auto points = points_from_photos(dataset.train, layout_of(dataset.train), 50, {1});
  ASSERT_EQ(points.size(), 50);
  EXPECT_FLOAT_EQ(points[0].colour.y, 1);
}

TEST(Seeding, PointsAreMultipliedOrThinnedWithinTheBudget) {
  Dataset dataset = ball_dataset(3, 4);
  const Layout layout = layout_of(dataset.train);
  dataset.points = points_in_cube(layout, 100, {1});
  const Settings settings = settings_with({"seeding.densify=2.5", "seeding.share=0.5"});
  EXPECT_EQ(seed_splats(dataset, layout, {}, settings, 1000).size(), 250);
  EXPECT_EQ(seed_splats(dataset, layout, {}, settings, 300).size(), 150);
  EXPECT_EQ(seed_splats(dataset, layout, {}, settings, 60).size(), 30);
  EXPECT_EQ(seed_splats(dataset, layout, {}, settings, 1).size(), 1);
}

TEST(Seeding, SizeIsTheRmsDistanceToThreeNeighbours) {
  Dataset dataset = ball_dataset(3, 4);
  dataset.points = {{{0, 0, 0}, {1, 0.5F, 0}}, {{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 5}}, {{9, 9, 9}}};
  const Layout layout = layout_of(dataset.train);
  const Settings settings = settings_with({"preset=reference"});
  const Splats splats = seed_splats(dataset, layout, {}, settings, 99);
  EXPECT_FLOAT_EQ(std::exp(splats.log_scales[0].x), 3);
  EXPECT_FLOAT_EQ(sigmoid(splats.opacity_logits[0]), 0.1F);
  EXPECT_FLOAT_EQ(splats.sh[0].x, 1.7724539F);

  dataset.points.assign(9000, {});
  EXPECT_TRUE(std::isfinite(seed_splats(dataset, layout, {}, settings, 9000).log_scales[0].x));
}

TEST(Sightings, FindTheNearestSurfaceDespiteAStray) {
  Dataset dataset = ball_dataset(8, 40);
  dataset.points = points_from_photos(dataset.train, layout_of(dataset.train), 500, {1});
  const float nearest = nearest_depths(dataset)[0];
  EXPECT_NEAR(nearest, 3, 0.35);
  dataset.points.push_back({(kBallCentre + Vec3d{3.5, 0, 0}).as<float>(), {}});
  EXPECT_NEAR(nearest_depths(dataset)[0], nearest, 0.05);
}

}  // namespace
}  // namespace splat
