// Masks, exposure, poses, antialiasing and the other kinds of render, on every engine.
#include <numbers>
#include <numeric>

#include "math/trust.h"
#include "testing/compare.h"

namespace splat::test {
namespace {

using Corrections = SubjectTest<>;

// Hides the left of the first two views. A stripe of the first photo is clipped white.
Scene masked_scene() {
  Scene scene = with_gentle_adam(mixed_scene());
  for (size_t i = 0; i < 2; ++i) {
    View& view = scene.views[i];
    Mask mask(view.camera.width, view.camera.height, 1);
    Photo photo = *view.photo;
    for (int y = 0; y < mask.height; ++y) {
      for (int x = 0; x < 20; ++x) mask.at(x, y) = 0;
      for (int x = 22; x < 29; ++x) photo.at(x, y) = {255, 255, 255, 255};
    }
    view.mask = std::make_shared<Mask>(mask);
    view.photo = std::make_shared<Photo>(photo);
  }
  return scene;
}

std::vector<Column> feedback_columns(const Feedback& feedback) {
  const auto column = [](const char* name, Vec3d value) {
    return column_of(name, std::vector{value.as<float>()});
  };
  std::vector columns{column("photo", feedback.photo), column("render", feedback.render),
                      column("turn", feedback.pose.turn), column("shift", feedback.pose.shift)};
  for (const Vec3d gradient : feedback.stages.of) columns.push_back(column("stage", gradient));
  return columns;
}

#define NAME(name, setting, scope, rate) std::string_view(#name),
constexpr std::array kImageStageNames{SPLAT_STAGES(NAME)};
#undef NAME
constexpr int kExposure =
    std::ranges::find(kImageStageNames, "exposure") - kImageStageNames.begin();

Step exposed_step(const Scene& scene, Vec3f gain) {
  Step step{.sh_degree = scene.splats.sh_degree};
  step.correction.stages.of[kExposure] = gain;
  return step;
}

TEST_P(Corrections, MatchTheReferenceAllAtOnce) {
  Scene scene = masked_scene();
  scene.objective.stages = bit(kImageStageCount) - 1;
  scene.objective.poses = scene.objective.random_background = true;
  std::vector<Step> steps = steps_through(scene, 6);
  for (Step& step : steps) {
    step.correction = {.turn = {0.01F, -0.02F, 0.03F}, .shift = {0.02F, 0, 0}};
    std::ranges::fill(step.correction.stages.of, Vec3f{-0.2F, 0.1F, -0.05F});
    step.correction.stages.of[kExposure] = {1.6F, 0.8F, 1.2F};
  }
  const auto engine = engine_with(scene);
  const Feedback wanted = twin_of(*engine, scene)->train(std::span(steps).first(1))[0].feedback;
  expect_near("feedback", feedback_columns(engine->train(std::span(steps).first(1))[0].feedback),
              feedback_columns(wanted), tolerance().trained);
  expect_training_matches(*engine, scene, std::span(steps).subspan(1), tolerance());
}

TEST_P(Corrections, IgnoredPixelsTeachNothing) {
  Scene scene = masked_scene();
  const size_t hidden = scene.add({{6, 30}, 2, {1, 1, 1}});
  const auto engine = engine_with(scene);
  const Gradients before = engine->gradients(0);
  EXPECT_EQ(before.splats.means[hidden], Vec3f{});
  EXPECT_EQ(before.splats.opacity_logits[hidden], 0);

  Photo spoilt = *scene.views[0].photo;
  for (int x = 0; x < 20; ++x) spoilt.at(x, 9) = {9, 99, 199, 255};
  scene.views[0].photo = std::make_shared<Photo>(spoilt);
  engine->set_views(scene.views);
  EXPECT_EQ(engine->gradients(0).loss.total, before.loss.total);

  scene.views[0].mask = nullptr;
  engine->set_views(scene.views);
  EXPECT_NE(engine->gradients(0).splats.opacity_logits[hidden], 0);
}

TEST_P(Corrections, AGainExplainsABrighterPhotoAndItsClippedHighlights) {
  Scene scene = mixed_scene();
  scene.objective.background = {};
  scene.objective.stages = bit(kExposure);
  const Vec3f gain{1.9F, 0.7F, 1.3F};
  Photo photo = *scene.views[0].photo;
  std::ranges::transform(engine_with(scene)->render(scene.cameras[0], {}).pixels,
                         photo.pixels.begin(),
                         [&](Vec3f colour) { return to_rgba8(gain * colour); });
  ASSERT_GT(std::ranges::count(photo.pixels, 255, &Rgba8::r), 50);
  scene.views[0].photo = std::make_shared<Photo>(photo);
  const std::array steps{exposed_step(scene, gain), exposed_step(scene, {1, 1, 1})};
  const std::vector<LossValue> losses = engine_with(scene)->train(steps);
  EXPECT_LT(losses[0].l1, 1.0 / 255);
  EXPECT_NEAR(losses[0].feedback.photo.x / losses[0].feedback.render.x, 1, 1e-3);
  EXPECT_NEAR(losses[1].feedback.photo.y / losses[1].feedback.render.y, gain.y, 1e-3);
}

// The first view's photo is its render made a little brighter, but for a dark square.
TEST_P(Corrections, APasserByTeachesATenthAsMuch) {
  Scene scene({turned_camera(210, 40, 0)}, 0);
  scene.objective = {.background = {0.6F, 0.6F, 0.6F}, .loss = {.l2 = 6, .ssim = 0}};
  const size_t behind = scene.add({{30, 20}, 4, {1, 1.6F, 0.7F}});
  const size_t elsewhere = scene.add({{150, 20}, 4.1F, {1, 1.6F, 0.7F}});
  scene = with_gentle_adam(finished(scene));
  Image photo = engine_with(scene)->render(scene.cameras[0], scene.objective.background);
  for (int y = 0; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) {
      const bool hidden = std::abs(x - 30) < 9 && std::abs(y - 20) < 9;
      photo.at(x, y) =
          hidden ? Vec3f{}
                 : photo.at(x, y) +
                       (0.015F + 0.005F * static_cast<float>((x + 2 * y) % 9)) * Vec3f{1, 1, 1};
    }
  }
  scene.views[0].photo = std::make_shared<Photo>(to_photo(photo));
  const auto pulls = [&](bool distrusts) {
    scene.objective.distrusts = distrusts;
    const auto engine = engine_with(scene);
    expect_training_matches(*engine, scene, steps_through(scene, 1), tolerance());
    return engine->save().first_moments.sh;
  };
  const std::vector<Vec3f> whole = pulls(false);
  const std::vector<Vec3f> weighed = pulls(true);
  EXPECT_NEAR(weighed[behind].x / whole[behind].x, 0.1, 0.005);
  EXPECT_NEAR(weighed[elsewhere].x / whole[elsewhere].x, 1, 0.02);
}

TEST(Trust, AChangeOfHueCountsForMoreThanOneOfBrightness) {
  const auto trust = [](Vec3d error) { return trust_of(double{kCornerSamples} * error, 0.01); };
  EXPECT_EQ(trust({0.15, 0.15, 0.15}), 1);
  EXPECT_NEAR(trust({-0.25, -0.25, -0.25}), 0.5, 1e-9);
  EXPECT_EQ(trust({0, 0.1, -0.1}), 0.1);
}

TEST_P(Corrections, SplatsInFreeSpaceFadeAndShrink) {
  Scene scene({turned_camera(64, 48, 0.2)}, 0);
  const size_t within = scene.add({{12, 24}, 3, {1, 1.6F, 0.7F}});
  const size_t beyond = scene.add({{14, 10}, 5, {1, 1.6F, 0.7F}});
  const size_t beside = scene.add({{50, 24}, 3.1F, {1, 1.6F, 0.7F}});
  scene = with_gentle_adam(finished(scene));
  FreeSpace free{.reach = 4};
  free.rows.fill(0xffff);  // The left half.
  std::vector<Step> steps = steps_through(scene, 1);
  steps[0].free = &free;
  const auto pulls = [&](float weight) {
    scene.objective.free_space_weight = weight;
    const auto engine = engine_with(scene);
    expect_training_matches(*engine, scene, steps, tolerance());
    return engine->save().first_moments;
  };
  const Splats without = pulls(0);
  const Splats with = pulls(20);
  const float added = with.opacity_logits[within] - without.opacity_logits[within];
  EXPECT_GT(added, std::abs(without.opacity_logits[within]));
  EXPECT_GT(dot(with.log_scales[within] - without.log_scales[within], {1, 1, 1}), 0);
  for (const size_t i : {beyond, beside})
    EXPECT_NEAR(with.opacity_logits[i], without.opacity_logits[i], 0.01 * added);
}

TEST_P(Corrections, AntialiasedModelsMatchTheReferenceAndKeepTheirMark) {
  Scene scene = with_gentle_adam(mixed_scene());
  scene.splats.antialiased = true;
  scene.views.clear();
  scene = finished(scene);
  const auto engine = engine_with(scene);
  expect_gradients_match(*engine, scene, tolerance());
  expect_training_matches(*engine, scene, steps_through(scene, 3), tolerance());
  engine->population().apply({.split = engine->population().uniform({1})});
  engine->population().sort_spatially({}, 1);
  EXPECT_TRUE(engine->splats().antialiased);
}

TEST_P(Corrections, AnAntialiasedSplatCoversItsOwnAreaHoweverSmall) {
  Scene scene({turned_camera(32, 32, 0)}, 0);
  scene.add({{15.36F, 16.96F}, 4, {0.5F, 0.5F, 0.5F}, 0.9F});
  scene.splats.antialiased = true;
  const std::vector<float> alpha = engine_with(scene)->render_depth(scene.cameras[0]).alpha.pixels;
  const double area = 0.9 * 2 * std::numbers::pi * 0.5 * (0.5 * 1.1);
  EXPECT_NEAR(std::accumulate(alpha.begin(), alpha.end(), 0.0), area, 0.02 * area);
}

TEST_P(Corrections, DepthIsTheWeightedMeanAlongARay) {
  Scene scene({turned_camera(40, 20, 0.2)}, 0);
  scene.add({{10.5F, 10.5F}, 3, {1, 1, 1}, 0.5F});
  scene.add({{10.5F, 10.5F}, 6, {1, 1, 1}, 0.5F});
  const DepthMap map = engine_with(scene)->render_depth(scene.cameras[0]);
  EXPECT_NEAR(map.alpha.at(10, 10), 0.75, 1e-4);
  EXPECT_NEAR(map.depth.at(10, 10), (0.5 * 3 + 0.25 * 6) / 0.75, 1e-4);
  EXPECT_EQ(map.alpha.at(35, 10), 0);
  EXPECT_EQ(map.depth.at(35, 10), 0);
}

TEST_P(Corrections, RendersOfOtherSizesBetweenStepsChangeNothing) {
  const Scene scene = with_gentle_adam(mixed_scene());
  const auto engine = engine_with(scene);
  const std::vector<Step> steps = steps_through(scene, 6);
  for (size_t i = 0; i < 3; ++i) {
    const Camera camera = turned_camera(i == 1 ? 9 : 150, 70, 0.1);
    const Image image = engine->render(camera, {1, 0, 0});
    EXPECT_TRUE(std::ranges::equal(engine->render_photo(camera, {1, 0, 0}).pixels, image.pixels, {},
                                   {}, to_rgba8));
    expect_training_matches(*engine, scene, std::span(steps).subspan(2 * i, 2), tolerance());
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, Corrections, testing::ValuesIn(subjects()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace splat::test
