#include "train/density/policy.h"

#include <algorithm>

#include "testing/settings.h"

namespace splat {
namespace {

using testing::ElementsAre;

// Six splats in a run of 1,000 steps over 30 views. A splat's red names it, and so its children.
class Policies : public testing::Test {
 protected:
  Policies() {
    Splats splats(6, 0);
    for (size_t i = 0; i < 6; ++i) {
      splats.set_geometry(i, {{}, {-3, -3, -3}, {1, 0, 0, 0}, 0});
      splats.sh[i].x = static_cast<float>(i);
    }
    const SplatStatistics calm{.views = 1, .painted_views = 1, .peak_weight = 9};
    start = {splats, Splats(6, 0), Splats(6, 0), std::vector(6, calm)};
  }

  void use(const Settings& chosen, size_t budget) {
    settings = chosen;
    engine->restore(start);
    DensityContext context{&engine->population(), &settings, &state,
                           {{}, {0, 0, 1}, 1, 1}, 30,        budget};
    if (part) {
      context.part = &*part;
      context.depth = 10;
    }
    policy = make_policy(context);
  }
  void use_guided(std::initializer_list<std::string_view> sets, size_t budget) {
    const Settings base = settings_with(
        {"density.policy=guided", "density.from=0", "density.until=0.5", "density.every=0.02",
         "density.min_steps=1", "density.threshold=1", "density.score=absolute_gradient",
         "density.views_power=1", "density.opacity_power=0", "density.ramp_power=1",
         "density.min_opacity=0.01", "density.min_contribution=0.5", "density.survey_every=0.2",
         "density.max_size=0", "density.witnesses=1", "density.fade_every=0", "density.prune_at=0",
         "schedule.coarse_factor=1"});
    use(settings_with(sets, Purpose::train, {.base = base}), budget);
  }
  // Whether the policy was due.
  bool step(uint32_t number) {
    const Moment moment{number, (number - 1) / 1000.0, number / 1000.0};
    if (!policy->is_due(moment)) return false;
    policy->act(moment);
    return true;
  }
  std::vector<int> families() {
    std::vector<int> sizes(6);
    for (const Vec3f colour : engine->splats().sh) ++sizes[static_cast<size_t>(colour.x)];
    return sizes;
  }

  std::unique_ptr<Engine> engine = make_engine({});
  TrainingState start;
  Settings settings;
  DensityState state{.first_count = 6, .sorted_count = 6};
  std::optional<Part> part;
  std::unique_ptr<DensityPolicy> policy;
};

TEST_F(Policies, GuidedDoubtsWhatFewPhotosShare) {
  for (size_t i = 0; i < 6; ++i) {
    start.statistics[i].absolute_gradient = 3;
    start.statistics[i].weight = 9 * static_cast<float>(i + 1);  // In i + 1 photos.
  }
  // In two thirds of the views, 4 witnesses come to 3, and 8 to nearly 6.
  use_guided({"density.witnesses=4"}, 999);
  ASSERT_TRUE(step(20));
  EXPECT_THAT(families(), ElementsAre(1, 2, 2, 2, 2, 2));

  state.window_start = 460;
  use_guided({"density.witnesses=4", "density.usual_splats=7"}, 999);
  ASSERT_TRUE(step(480));
  EXPECT_THAT(families(), ElementsAre(1, 1, 1, 2, 2, 2));
}

TEST_F(Policies, GuidedSpendsAnUnusualBudgetLate) {
  for (SplatStatistics& statistics : start.statistics) {
    statistics.absolute_gradient = 5;
    statistics.weight = 90;
  }
  for (const auto& [number, count] : {std::pair{280, 6}, {380, 8}, {480, 11}}) {
    use_guided({"density.usual_splats=6"}, 11);
    ASSERT_TRUE(step(number));
    EXPECT_EQ(engine->count(), count);
  }
}

TEST_F(Policies, ABlockDividesWideSplatsOnItsBorderAndDropsThoseUnderground) {
  const Cell cell{.axes = {Vec3d{1, 0, 0}, Vec3d{0, 1, 0}}, .high = {0, Cell::kEndless}};
  part = Part{.cell = cell, .margin = 0.5, .own = 4, .beyond = 2, .floor = -1};
  // Wide: on either side of the border, well inside, underground, and in a far valley. Then narrow.
  start.splats.means = {{-1, 0, 0}, {1, 0, 0}, {-9, 0, 0}, {-9, 0, -3}, {-200, 0, -30}, {0, 0, -3}};
  for (size_t i = 0; i < 5; ++i) start.splats.log_scales[i].x = 0;
  use_guided({}, 999);
  ASSERT_TRUE(step(20));
  EXPECT_THAT(families(), ElementsAre(2, 2, 1, 0, 1, 1));
}

TEST_F(Policies, OriginalClonesSmallSplitsLargeAndPrunes) {
  start.statistics[0].gradient = start.statistics[1].gradient = start.statistics[2].gradient =
      1e-3F;
  start.splats.log_scales[0] = {-6, -6, -6};
  start.splats.opacity_logits[2] = -6;
  start.splats.log_scales[3].y = 0;
  use(settings_with({"preset=reference"}), 99);
  EXPECT_FALSE(step(10));
  ASSERT_TRUE(step(50));
  EXPECT_THAT(families(), ElementsAre(2, 2, 0, 1, 1, 1));
  const Splats grown = engine->splats();
  for (size_t i = 0; i < grown.size(); ++i) {
    const std::array sizes{-6.0F, -3 - std::log(1.6F), -3.0F, -3.0F, -3.0F, -3.0F};
    EXPECT_FLOAT_EQ(grown.log_scales[i].x, sizes[static_cast<size_t>(grown.sh[i].x)]);
  }

  ASSERT_TRUE(step(100));
  EXPECT_NEAR(sigmoid(engine->splats().opacity_logits[0]), 0.01, 1e-6);
  ASSERT_TRUE(step(150));
  EXPECT_THAT(families(), ElementsAre(2, 2, 0, 0, 1, 1));
  EXPECT_FALSE(step(500));
}

TEST_F(Policies, OriginalSpendsTheBudgetOnTheSteepest) {
  for (size_t i = 0; i < 6; ++i) start.statistics[i].gradient = static_cast<float>(i);
  use(settings_with({"preset=reference"}), 8);
  step(50);
  EXPECT_THAT(families(), ElementsAre(1, 1, 1, 1, 2, 2));
}

TEST_F(Policies, McmcRelocatesTheFaintAndGrowsToTheBudget) {
  start.splats.opacity_logits[4] = -6;
  use(settings_with({"density.policy=mcmc", "density.growth=0.5"}), 11);
  step(50);
  EXPECT_EQ(engine->count(), 9);
  EXPECT_EQ(families()[4], 0);
  step(100);
  EXPECT_EQ(engine->count(), 11);
}

TEST_F(Policies, GuidedGrowsTheBestAlongTheRamp) {
  for (size_t i = 0; i < 6; ++i)
    start.statistics[i].absolute_gradient = 10.0F + static_cast<float>(i);
  start.statistics[5].painted_views = 2;
  use_guided({}, 31);
  step(20);
  EXPECT_THAT(families(), ElementsAre(1, 1, 1, 2, 2, 1));
}

TEST_F(Policies, GuidedLeavesBudgetUnusedBelowTheThreshold) {
  start.statistics[1].absolute_gradient = 2;
  start.statistics[2].absolute_gradient = 0.5F;
  use_guided({}, 9999);
  step(20);
  EXPECT_THAT(families(), ElementsAre(1, 2, 1, 1, 1, 1));
}

TEST_F(Policies, GuidedFadesOnlyWithTimeToRecover) {
  for (const auto& [steps, opacity] :
       {std::pair{"density.min_steps=19", 0.25F}, {"density.min_steps=21", 0.5F}}) {
    use_guided({"density.fade_every=0.1", steps}, 6);
    step(100);
    EXPECT_FLOAT_EQ(sigmoid(engine->splats().opacity_logits[0]), opacity);
  }
}

TEST_F(Policies, GuidedKeepsCamerasClear) {
  start.statistics[1].peak_nearness = 3.9F;
  start.statistics[2].peak_nearness = 4.1F;
  use_guided({"density.clearance=0.25"}, 6);
  step(20);
  EXPECT_THAT(families(), ElementsAre(1, 1, 0, 1, 1, 1));
}

TEST_F(Policies, GuidedJudgesContributionOnlyAfterEveryView) {
  start.statistics[3].peak_weight = 0.1F;
  use_guided({}, 6);
  state.window_start = 180;
  ASSERT_TRUE(step(200));
  EXPECT_EQ(engine->count(), 6);
  EXPECT_EQ(state.epoch_origin, 200);

  engine->restore(start);
  EXPECT_FALSE(step(220));
  ASSERT_TRUE(step(230));
  EXPECT_THAT(families(), ElementsAre(1, 1, 1, 0, 1, 1));
}

TEST_F(Policies, GuidedPrunesLateAndObservesOnlyMeanwhile) {
  for (size_t i = 0; i < 6; ++i) start.statistics[i].peak_weight = 9.0F - static_cast<float>(i);
  use_guided({"density.prune_at=0.7", "density.prune_share=0.5"}, 6);
  EXPECT_FALSE(policy->observes({600, 0.599, 0.6}));
  ASSERT_TRUE(step(700));
  EXPECT_TRUE(policy->observes({701, 0.7, 0.701}));
  engine->restore(start);
  ASSERT_TRUE(step(730));
  EXPECT_THAT(families(), ElementsAre(1, 1, 1, 0, 0, 0));
  EXPECT_FALSE(policy->observes({731, 0.73, 0.731}));
}

TEST_F(Policies, NoneRemovesEverySplat) {
  std::ranges::fill(start.splats.opacity_logits, -9);
  for (const char* name :
       {"density.policy=guided", "density.policy=original", "density.policy=mcmc"}) {
    state = {};
    use(settings_with({name, "density.from=0", "density.every=0.05"}), 6);
    ASSERT_TRUE(step(50));
    EXPECT_EQ(engine->count(), 6) << name;
  }
}

}  // namespace
}  // namespace splat
