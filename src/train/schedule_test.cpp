#include "train/schedule.h"

#include <set>

#include "testing/settings.h"

namespace splat {
namespace {

std::vector<View> photos(size_t count, int side) {
  return std::vector<View>(count, {.camera = {.width = side, .height = side}});
}

TEST(Schedule, ReferenceIsTheOriginalRecipeEverywhere) {
  const Settings settings =
      plan(settings_with({"preset=reference"}), photos(7, 99), EngineKind::cpu);
  EXPECT_EQ(settings.steps, 30'000);
  EXPECT_EQ(settings.max_splats, 0);
  const Timeline timeline(settings);
  for (uint32_t step = 1; step <= 30'000; ++step) {
    const Moment moment = timeline.at(step);
    ASSERT_EQ(moment.completes(settings.density.every), step % 100 == 0) << step;
    ASSERT_EQ(moment.completes(settings.density.fade_every), step % 3000 == 0) << step;
    ASSERT_EQ(moment.reaches(settings.density.from), step == 500) << step;
    ASSERT_EQ(moment.is_after(settings.density.from), step > 500) << step;
    ASSERT_EQ(moment.is_before(settings.density.until), step < 15'000) << step;
    ASSERT_EQ(sh_degree_at(settings, moment.progress), lesser(step / 1000, 3U)) << step;
  }
  EXPECT_FLOAT_EQ(rates_at(settings, {.extent = 2}, 0.5).means, 3.2e-5F);
  EXPECT_FLOAT_EQ(rates_at(settings, {.extent = 2}, 1).sh_rest, 1.25e-4F);
}

TEST(Schedule, RatesCoolDownAtTheEnd) {
  const Settings settings = settings_with({"rates.sh=1", "rates.sh_end=1", "rates.cool_down=0.2"});
  EXPECT_FLOAT_EQ(rates_at(settings, {}, 0.8).sh_rest, 1);
  EXPECT_FLOAT_EQ(rates_at(settings, {}, 0.9).sh_rest, 0.51F);
  EXPECT_FLOAT_EQ(rates_at(settings, {}, 1).sh_rest, 0.01F);
}

TEST(Schedule, OnlyTheReferenceMovesAllPositionsAlike) {
  EXPECT_EQ(rates_at(settings_with({}), {.distance = 3}, 0).means_unit, 3);
  EXPECT_EQ(rates_at(settings_with({"preset=reference"}), {.distance = 3}, 0).means_unit, 0);
}

TEST(Schedule, CountsFollowTheLoadAndTheDevice) {
  const Settings asked =
      settings_with({"scale.steps=1000", "scale.steps_power=0.5", "scale.cpu_steps=0.1",
                     "scale.min_side=0", "scale.min_steps=1", "scale.cpu_min_steps=1"});
  EXPECT_EQ(plan(asked, photos(100, 800), EngineKind::cuda).steps, 1000);
  EXPECT_EQ(plan(asked, photos(400, 800), EngineKind::cuda).steps, 2000);
  EXPECT_EQ(plan(asked, photos(100, 200), EngineKind::cpu).steps, 50);
  const Settings given =
      plan(settings_with({"steps=7", "max_splats=9"}), photos(1, 9), EngineKind::cpu);
  EXPECT_EQ(given.steps, 7);
  EXPECT_EQ(given.max_splats, 9);
}

TEST(Schedule, FewOrSmallPhotosStillGetSteps) {
  const auto steps = [](size_t count, int side, EngineKind engine) {
    return plan(default_settings(), photos(count, side), engine).steps;
  };
  EXPECT_EQ(steps(5, 800, EngineKind::cuda), 2500);
  EXPECT_EQ(steps(5, 800, EngineKind::cpu), 1200);
  EXPECT_EQ(steps(300, 200, EngineKind::cuda), steps(300, 640, EngineKind::cuda));
}

TEST(Schedule, ACpuCutsOnlyBudgetsThatItCannotAfford) {
  const auto budget = [](size_t count) {
    return plan(default_settings(), photos(count, 800), EngineKind::cpu).max_splats;
  };
  EXPECT_EQ(budget(400), 360'000);
  EXPECT_EQ(budget(25), 180'000);
  EXPECT_EQ(budget(4), 90'000);
}

TEST(Schedule, FineDetailRaisesTheBudget) {
  const auto planned = [](uint8_t contrast) {
    Photo photo(800, 800, {100, 100, 100, 255});
    for (size_t i = 0; i < photo.pixels.size(); i += 2) photo.pixels[i].g += contrast;
    std::vector<View> views = photos(400, 800);
    const auto shared = std::make_shared<Photo>(photo);
    for (View& view : views) view.photo = shared;
    return plan(settings_with({"scale.detail=3"}), views, EngineKind::cuda);
  };
  EXPECT_EQ(planned(20).max_splats, 900'000);
  EXPECT_EQ(planned(30).max_splats, 3 * 800 * 800 * 2);
}

TEST(Schedule, TheUsualCountIsAGpusAutoBudgetWhateverTheBudgetOrTheDevice) {
  for (const char* set : {"max_splats=auto", "max_splats=9000000"}) {
    for (const EngineKind engine : {EngineKind::cuda, EngineKind::cpu}) {
      EXPECT_EQ(plan(settings_with({set}), photos(400, 800), engine).density.usual_splats, 900'000);
    }
  }
}

TEST(Schedule, ResolutionDoublesAtEvenIntervals) {
  const Settings settings =
      settings_with({"schedule.coarse_factor=4", "schedule.coarse_until=0.4"});
  EXPECT_EQ(coarse_level_at(settings, 0.19), 2);
  EXPECT_EQ(coarse_level_at(settings, 0.21), 1);
  EXPECT_EQ(coarse_level_at(settings, 0.4), 0);
}

// A made-up clock: a slow first step, steps that grow dearer, a fourfold jump, and pauses.
TEST(Timeline, FollowsTheClock) {
  for (const double allowed : {2.0, 10.0}) {
    Timeline timeline(settings_with({"seconds=1"}));
    double elapsed = 0;
    double cost = 0;
    while (timeline.is_open()) {
      const uint32_t done = timeline.steps();
      timeline.extend(elapsed, allowed, cost);
      const double progress = timeline.at(timeline.steps()).progress;
      cost = done == 0 ? 0.15 : 1e-4 * (1 + progress) * (progress > 0.3 ? 4 : 1);
      elapsed += cost * (timeline.steps() - done) + (progress < 0.6 ? 0.002 : 0);
      EXPECT_NEAR(elapsed / allowed, progress, 0.08);
    }
    EXPECT_NEAR(elapsed, allowed, 0.01 * allowed);

    Settings recorded = default_settings();
    recorded.pace = timeline.pace();
    const Timeline repeated(recorded);
    ASSERT_EQ(repeated.steps(), timeline.steps());
    for (uint32_t step = 1; step <= timeline.steps(); ++step) {
      ASSERT_EQ(repeated.at(step).progress, timeline.at(step).progress);
    }
  }
}

TEST(ViewOrder, EachEpochHoldsEveryViewInAnotherOrder) {
  ViewOrder order(9, {1});
  std::set<std::vector<int>> epochs;
  for (uint32_t start = 4; start < 40; start += 9) {
    std::vector<int> epoch(9);
    for (uint32_t i = 0; i < 9; ++i) epoch[i] = order.at(start + i + 1, 4);
    EXPECT_THAT(epoch, testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
    EXPECT_EQ(ViewOrder(9, {1}).at(start + 5, 4), epoch[4]);
    epochs.insert(epoch);
  }
  EXPECT_EQ(epochs.size(), 4);
  EXPECT_TRUE(spans_epoch(4, 13, 4, 9));
  EXPECT_FALSE(spans_epoch(4, 12, 4, 9));
  EXPECT_FALSE(spans_epoch(5, 21, 4, 9));
  EXPECT_TRUE(spans_epoch(5, 22, 4, 9));
}

}  // namespace
}  // namespace splat
