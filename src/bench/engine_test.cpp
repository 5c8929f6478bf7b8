// Parity and the replay, on real engines.
#include <gmock/gmock.h>

#include <functional>

#include "bench/parity.h"
#include "bench/replay.h"
#include "raster/cpu/executor.h"
#include "raster/scenes.h"
#include "splat/error.h"

namespace splat::bench {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::unique_ptr<Engine> engine_of(const test::Scene& scene, const EngineRequest& request = {}) {
  return load_engine(request, scene.objective, scene.splats, scene.views);
}

Parity parity_with(const test::Scene& scene, const std::function<void(Gradients&)>& spoil) {
  const StepResult right = one_step(*engine_of(scene));
  StepResult wrong = right;
  spoil(wrong.gradients);
  return check_parity(right, wrong);
}

TEST(Parity, FailsForEachWrongGradient) {
  const test::Scene scene = test::mixed_scene();
  const auto failures = [&](const auto& spoil) { return parity_with(scene, spoil).failures(); };
  EXPECT_THAT(failures([](Gradients&) {}), IsEmpty());
  EXPECT_THAT(failures([](Gradients& g) { g.loss.total += 3e-4; }), ElementsAre("loss"));
  EXPECT_THAT(failures([](Gradients& g) { g.splats.means[3].y += 3e-4F; }), ElementsAre("means"));
  EXPECT_THAT(failures([](Gradients& g) { g.splats.log_scales[0].x = NAN; }),
              ElementsAre("log_scales"));
  EXPECT_THAT(failures([](Gradients& g) { g.splats.rotations.pop_back(); }),
              ElementsAre("rotations"));
  EXPECT_THAT(failures([](Gradients& g) { std::ranges::reverse(g.splats.opacity_logits); }),
              ElementsAre("opacity_logits"));
  EXPECT_THAT(failures([](Gradients& g) { std::ranges::fill(g.splats.sh, Vec3f{}); }),
              ElementsAre("sh"));
}

TEST(Parity, FailsATinyGradientThatIsOnePercentOff) {
  test::Scene scene = test::mixed_scene();
  scene.objective.loss = {.l1 = 1e-6F, .ssim = 0};
  const Parity parity = parity_with(scene, [](Gradients& gradients) {
    for (float& value : gradients.splats.opacity_logits) value *= 1.01F;
  });
  EXPECT_THAT(parity.failures(), ElementsAre("opacity_logits"));
  EXPECT_THAT(parity.values, testing::Each(testing::Field(&Check::mismatches, 0)));
}

TEST(Parity, FailsForAnotherOrderInATile) {
  const StepResult a = one_step(*engine_of(test::mixed_scene()));
  StepResult b = a;
  std::swap(b.tiles.splats[0], b.tiles.splats[1]);
  EXPECT_THAT(check_parity(a, b).failures(), ElementsAre("tile_order"));
  ++b.tiles.offsets[1];
  EXPECT_THAT(check_parity(a, b).failures(), ElementsAre("tile_offsets", "tile_order"));
}

TEST(Parity, LeavesOutTilesWhereTheArmsBinDifferently) {
  const test::Scene scene = test::mixed_scene();
  const StepResult a = one_step(*engine_of(scene, {.backend = {{"emit_pairs", "stop_the_pop"}}}));
  for (const EngineRequest& request : {EngineRequest{.backend = {{"emit_pairs", "box"}}},
                                       EngineRequest{.kind = EngineKind::reference}}) {
    const Parity parity = check_parity(a, one_step(*engine_of(scene, request)));
    EXPECT_THAT(parity.failures(), IsEmpty());
    EXPECT_THAT(parity.tiles, IsEmpty());
  }
}

TEST(Parity, PassesRoundSplatsWhoseRotationGradientIsRoundingError) {
  test::Scene scene = test::mixed_scene();
  for (Vec3f& scale : scene.splats.log_scales) scale = {scale.x, scale.x, scale.x};
  test::steer_clear_of_the_cut(scene);
  const StepResult exact = one_step(*engine_of(scene, {.kind = EngineKind::reference}));
  EXPECT_THAT(check_parity(exact, one_step(*engine_of(scene))).failures(), IsEmpty());
}

TEST(Parity, RefusesAViewThatSeesNothing) {
  test::Scene scene = test::mixed_scene();
  std::ranges::fill(scene.splats.opacity_logits, -20);
  const StepResult step = one_step(*engine_of(scene));
  EXPECT_THROW(check_parity(step, step), Error);
}

TEST(Parity, MovesThePhotoOnlyWhereItTiesWithTheRender) {
  const Vec3f white{1, 1, 1};
  Photo photo(4, 1, {51, 102, 204, 255});
  photo.at(2, 0).a = photo.at(3, 0).a = 0;
  Image render(4, 1);
  render.pixels = {{0.2F, 0.5F, 0.8F}, {0.3F, 0.5F, 0.7F}, white, {0.9F, 1, 0.9F}};
  const View cleared = clear_of_ties({.photo = std::make_shared<Photo>(photo)}, render, white);
  EXPECT_THAT(cleared.photo->pixels, ElementsAre(Rgba8{52, 102, 203, 255}, photo.at(1, 0),
                                                 photo.at(2, 0), Rgba8{255, 254, 255, 255}));
}

using Batches = std::vector<std::vector<Step>>;

// Notes the steps of each run, for as long as it lasts.
class WatchedExecutor : public cpu::CpuExecutor {
 public:
  explicit WatchedExecutor(std::shared_ptr<Batches> batches)
      : CpuExecutor(EngineRequest()), batches_(std::move(batches)) {}

  std::vector<Outcome> run(const Job& job, std::span<const Task> tasks) override {
    std::ranges::transform(tasks, std::back_inserter(batches_->emplace_back()), &Task::step);
    return CpuExecutor::run(job, tasks);
  }

 private:
  std::shared_ptr<Batches> batches_;
};

std::unique_ptr<Engine> watched_engine(const test::Scene& scene, std::shared_ptr<Batches> batches) {
  auto engine = std::make_unique<Engine>(EngineKind::cpu, Backend(),
                                         std::make_unique<WatchedExecutor>(std::move(batches)));
  engine->set_views(scene.views);
  engine->set_splats(scene.splats);
  return engine;
}

TEST(Replay, KeepsToTheProtocolAndLeavesTheModelAsItWas) {
  const test::Scene scene = test::mixed_scene();
  const auto batches = std::make_shared<Batches>();
  auto owned = watched_engine(scene, batches);
  Engine& engine = *owned;
  Replay replay(std::move(owned), {scene.splats, scene.views}, 3);
  batches->clear();

  const double ms = replay.repeat();
  ASSERT_GE(batches->size(), 2);
  EXPECT_EQ(batches->front().size(), 20);
  double counted = 0;
  for (size_t i = 1; i < batches->size(); ++i) {
    const auto run = static_cast<double>((*batches)[i].size());
    const double passes = std::round(run / 1.03 / 3);  // Over the three views.
    EXPECT_GE(passes, 67);
    EXPECT_EQ(run, std::round(3 * passes * 1.03));
    counted += 3 * passes;
  }
  EXPECT_GE(ms * counted, 499.999);
  for (const Step& step : batches->back()) {
    EXPECT_EQ(step.sh_degree, 3);
    EXPECT_FALSE(step.observe);
  }
  const TrainingState state = engine.save();
  EXPECT_TRUE(state.splats == scene.splats);
  EXPECT_FALSE(state.second_moments == Splats(scene.splats.size(), 3)) << "Adam did no work";
}

TEST(Replay, AFreshTimerKeepsNoEngineBetweenRepeats) {
  const test::Scene scene = test::mixed_scene();
  const auto batches = std::make_shared<Batches>();
  int made = 0;
  const Timer timer = fresh_timer([&] {
    ++made;
    return Replay(watched_engine(scene, batches), {scene.splats, scene.views});
  });
  for (int repeat = 1; repeat <= 2; ++repeat) {
    EXPECT_GT(timer(), 0);
    EXPECT_EQ(made, repeat);
    EXPECT_EQ(batches.use_count(), 1);
  }
}

}  // namespace
}  // namespace splat::bench
