#include "train/trainer.h"

#include "config/setting_table.h"
#include "testing/settings.h"
#include "train/average.h"
#include "train/test_scene.h"

namespace splat {
namespace {

// Short, with every feature of the policy `guided` at work.
Settings busy_recipe() {
  return settings_with(
      {"device=cpu", "steps=60", "max_splats=120", "seeding.count=40", "seeding.share=0.5",
       "schedule.coarse_factor=2", "schedule.coarse_until=0.2", "schedule.average_snapshots=3",
       "schedule.average_from=0.8", "density.from=0.05", "density.until=0.6", "density.every=0.05",
       "density.min_steps=2", "density.survey_every=0.2", "density.min_contribution=0.1",
       "density.fade_every=0.25", "density.noise=1e4", "density.prune_at=0.65"});
}

// Stopping after every chunk also changes where the chunks are cut.
TEST(Trainer, ResumingAtEveryStepChangesNothing) {
  const Dataset dataset = ball_dataset(5, 32);
  for (const Settings& settings :
       {busy_recipe(),
        settings_with({"refine.exposure=true", "refine.poses=true", "antialiased=true"},
                      Purpose::train, {.base = busy_recipe()}),
        settings_with({"refine.vignetting=true", "loss.alpha=0.1"}, Purpose::train,
                      {.base = busy_recipe()}),
        settings_with({"device=cpu", "steps=60", "max_splats=99", "density.policy=mcmc"}),
        settings_with({"device=cpu", "steps=60", "max_splats=99", "density.policy=original"})}) {
    std::optional<Checkpoint> saved;
    std::unique_ptr<Engine> engine;
    int runs = 0;
    for (bool finished = false; !finished; ++runs) {
      const std::optional<Checkpoint> from = saved;
      int polls = 0;
      const TrainHooks hooks{.stop = [&] { return ++polls > 1; },
                             .save = [&](const Checkpoint& checkpoint) { saved = checkpoint; }};
      engine = make_engine({});
      finished = fit(*engine, dataset, settings, hooks, {from ? &*from : nullptr}).finished;
    }
    EXPECT_EQ(runs, 60);
    EXPECT_TRUE(engine->splats() == train(dataset, settings).splats);
  }
}

TEST(Trainer, ACallersLossSeesWholePhotosUnlessItAsks) {
  const Dataset dataset = ball_dataset(2, 320);
  const Settings settings = settings_with({"device=cpu", "steps=4", "max_splats=20"});
  EXPECT_EQ(train(dataset, settings).report.settings.schedule.coarse_factor, 2);
  std::vector<int> widths;
  const auto evaluate = [&](const Step&, const Camera& camera, const ExtraLoss::Draw&) {
    widths.push_back(camera.width);
    return ExtraLoss::Value{};
  };
  train(dataset, settings, nullptr, {.extra_loss = {evaluate}});
  EXPECT_EQ(widths, std::vector(4, 320));
}

TEST(Trainer, StopsAtTheStepThatItIsGiven) {
  const auto engine = make_engine({});
  const TrainReport report = fit(*engine, ball_dataset(5, 32), busy_recipe(), {.stop_at = 43});
  EXPECT_FALSE(report.finished);
  EXPECT_EQ(report.steps, 43);
}

TEST(Trainer, EveryKnobChangesTheModel) {
  const Dataset dataset = ball_dataset(5, 32);
  const Settings base = busy_recipe();
  const Splats usual = train(dataset, base).splats;
  const auto changes = [&](std::string_view set) {
    return train(dataset, settings_with({set}, Purpose::train, {.base = base})).splats != usual;
  };
  for (const Setting& setting : setting_table()) {
    const std::string key(setting.field.key);
    if ((key.starts_with("rates.") && key != "rates.by_distance") || key.starts_with("adam.beta") ||
        (key.starts_with("loss.") && key != "loss.window" && key != "loss.free_space" &&
         key != "loss.normals" && key != "loss.bulk")) {
      EXPECT_TRUE(changes(key + "=0.0123")) << key;
    }
  }
  for (const char* set : {"seeding.count=41",
                          "antialiased=true",
                          "refine.exposure=true",
                          "refine.poses=true",
                          "refine.exposure=false",
                          "refine.poses=false",
                          "seeding.opacity=0.77",
                          "seeding.scale=0.77",
                          "loss.window=11",
                          "adam.lookahead=0.3",
                          "adam.bands=own",
                          "rates.by_distance=false",
                          "adam.epsilon=1e-3",
                          "schedule.sh_every=0.31",
                          "schedule.coarse_factor=1",
                          "schedule.coarse_until=0.3",
                          "schedule.average_snapshots=2",
                          "schedule.average_from=0.9",
                          "density.from=0.2",
                          "density.until=0.4",
                          "density.every=0.1",
                          "density.min_steps=7",
                          "density.min_opacity=0.19",
                          "density.max_size=0.05",
                          "density.threshold=9",
                          "density.witnesses=90",
                          "density.usual_splats=1",
                          "density.ramp_power=7",
                          "density.opacity_power=4",
                          "density.clone_below=9",
                          "density.noise=0",
                          "density.fade_every=0",
                          "density.fade_factor=0.77",
                          "density.fade_ceiling=0.02",
                          "density.min_contribution=9",
                          "density.survey_every=0",
                          "density.prune_contribution=2",
                          "density.prune_share=0.77"}) {
    EXPECT_TRUE(changes(set)) << set;
  }
}

TEST(Trainer, EveryKnobOfSurfaceChangesTheModel) {
  const Dataset dataset = ball_dataset(5, 32);
  Settings base = busy_recipe();
  base.surface = true;
  const Splats usual = train(dataset, base).splats;
  for (const char* set :
       {"surface=false", "loss.normals=0.0123", "loss.bulk=0.0123", "schedule.surface_from=0.6",
        "schedule.surface_until=0.3", "schedule.surface_every=1"}) {
    EXPECT_TRUE(train(dataset, settings_with({set}, Purpose::train, {.base = base})).splats !=
                usual)
        << set;
  }
}

TEST(Trainer, HeldOutViewsAreScoredButNotTrainedOn) {
  Dataset dataset = ball_dataset(5, 32);
  const Trained alone = train(dataset, busy_recipe());
  EXPECT_FALSE(alone.scores);
  dataset.val = ball_dataset(3, 32).train;
  const Trained scored = train(dataset, busy_recipe());
  EXPECT_TRUE(scored.splats == alone.splats);
  ASSERT_TRUE(scored.scores);
  EXPECT_EQ(scored.scores->views.size(), 3);
}

TEST(Average, IsTheMeanOfTheSnapshots) {
  Splats mean;
  for (int i = 1; i <= 3; ++i) {
    Splats next(1, 1);
    const auto v = static_cast<float>(i * i * 3);
    next.set_geometry(0, {{v, 0, 0}, {0, v, 0}, {0, 0, 0, v}, v});
    next.sh[3].z = v;
    add_to_mean(mean, next, i);
  }
  EXPECT_THAT((std::array{mean.means[0].x, mean.log_scales[0].y, mean.rotations[0].z,
                          mean.opacity_logits[0], mean.sh[3].z}),
              testing::Each(testing::FloatEq(14)));
}

}  // namespace
}  // namespace splat
