#include "bench/statistics.h"

#include <gmock/gmock.h>

#include <random>
#include <string>

#include "bench/calibration.h"
#include "bench/measure.h"

namespace splat::bench {
namespace {

// Gives the figures in turn, again and again.
Timer cycling(const Timing& figures) {
  return [figures, next = size_t{0}]() mutable { return figures[next++ % figures.size()]; };
}

TEST(Statistics, SummariseRepeats) {
  const Timing timing{4, 1, 2, 9};
  EXPECT_DOUBLE_EQ(mean(timing), 4);
  EXPECT_DOUBLE_EQ(median(timing), 3);
  EXPECT_DOUBLE_EQ(median(Timing{4, 1, 2}), 2);
  EXPECT_NEAR(sigma(timing), 3.559026, 1e-6);
}

TEST(Statistics, AWholeIsExactlyAHundredPercent) {
  EXPECT_EQ(share_percent(1, 3), 25);
  for (int i = 1; i < 1000; ++i) ASSERT_EQ(share_percent(i / 1000.0, 0), 100) << i;
}

TEST(Compare, UsesTheBaselinesSigmaAndAtLeastOnePercent) {
  EXPECT_NEAR(compare(cycling({98, 100, 102}), cycling({100})).difference.threshold_percent, 4,
              1e-9);
  EXPECT_EQ(compare(cycling({100}), cycling({90, 100, 110})).difference.threshold_percent, 1);
}

TEST(Compare, GoesToTenRepeatsBeyondTwoThirdsOfTheThreshold) {
  EXPECT_EQ(compare(cycling({100}), cycling({100.6})).b.size(), 3);
  const Comparison close = compare(cycling({100}), cycling({99.3}));
  EXPECT_EQ(close.a.size(), 10);
  EXPECT_EQ(close.b.size(), 10);
  EXPECT_FALSE(close.difference.significant());
  EXPECT_TRUE(compare(cycling({100}), cycling({98.9})).difference.faster());
}

TEST(Compare, InterleavesTheArms) {
  std::string order;
  const auto arm = [&](char name) -> Timer {
    return [&order, name] {
      order += name;
      return 1.0;
    };
  };
  compare(arm('A'), arm('B'));
  EXPECT_EQ(order, "ABBAAB");
}

TEST(Compare, CancelsADriftOfThreePercent) {
  double slowdown = 1;
  const auto drifting = [&](double ms) -> Timer {
    return [&slowdown, ms] { return ms * (slowdown += 0.03 / 20); };
  };
  EXPECT_NEAR(compare(drifting(1), drifting(1.05)).difference.delta_percent, 5, 1e-6);
}

TEST(Interpolate, IsLinearBetweenSamplesAndLevelBeyond) {
  const std::vector<Sample> baseline{{{1}, 0}, {{2}, 10}, {{6}, 30}};
  EXPECT_DOUBLE_EQ(interpolate(baseline, -1), 1);
  EXPECT_DOUBLE_EQ(interpolate(baseline, 5), 1.5);
  EXPECT_DOUBLE_EQ(interpolate(baseline, 15), 3);
  EXPECT_DOUBLE_EQ(interpolate(baseline, 31), 6);
}

Calibration calibrate_with_noise(double noise_percent) {
  std::mt19937 generator(1);
  std::normal_distribution<double> noise(0, noise_percent);
  return calibrate([&](double added) {
    return compare([&] { return 100 + noise(generator); },
                   [&] { return 100 + added + noise(generator); })
        .difference;
  });
}

TEST(Calibration, PassesOnAQuietMachineAndFailsOnANoisyOne) {
  const Calibration quiet = calibrate_with_noise(0.7);
  EXPECT_EQ(quiet.with_itself.size(), 20);
  EXPECT_EQ(quiet.false_alarms(), 0);
  EXPECT_EQ(quiet.found(), 10);
  EXPECT_TRUE(quiet.pass());

  const Calibration noisy = calibrate_with_noise(4);
  EXPECT_LE(noisy.false_alarms(), 1);
  EXPECT_FALSE(noisy.pass());
}

TEST(QualityBound, MatchesAHandWorkedCase) {
  const QualityBound bound = quality_bound(std::vector{-0.1, 0.0, 0.1});
  EXPECT_NEAR(bound.lower, -0.168585, 1e-6);  // 2.92 · 0.1 / √3
  EXPECT_NEAR(bound.upper, 0.168585, 1e-6);
  EXPECT_EQ(bound.verdict(), Verdict::undecided);
}

// A's score swings by 1 dB from seed to seed, which only pairing removes.
Gate gate_with(const std::vector<double>& losses) {
  const Training a = [](int64_t seed) { return Outcome{30.0 + seed % 2}; };
  const Training b = [&](int64_t seed) {
    return Outcome{a(seed).psnr - losses[seed % losses.size()]};
  };
  size_t reported = 0;
  Gate gate =
      run_gate(a, b, 100, [&](const GatePair& pair) { EXPECT_EQ(pair.seed, 100 + reported++); });
  EXPECT_EQ(reported, gate.pairs.size());
  return gate;
}

TEST(Gate, AddsPairsOnlyWhileTheAnswerIsOpen) {
  const auto outcome = [](const Gate& gate) {
    return std::pair(gate.bound.verdict(), gate.pairs.size());
  };
  using testing::Pair;
  EXPECT_THAT(outcome(gate_with({0.09})), Pair(Verdict::passed, 3));
  EXPECT_THAT(outcome(gate_with({0.11})), Pair(Verdict::failed, 3));
  EXPECT_THAT(outcome(gate_with({-0.1, 0.1})), Pair(Verdict::passed, 5));
  EXPECT_THAT(outcome(gate_with({0, 0.2})), Pair(Verdict::undecided, 10));
  EXPECT_THAT(outcome(gate_with({-0.09})), Pair(Verdict::passed, 3));
  EXPECT_THAT(outcome(gate_with({-0.11})), Pair(Verdict::better, 3));
  // Three pairs would pass it, with a lower bound of +0.07.
  EXPECT_THAT(outcome(gate_with({-0.2, -0.4})), Pair(Verdict::better, 4));
}

TEST(Gate, LetsNoSceneMakeUpForAnother) {
  const auto verdict_with = [](const std::vector<double>& losses) {
    return judge(std::vector<SceneComparison>{{"a", 1, {gate_with({-5})}},
                                              {"b", 1, {gate_with(losses)}}})
        .verdict;
  };
  EXPECT_EQ(verdict_with({0}), Verdict::better);
  EXPECT_EQ(verdict_with({0, 0.2}), Verdict::undecided);
  EXPECT_EQ(verdict_with({0.2}), Verdict::failed);
}

}  // namespace
}  // namespace splat::bench
