// Every engine against the reference, one view at a time.
#include <functional>
#include <limits>

#include "testing/compare.h"

namespace splat::test {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

Scene blank(int width = 40, int height = 33) { return {{turned_camera(width, height, 0.2)}, 1}; }

Scene sprinkled(int width = 40, int height = 33) {
  Scene scene = blank(width, height);
  scene.scatter(24, {.x = {0, static_cast<float>(width)}, .y = {0, static_cast<float>(height)}});
  return scene;
}

Scene with_spots(Scene scene, const std::vector<Spot>& spots) {
  for (const Spot& spot : spots) scene.add(spot);
  return finished(std::move(scene));
}

// Of the two that are just ahead, only the small one is drawn.
Scene behind_the_camera() {
  return with_spots(
      blank(),
      {{{20, 16}, -1}, {{5, 9}, -0.001F}, {{20, 16}, 0.005F}, {{20, 16}, 0.004F, {400, 400, 400}}});
}

Scene huge_splats() {
  return with_spots(sprinkled(), {{{10, 20}, 2.5F, {300, 2000, 500}, 0.3F},
                                  {{-400, 300}, 2.7F, {400, 500, 300}, 0.5F},
                                  {{20, 16}, 6, {1e5F, 2e5F, 1e5F}, 0.9F}});
}

// Every pixel is capped, so only its colour has a gradient.
Scene capped_splat() {
  return with_spots({{turned_camera(40, 33, 0.2)}, 0}, {{{12, 9}, 4, {500, 700, 600}, 0.999F}});
}

Scene needles() {
  Scene scene({turned_camera(50, 40, 0)}, 1);
  const Vec3f needle{40, 0.001F, 0.001F};
  return with_spots(std::move(scene),
                    {{{25.2F, 20.1F}, 3, needle, 0.8F, {1, 0, 0, 0.41F}},
                     {{10.3F, 15.9F}, 3.5F, needle, 0.7F, {1, 0, 0, 0.01F}},
                     {{31.8F, 8.4F}, 4, needle, 0.9F, {1, 0, 0, 0.98F}},
                     {{40.6F, 30.2F}, 4.5F, needle, 0.5F, {1, 0.1F, 0.2F, -0.3F}}});
}

Scene broken_geometry() {
  Scene scene = sprinkled();
  scene.splats.means[1].x = kNan;
  scene.splats.log_scales[3].y = kNan;
  scene.splats.rotations[5].z = kNan;
  scene.splats.opacity_logits[7] = kNan;
  scene.splats.means[9].z = std::numeric_limits<float>::infinity();
  scene.splats.log_scales[11].x = 1000;
  scene.splats.log_scales[13] = {-1000, -1000, -1000};
  scene.splats.opacity_logits[15] = -1000;
  scene.splats.rotations[17] = {0, 0, 0, 0};
  return finished(std::move(scene));
}

// It counts as a colour clamped at 0, and spoils no pixel.
Scene nan_colour() {
  Scene scene = sprinkled();
  scene.constant_sh(4).y = kNan;
  return finished(std::move(scene));
}

// Most tiles are plain background in both the render and the photo.
Scene mostly_background() {
  return with_spots(blank(150, 100), {{{70, 40}}, {{95.5F, 63.5F}, 3.5F}, {{149, 99}, 3}});
}

// Neighbouring splats lie sixteen tiles apart, so their tiles agree in the low bits.
Scene far_apart() {
  Scene scene = blank(300, 20);
  for (int i = 0; i < 12; ++i) scene.add({{i % 2 == 0 ? 8.0F : 264.0F, 8}, 3 + 0.1F * i});
  return finished(std::move(scene));
}

Scene with_loss(const Loss& loss) {
  Scene scene = mixed_scene(1);
  scene.objective.loss = loss;
  return scene;
}

struct NamedScene {
  std::string name;
  std::function<Scene()> make;
  double slack = 1;  // Widens the tolerances of pixels and gradients.
};

std::vector<NamedScene> scenes() {
  return {
      {"empty", [] { return finished(blank()); }},
      {"one_splat", [] { return with_spots(blank(), {{{16, 16}}}); }},
      {"behind_the_camera", behind_the_camera},
      {"crowded_tile", crowded_scene},
      {"equal_depths", level_scene},
      {"huge_splats", huge_splats},
      {"capped_splat", capped_splat},
      // Along a needle the exponent is a difference of terms a thousand times its size.
      {"needles", needles, 5},
      {"broken_geometry", broken_geometry},
      {"nan_colour", nan_colour},
      {"mostly_background", mostly_background},
      {"far_apart", far_apart},
      {"many_tiles", [] { return finished(sprinkled(600, 560)); }},
      {"one_pixel", [] { return finished(sprinkled(1, 1)); }},
      {"narrow_image", [] { return finished(sprinkled(3, 35)); }},
      {"whole_tiles", [] { return finished(sprinkled(64, 32)); }},
      {"sh0", [] { return mixed_scene(0); }},
      {"sh1", [] { return mixed_scene(1); }},
      {"sh2", [] { return mixed_scene(2); }},
      {"sh3", [] { return mixed_scene(3); }},
      {"l1_alone", [] { return with_loss({.l1 = 1, .ssim = 0}); }},
      {"l2_alone", [] { return with_loss({.l1 = 0, .l2 = 1, .ssim = 0}); }},
      {"ssim_alone", [] { return with_loss({.l1 = 0, .ssim = 1}); }},
      {"window_7", [] { return with_loss({.l1 = 0.2F, .l2 = 0.5F, .ssim = 0.7F, .window = 7}); }},
  };
}

struct Case : Subject {
  NamedScene scene;

  friend void PrintTo(const Case& test, std::ostream* out) { *out << test.name; }
};

std::vector<Case> cases() {
  std::vector<Case> all;
  for (const Subject& subject : subjects()) {
    for (const NamedScene& scene : scenes()) {
      all.push_back({subject, scene});
      all.back().name += "_" + scene.name;
      all.back().tolerance.gradient =
          std::max(subject.tolerance.gradient, scene.slack * kSingle.gradient);
    }
  }
  return all;
}

using OneView = SubjectTest<Case>;

TEST_P(OneView, MatchesTheReference) {
  // A pixel that stops one splat sooner or later changes by about kMinTransmittance.
  const double pixel_tolerance = 2e-4 * GetParam().scene.slack;
  const Scene scene = GetParam().scene.make();
  const auto engine = engine_with(scene);
  const auto twin = twin_of(*engine, scene);
  for (int view = 0; view < std::ssize(scene.views); ++view) {
    expect_sound_tile_lists(*engine, scene, view);
    const Vec3f background{0.2F, 0.9F, 0.4F};  // Not the objective's.
    const Image got = engine->render(scene.cameras[view], background);
    const Image wanted = twin->render(scene.cameras[view], background);
    EXPECT_EQ(got.width, wanted.width);
    const Difference error =
        difference(column_of("render", got.pixels), column_of("render", wanted.pixels));
    EXPECT_LE(error.largest, pixel_tolerance)
        << "view " << view << ", " << got.width << " wide, " << error.report;
  }
  expect_gradients_match(*engine, scene, tolerance());
}

INSTANTIATE_TEST_SUITE_P(Engines, OneView, testing::ValuesIn(cases()),
                         testing::PrintToStringParamName());

TEST(Scenes, TheCrowdedTileListsAllAndUsesNearlyAll) {
  const Scene scene = crowded_scene();
  const auto reference = loaded({.kind = EngineKind::reference}, scene);
  EXPECT_EQ(reference->tile_lists(0).offsets[1], 20000U);
  reference->train(steps_through(scene, 1));
  EXPECT_GT(reference->population().sum(reference->population().measure(Quantity::painted_views)),
            19000);
}

}  // namespace
}  // namespace splat::test
