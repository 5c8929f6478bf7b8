// Alpha, depth and normals, the loss terms and a caller's loss, on every engine.
#include "testing/layers.h"

#include <gmock/gmock.h>

#include <numbers>

#include "testing/compare.h"

namespace splat::test {
namespace {

using Layers = SubjectTest<>;

TEST_P(Layers, ADiscShowsItsDepthAndFacesTheCamera) {
  Scene scene({turned_camera(20, 20, 0)}, 0);
  scene.add({{10.5F, 10.5F}, 3, {4, 4, 0.1F}, 0.5F});
  const Vec3f axis = (scene.cameras[0].rotation *
                      (rotation_matrix(scene.splats.rotations[0]) * Vec3f{0, 0, 1}).as<double>())
                         .as<float>();
  const Pictures got = drawn_layers(*engine_with(scene), scene.cameras[0], {1, 1, 1});
  EXPECT_LT(length(got[kDepthLayer].at(10, 10) - Vec3f{1.5F, 0.5F, 0}), 1e-4);
  EXPECT_LT(length(got[kNormalLayer].at(10, 10) - (axis.z > 0 ? -0.5F : 0.5F) * axis), 1e-4);
}

TEST_P(Layers, AreDrawnAsTheReferenceDrawsThem) {
  const Scene scene = mixed_scene();
  const auto engine = engine_with(scene);
  const Pictures got = drawn_layers(*engine, scene.cameras[1], {0.2F, 0.4F, 1});
  const Pictures wanted = drawn_layers(*twin_of(*engine, scene), scene.cameras[1], {0.2F, 0.4F, 1});
  for (int layer = 0; layer < kCallerLayers; ++layer) {
    expect_near(fmt::format("layer {}", layer), {column_of("pixels", got[layer].pixels)},
                {column_of("pixels", wanted[layer].pixels)}, 1e-4);
  }
}

TEST_P(Layers, EachTakesACallersGradientAsTheReferenceDoes) {
  const Scene scene = mixed_scene();
  const auto engine = engine_with(scene);
  const auto twin = twin_of(*engine, scene);
  const Pictures weights = layer_weights(scene.cameras[0]);
  const std::vector<Column> plain = columns_of(twin->gradients(0).splats);
  for (const uint32_t layers : {1U, 2U, 4U, 7U}) {
    const LayerArrays<const float> given = arrays_of(weights, layers);
    const std::vector<Column> wanted = columns_of(twin->gradients(0, given).splats);
    EXPECT_GT(difference(wanted[2], plain[2]).relative, 0.5) << "it hardly counts";
    expect_near(fmt::format("layers {:b}:", layers), columns_of(engine->gradients(0, given).splats),
                wanted, tolerance().gradient);
  }
  expect_gradients_match(*engine, scene, tolerance());
}

TEST_P(Layers, AnExtraLossTrainsSplatsAndPosesAsOnTheReference) {
  Scene scene = with_gentle_adam(mixed_scene());
  scene.objective.poses = true;
  scene.objective.terms.of[0] = 0.3F;
  Pictures weights;
  const ExtraLoss extra{[&](const Step& step, const Camera& camera, const ExtraLoss::Draw& draw) {
    weights = layer_weights(camera);
    Pictures drawn = weights;
    draw(arrays_of(drawn));
    return ExtraLoss::Value{weighed(drawn, weights), arrays_of(weights, step.number % 2 ? 7 : 4)};
  }};
  const auto engine = engine_with(scene);
  const auto twin = twin_of(*engine, scene);
  const Splats start = twin->splats();
  const std::vector<Step> steps = steps_through(scene, 3);
  const std::vector<LossValue> got = engine->train(steps, extra);
  const std::vector<LossValue> wanted = twin->train(steps, extra);
  EXPECT_NEAR(got[0].total, wanted[0].total, tolerance().loss);
  const auto pose = [](const LossValue& loss) {
    const auto [turn, shift] = loss.feedback.pose;
    return std::vector{column_of("pose", std::vector{turn.as<float>(), shift.as<float>()})};
  };
  expect_near("gradient of the", pose(got[0]), pose(wanted[0]), tolerance().trained);
  expect_near("movement of", movement(start, engine->splats()), movement(start, twin->splats()),
              tolerance().trained);
}

TEST_P(Layers, EveryLossTermMatchesTheReference) {
  for (int term = 0; term < kTermCount; ++term) {
    SCOPED_TRACE(term);
    Scene scene = mixed_scene();
    const double plain = engine_with(scene)->gradients(0).loss.total;
    scene.objective.terms.of[term] = 2;
    const auto engine = engine_with(scene);
    EXPECT_GT(engine->gradients(0).loss.total, plain + 0.01);
    expect_gradients_match(*engine, scene, tolerance());
  }
}

TEST_P(Layers, AStepGoesWithoutItsIdleTerms) {
  Scene scene = with_gentle_adam(mixed_scene());
  std::vector<Step> steps = steps_through(scene, 3);
  const double plain = engine_with(scene)->train(steps)[0].total;
  std::ranges::fill(scene.objective.terms.of, 0.05F);
  steps[0].idle_terms = steps[2].idle_terms = bit(kTermCount) - 1;
  const auto engine = engine_with(scene);
  const auto twin = twin_of(*engine, scene);
  const Splats start = twin->splats();
  EXPECT_NEAR(engine->train(steps)[0].total, plain, 1e-6);
  twin->train(steps);
  expect_near("movement of", movement(start, engine->splats()), movement(start, twin->splats()),
              tolerance().trained);
}

struct DrawnMedians {
  std::vector<float> depths;
  std::vector<uint32_t> splats;

  DrawnMedians(Engine& engine, const Camera& camera, float lead)
      : depths(static_cast<size_t>(camera.width) * camera.height), splats(depths.size()) {
    engine.render_medians(camera, {depths.data(), splats.data(), lead});
  }
};

TEST_P(Layers, MedianDepthIsTheReferences) {
  const Scene scene = mixed_scene();
  const auto engine = engine_with(scene);
  if (request().kind == EngineKind::vulkan) {
    EXPECT_THROW(DrawnMedians(*engine, scene.cameras[1], 1), Error);
    return;
  }
  const DrawnMedians got(*engine, scene.cameras[1], 1);
  const DrawnMedians wanted(*twin_of(*engine, scene), scene.cameras[1], 1);
  EXPECT_EQ(got.splats, wanted.splats);
  EXPECT_LT(std::ranges::count(wanted.splats, kNoSplat), wanted.splats.size() * 9 / 10);
  for (size_t i = 0; i < got.depths.size(); ++i)
    ASSERT_NEAR(1 / got.depths[i], 1 / wanted.depths[i], 1e-4) << i;
}

TEST(MedianDepth, LiesOnATiltedDiscAndPassesAFaintSplat) {
  const Camera camera{200, 200, 400, 400, 100, 100, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {}};
  Splats splats(2, 0);
  splats.set_geometry(0, {{0, 0, 1}, {-2, -2, -2}, {1, 0, 0, 0}, logit(0.25F)});
  const float half = std::numbers::pi_v<float> / 8;
  splats.set_geometry(1,
                      {{0, 0, 3}, {-1.5F, -1.5F, -9}, {std::cos(half), 0, std::sin(half), 0}, 5});
  const auto engine = make_engine({.kind = EngineKind::cpu});
  engine->set_splats(splats);
  const DrawnMedians drawn(*engine, camera, 0);
  EXPECT_EQ(drawn.depths[0], INFINITY);
  for (const int x : {90, 100, 110}) {
    EXPECT_EQ(drawn.splats[100 * 200 + x], 1);
    EXPECT_NEAR(drawn.depths[100 * 200 + x], 3 / (1 + camera.ray_through(x, 100).x), 1e-3);
  }
}

TEST_P(Layers, WhatIsOffLaunchesNothing) {
  if (!is_gpu(request().kind)) GTEST_SKIP() << "the CPU launches no kernels";
  Scene scene = mixed_scene();
  const auto kernels = [&] {
    const auto engine = engine_with(scene);
    engine->train(steps_through(scene, 1));
    return engine->kernels_launched();
  };
  const std::set<std::string> plain = kernels();
  scene.objective.stages = 1;
  const std::set<std::string> staged = kernels();
  EXPECT_THAT(staged, testing::IsSupersetOf(plain));
  EXPECT_EQ(staged.size(), plain.size() + 2);
  scene.objective.terms.of[0] = 1;
  EXPECT_GE(kernels().size(), staged.size() + 2);
}

INSTANTIATE_TEST_SUITE_P(Engines, Layers, testing::ValuesIn(subjects()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace splat::test
