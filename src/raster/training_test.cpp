// Every engine against the reference, over several steps.
#include <numeric>

#include "data/photo_source.h"
#include "splat/error.h"
#include "testing/compare.h"

namespace splat::test {
namespace {

class Training : public SubjectTest<> {
 protected:
  // Segments do not count the faintest paint, so other splats would be updated.
  static EngineRequest counting_all_paint() {
    EngineRequest whole = request();
    if (is_gpu(whole.kind)) whole.backend["forward"] = "f32";
    return whole;
  }

  static void expect_regularised_steps_match(Updated updated) {
    Scene scene = with_gentle_adam(mixed_scene());
    scene.objective.updated = updated;
    scene.objective.opacity_regulariser = 0.1F;
    scene.objective.scale_regulariser = 0.3F;
    std::vector<Step> steps = steps_through(scene, 6);
    for (Step& step : steps) step.noise = 0.05F;
    const auto engine =
        loaded(updated == Updated::painted ? counting_all_paint() : request(), scene);
    expect_training_matches(*engine, scene, steps, tolerance());
  }

  // How many splats one step on view 0 changes, when a regulariser pulls on them all.
  static size_t changed_by_a_step(const EngineRequest& request, Updated updated) {
    Scene scene = mixed_scene(0);
    scene.objective.updated = updated;
    scene.objective.opacity_regulariser = 0.1F;
    const auto engine = loaded(request, scene);
    engine->train(steps_through(scene, 1));
    const std::vector<float> after = engine->splats().opacity_logits;
    return std::inner_product(after.begin(), after.end(), scene.splats.opacity_logits.begin(),
                              size_t{0}, std::plus<>(), std::not_equal_to<>());
  }
};

TEST_P(Training, UpdatesAllSplats) { expect_regularised_steps_match(Updated::all); }
TEST_P(Training, UpdatesVisibleSplats) { expect_regularised_steps_match(Updated::visible); }
TEST_P(Training, UpdatesPaintedSplats) { expect_regularised_steps_match(Updated::painted); }

TEST_P(Training, LooksAheadSharesMomentsAndMovesFarSplatsFaster) {
  Scene scene = with_gentle_adam(mixed_scene());
  scene.objective.lookahead = 0.3;
  scene.objective.bands = BandMoments::shared;
  std::vector<Step> steps = steps_through(scene, 6);
  for (Step& step : steps) {
    step.rates.means_unit = 2;
    step.sh_degree = lesser(static_cast<int>(step.number) - 1, 3);
  }
  const auto engine = engine_with(scene);
  expect_training_matches(*engine, scene, steps, tolerance());
  const std::vector<Vec3f> moments = engine->save().second_moments.sh;
  for (size_t i = 0; i < moments.size(); ++i)
    ASSERT_TRUE(i % kMaxShCount == 0 || moments[i] == Vec3f{}) << i;
}

TEST_P(Training, StepsTheBandsOfSplatsThatHaveLeftTheView) {
  Scene scene = with_gentle_adam(mixed_scene());
  scene.objective.epsilon = 1e-6;
  std::vector<Step> steps = steps_through(scene, 9);
  for (Step& step : steps) {
    step.view = 0;
    step.rates = {.sh_rest = step.rates.sh_rest / 10};
    // Turned away, but for one step in the middle and the first two.
    if (step.number > 2 && step.number != 6) step.correction.turn = {0, 1e3, 0};
  }
  expect_training_matches(*engine_with(scene), scene, steps, tolerance());
}

TEST_P(Training, DrawsASplatThatComesBackWithTheBandsThatItDriftedTo) {
  Scene scene = mixed_scene();
  scene.objective.epsilon = 1e-8;
  std::vector<Step> steps = steps_through(scene, 12);
  for (Step& step : steps) {
    step.view = 0;
    step.rates = {.sh_rest = 0.01F};
    if (step.number > 1 && step.number < 12) step.correction.turn = {0, 1e3, 0};
  }
  const auto engine = engine_with(scene);
  const std::vector<LossValue> wanted = twin_of(*engine, scene)->train(steps);
  const double drifted = wanted.back().total - wanted.front().total;
  ASSERT_GT(std::abs(drifted), 5 * kHalf.loss);
  EXPECT_NEAR(engine->train(steps).back().total, wanted.back().total, 0.05 * std::abs(drifted));
}

TEST_P(Training, LeavesOtherSplatsAlone) {
  size_t wider = std::numeric_limits<size_t>::max();
  for (const Updated updated : {Updated::all, Updated::visible, Updated::painted}) {
    const size_t changed = changed_by_a_step(counting_all_paint(), updated);
    EXPECT_EQ(changed, changed_by_a_step({.kind = EngineKind::reference}, updated));
    EXPECT_LT(changed, wider);
    wider = changed;
  }
}

TEST_P(Training, FirstStepMovesByTheRateAgainstTheGradient) {
  const Scene scene = mixed_scene();
  const auto engine = engine_with(scene);
  const Splats start = engine->splats();
  const std::vector<Column> gradients = columns_of(twin_of(*engine, scene)->gradients(0).splats);
  const Step step = steps_through(scene, 1).front();
  engine->train({&step, 1});

  std::vector<Column> moved = movement(start, engine->splats());
  std::vector<Column> wanted = gradients;
  const std::array rates{step.rates.means, step.rates.log_scales, step.rates.rotations,
                         step.rates.opacity_logits, step.rates.sh_constant};
  for (size_t c = 0; c < wanted.size(); ++c) {
    for (size_t i = 0; i < wanted[c].values.size(); ++i) {
      const float gradient = gradients[c].values[i];
      const float rate = c == 4 && i % wanted[c].width >= 3 ? step.rates.sh_rest : rates[c];
      // Rounding may decide the sign of a small gradient.
      const bool clear = std::abs(gradient) > 2e-5F;
      wanted[c].values[i] = clear ? -std::copysign(rate, gradient) : 0;
      if (!clear && gradient != 0) moved[c].values[i] = 0;
    }
  }
  expect_near("movement of", moved, wanted, tolerance().gradient);
}

TEST_P(Training, NoiseMovesFaintSplats) {
  const Scene scene = mixed_scene(0);
  std::vector<Step> steps = steps_through(scene, 3);
  for (Step& step : steps) {
    step.rates = {};
    step.noise = 0.05F;
  }
  const auto engine = engine_with(scene);
  expect_training_matches(*engine, scene, steps, tolerance());
  EXPECT_TRUE(engine->splats().means != scene.splats.means);
}

TEST_P(Training, FollowsEachStepOfALongCall) {
  const Scene scene = with_gentle_adam(mixed_scene());
  std::vector<Step> steps = steps_through(scene, 37);
  for (Step& step : steps) {
    step.view = static_cast<int>(step.random.bits % 3);
    step.sh_degree = static_cast<int>(step.number / 10);
    step.observe = step.number % 3 != 0;
    step.rates.means = 0;  // Over so many steps two splats would pass each other in depth.
  }
  expect_training_matches(*engine_with(scene), scene, steps, tolerance());
}

TEST_P(Training, LeavesHigherBandsAndUnobservedStatisticsAlone) {
  const Scene scene = mixed_scene();
  const auto engine = engine_with(scene);
  std::vector<Step> steps = steps_through(scene, 3);
  engine->train(std::span(steps).first(2));
  const TrainingState before = engine->save();
  steps[2].sh_degree = 1;
  steps[2].observe = false;
  engine->train(std::span(steps).last(1));
  const TrainingState after = engine->save();

  std::array<int, kMaxShCount> changed{};
  for (size_t i = 0; i < after.splats.sh.size(); ++i) {
    changed[i % kMaxShCount] += int{after.splats.sh[i] != before.splats.sh[i] ||
                                    after.first_moments.sh[i] != before.first_moments.sh[i]};
  }
  for (int k = 0; k < kMaxShCount; ++k) {
    EXPECT_EQ(changed[k] > 0, k < 4) << "coefficient " << k << " of " << changed[k] << " splats";
  }
  expect_near("statistic", columns_of(after.statistics), columns_of(before.statistics), 0);
}

TEST_P(Training, RatesOfZeroFreezeTheSplats) {
  const Scene scene = mixed_scene();
  const auto engine = engine_with(scene);
  const Splats start = engine->splats();
  std::vector<Step> steps = steps_through(scene, 4);
  for (Step& step : steps) step.rates = {};
  expect_training_matches(*engine, scene, steps, tolerance());
  expect_near("splats", columns_of(engine->splats()), columns_of(start), 0);
}

TEST_P(Training, LookingChangesNothing) {
  const Scene scene = mixed_scene();
  const auto engine = engine_with(scene);
  engine->train(steps_through(scene, 2));
  const TrainingState before = engine->save();
  engine->gradients(1);
  engine->tile_lists(2);
  engine->render(turned_camera(200, 150, 0), {});
  engine->render_unread(scene.cameras, {});
  expect_near(engine->save(), before, 0, 0);
}

TEST_P(Training, TakesNewViewsSplatsAndObjective) {
  const Scene first = level_scene();
  const auto engine = engine_with(first);
  engine->train(steps_through(first, 3));
  Scene second = with_gentle_adam(mixed_scene());
  second.objective.loss = {.l1 = 0.5F, .l2 = 2, .ssim = 0};
  engine->set_splats(second.splats);
  engine->set_views(second.views);
  engine->set_objective(second.objective);
  const Splats zeros(second.splats.size(), 3);
  expect_near(engine->save(),
              {second.splats, zeros, zeros, std::vector<SplatStatistics>(zeros.size())}, 0,
              tolerance().stored);
  expect_training_matches(*engine, second, steps_through(second, 3), tolerance());
}

TEST_P(Training, ABrokenSplatSpoilsNoOther) {
  Scene scene = mixed_scene(1);
  scene.splats.means[0].x = NAN;
  scene.splats.log_scales[0].y = NAN;
  scene.splats.rotations[1] = {0, 0, 0, 0};
  const auto engine = engine_with(scene);
  EXPECT_TRUE(std::isfinite(engine->train(steps_through(scene, 3)).back().total));
  for (const Column& column : columns_of(engine->splats())) {
    const auto others = std::span(column.values).subspan(column.width);
    EXPECT_EQ(std::ranges::count_if(others, [](float value) { return !std::isfinite(value); }), 0)
        << column.name;
  }
}

TEST_P(Training, SurvivesASurgeOfPairs) { expect_survives_a_surge(request(), tolerance()); }

TEST_P(Training, RestoresWhatItSaved) {
  const Scene scene = with_gentle_adam(mixed_scene());
  const auto reference = loaded({.kind = EngineKind::reference}, scene);
  const std::vector<Step> steps = steps_through(scene, 6);
  reference->train(std::span(steps).first(3));

  const auto engine = engine_with(scene);
  engine->restore(reference->save());
  const TrainingState saved = engine->save();
  expect_near(saved, reference->save(), 0, tolerance().stored);
  engine->restore(saved);
  expect_near(engine->save(), saved, 0, 0);
  expect_training_matches(*engine, scene, std::span(steps).last(3), tolerance());
}

// Nine steps with an edit among them. After step `pause` the state moves to a new engine.
TrainingState repeatable_run(EngineRequest request, size_t pause) {
  request.backend["deterministic"] = "true";
  Scene scene = mixed_scene();
  scene.objective.opacity_regulariser = 0.01F;
  std::vector<Step> steps = steps_through(scene, 9);
  for (Step& step : steps) step.noise = 0.05F;
  auto engine = loaded(request, scene);
  engine->train(std::span(steps).first(3));
  engine->population().apply(
      {.split = engine->population().top_k(engine->population().measure(Quantity::gradient), 100),
       .random = {3}});
  engine->train(std::span(steps).subspan(3, pause - 3));
  if (pause == steps.size()) return engine->save();
  const TrainingState state = engine->save();
  engine = loaded(request, scene);
  engine->restore(state);
  engine->train(std::span(steps).subspan(pause));
  return engine->save();
}

TEST_P(Training, DeterministicRunsGiveTheSameBytes) {
  expect_near(repeatable_run(request(), 9), repeatable_run(request(), 9), 0, 0);
}

TEST_P(Training, DeterministicRunsResumeToTheSameBytes) {
  expect_near(repeatable_run(request(), 5), repeatable_run(request(), 9), 0, 0);
}

TEST_P(Training, ProfilingTrainsAndCounts) {
  const Scene scene = with_gentle_adam(mixed_scene());
  const auto engine = engine_with(scene);
  const auto twin = twin_of(*engine, scene);
  const Splats start = twin->splats();
  const auto pairs = static_cast<double>(twin->tile_lists(0).splats.size());
  const std::vector<Step> steps = steps_through(scene, 1);
  const Profile profile = engine->profile(steps);
  EXPECT_EQ(profile.steps, 1U);
  EXPECT_EQ(profile.visible, twin->profile(steps).visible);
  EXPECT_NEAR(static_cast<double>(profile.pairs), pairs, 2);  // A splat may graze a tile.
  for (const Stage stage : {Stage::project, Stage::blend, Stage::blend_backward, Stage::update}) {
    EXPECT_GT(profile.stage_seconds[static_cast<size_t>(stage)], 0) << static_cast<int>(stage);
  }
  expect_near("movement of", movement(start, engine->splats()), movement(start, twin->splats()),
              tolerance().trained);
}

TEST_P(Training, RefusesBadStepsBeforeRunningAny) {
  const Scene scene = mixed_scene(1);
  const auto engine = engine_with(scene);
  const TrainingState before = engine->save();
  const Step good = steps_through(scene, 1).front();
  for (const Step& bad : {Step{.view = 3}, Step{.view = -1}, Step{.sh_degree = 2}}) {
    EXPECT_THROW(engine->train(std::array{good, bad}), Error);
  }
  EXPECT_THROW(engine->gradients(3), Error);
  EXPECT_THROW(engine->tile_lists(-1), Error);
  EXPECT_TRUE(engine->train({}).empty());
  expect_near(engine->save(), before, 0, 0);
}

TEST_P(Training, APhotoThatFailsLeavesTheStepsBeforeItDone) {
  Scene scene = with_gentle_adam(mixed_scene());
  const Scene whole = scene;
  const auto vanish = []() -> Pixels { throw PhotoError("gone"); };
  scene.views[2].photo = nullptr;
  scene.views[2].source =
      std::make_shared<PhotoSource>(PhotoSource{std::make_shared<PhotoCache>(PhotoCache::Sizes{}),
                                                std::make_shared<Decoder::element_type>(vanish)});
  std::vector<Step> steps = steps_through(scene, 9);
  for (Step& step : steps) step.view = step.number == 8 ? 2 : step.view % 2;
  EngineRequest streaming = request();
  if (is_gpu(streaming.kind)) streaming.backend["target_cache"] = "false";
  const auto engine = loaded(streaming, scene);
  const auto twin = twin_of(*engine, whole);
  const Splats start = twin->splats();

  const StepsRun run = engine->try_train(steps, {});
  EXPECT_TRUE(run.failure);
  ASSERT_TRUE(run.losses.size() >= 5 && run.losses.size() <= 7);  // CUDA takes five at a time.
  twin->train(std::span(steps).first(run.losses.size()));
  expect_near("movement of", movement(start, engine->splats()), movement(start, twin->splats()),
              tolerance().trained);
}

TEST_P(Training, AnExtraLossLeavesLessRoomForSplats) {
  Scene scene = mixed_scene();
  const size_t plain = loaded({request().kind, {}, size_t{64} << 20U}, scene)->splat_limit(3);
  scene.objective.has_extra_loss = true;
  EXPECT_LT(loaded({request().kind, {}, size_t{64} << 20U}, scene)->splat_limit(3), plain);
}

TEST_P(Training, AMemoryLimitLowersTheSplatLimit) {
  const Scene scene = mixed_scene();
  EngineRequest limited = request();
  limited.max_memory_bytes = size_t{512} << 20U;
  const auto engine = loaded(limited, scene);
  engine->train(steps_through(scene, 1));
  EXPECT_GT(engine->splat_limit(3), 10000U);
  EXPECT_GT(engine->splat_limit(0), engine->splat_limit(3));
  EXPECT_LT(engine->splat_limit(3), engine_with(scene)->splat_limit(3));
  EXPECT_GT(engine->peak_device_bytes(), scene.splats.sh.size() * sizeof(Vec3f));
  EXPECT_LE(engine->peak_device_bytes(), limited.max_memory_bytes);
}

INSTANTIATE_TEST_SUITE_P(Engines, Training, testing::ValuesIn(subjects()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace splat::test
