#include "run/sketch.h"

#include <gtest/gtest.h>

#include <numbers>

#include "run/overview.h"

namespace splat {
namespace {

struct Model {
  std::vector<View> views;
  std::vector<Point> points;
};

// Level cameras on a ring around a small red ball, with -Y up, in a frame that is then changed.
Model ring(const Mat3<double>& turn = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, double scale = 1,
           Vec3d shift = {}) {
  Model model;
  for (int i = 0; i < 24; ++i) {
    const double angle = i * std::numbers::pi / 12;
    const Vec3d ahead{std::sin(angle), 0, std::cos(angle)};
    const Mat3<double> rotation{turn * cross({0, 1, 0}, ahead), turn * Vec3d{0, 1, 0},
                                turn * ahead};
    const Vec3d position = -3 * scale * rotation.z + shift;
    model.views.push_back(
        {.camera = {40, 30, 40, 40, 20, 15, rotation, -1.0 * (rotation * position)}});
  }
  for (int i = 0; i < 500; ++i) {
    const Vec3d place = 0.3 * normalized(Vec3d{std::sin(i), std::cos(1.7 * i), std::sin(2.3 * i)});
    model.points.push_back({(scale * (turn * place) + shift).as<float>(), {1, 0, 0}});
  }
  return model;
}

Sketch sketched(const Model& model) { return sketch_of(model.views, model.points); }

TEST(Sketch, IsTheSameInAnyFrame) {
  const Sketch plain = sketched(ring());
  const Sketch moved = sketched(ring(rotation_matrix(Quat<double>{1, 2, -3, 4}), 500, {70, 8, -9}));
  ASSERT_EQ(moved.cameras.size(), 24);
  ASSERT_EQ(moved.points.size(), 500);
  for (size_t i = 0; i < 24; ++i) {
    EXPECT_LT(length(plain.cameras[i].corners[0] - moved.cameras[i].corners[0]), 1e-4);
    EXPECT_LT(length(plain.points[i].position - moved.points[i].position), 1e-4);
  }
  const Frustum& first = moved.cameras[0];
  EXPECT_GT(first.corners[0].z, first.apex.z);
  EXPECT_LT(first.corners[0].y, first.apex.y);
}

TEST(Sketch, IsNotShrunkByStrays) {
  Model model = ring();
  model.points.push_back({{1e9, 0, 0}});
  model.views.push_back(model.views.back());
  model.views.back().camera.translation.z = 1e6;
  EXPECT_NEAR(sketched(model).cameras[0].apex.z, sketched(ring()).cameras[0].apex.z, 0.01);
}

TEST(Overview, ShowsThePointsAmidTheCamerasInTheirOrder) {
  const Photo picture = overview_of(sketched(ring()));
  const int side = picture.height;
  // The mean place, in the view from above, of the pixels of some colour.
  const auto place_of = [&](const auto& is_wanted) {
    Vec3d sum{};
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        if (is_wanted(picture.at(x, y))) sum += {1.0 * x / side, 1.0 * y / side, 1};
      }
    }
    return (1 / sum.z) * sum;
  };
  const Vec3d red = place_of([](Rgba8 p) { return p.r > 200 && p.g < 60; });
  EXPECT_NEAR(red.x, 0.5, 0.02);
  EXPECT_NEAR(red.y, 0.5, 0.02);
  EXPECT_LT(place_of([](Rgba8 p) { return p.b > p.g + 20; }).x, 0.45);  // They go left first.
  EXPECT_LT(place_of([](Rgba8 p) { return p.g > p.r + 80 && p.g > p.b + 40; }).y, 0.2);
}

TEST(Overview, DrawsALoneCameraOrNone) {
  const Photo none = overview_of(sketched({}));
  EXPECT_NE(overview_of(sketched({{ring().views[5]}, {}})), none);
}

}  // namespace
}  // namespace splat
