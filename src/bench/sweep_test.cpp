// The sweep of the CUDA engine's table, on made-up timings.
#include "bench/sweep.h"

#include <gmock/gmock.h>

#include <map>

#include "base/files.h"
#include "bench/options_page.h"
#include "splat/error.h"

namespace splat::bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Pinned, so that these tests outlast a change of defaults.
const Backend kChosen{{"submission", "graph"}, {"scan", "device_flat"},       {"dtype", "fp32"},
                      {"forward", "f32"},      {"emit_pairs", "simd"},        {"ssim", "tile"},
                      {"profile", "false"},    {"tile_sort", "tile_counting"}};

SweepPlan plan_of(const Backend& chosen, EngineKind engine) {
  return plan_sweep(chosen, engine,
                    [engine](const Backend& open) { return resolve(open, engine); });
}

class MadeUpLaboratory : public Laboratory {
 public:
  Measured time(const Backend& backend) override {
    ++timings[backend];
    if (has(backend, broken)) throw Error("needs a newer card");
    const double ms = cost(backend) * (1 + drift_per_timing * ++clock_);
    const std::vector<std::string> names = changes({}, backend);
    Measured measured{{{0.999 * ms, ms, 1.001 * ms}, clock_}, {names.begin(), names.end()}};
    measured.variants_run.erase(dormant);
    return measured;
  }
  Comparison compare(const Backend& a, const Backend& b) override {
    const double clash = changes(a, b).size() > 1 ? cost_of_combining : 1;
    return bench::compare([&] { return cost(a); }, [&] { return cost(b) * clash; });
  }
  Parity parity(const Backend& a, const Backend& b) override {
    EXPECT_EQ(numeric_changes({}, a) + numeric_changes({}, b), 0);
    return {{{"means", !has(b, wrong)}}};
  }
  std::optional<Gate> gate(const Backend& a, const Backend& b) override {
    if (!db_per_variant) return std::nullopt;
    const double db = *db_per_variant * numeric_changes(a, b);
    return Gate{{}, {db, db, db}};
  }

  Sweep run() {
    const auto ignore = [](const auto&) {};
    return run_sweep(plan, *this, {ignore, ignore});
  }
  [[nodiscard]] std::vector<std::string> best() { return changes(plan.baseline, run().best); }

  SweepPlan plan = plan_of(kChosen, EngineKind::cuda);
  std::map<std::string, double> factors;  // By "option=variant".
  double drift_per_timing = 0;
  double cost_of_combining = 1;
  std::optional<double> db_per_variant;
  std::string broken, wrong, dormant;
  std::map<Backend, int> timings;

 private:
  static bool has(const Backend& backend, const std::string& name) {
    return std::ranges::count(changes({}, backend), name) > 0;
  }
  [[nodiscard]] double cost(const Backend& backend) const {
    double ms = 1;
    for (const auto& [name, factor] : factors) ms *= has(backend, name) ? factor : 1;
    return ms;
  }

  double clock_ = 0;
};

Row row_of(const Sweep& sweep, const std::string& name) {
  return sweep.rows.at(
      std::ranges::find(sweep.rows, name, [](const Row& row) { return row.trial.name(); }) -
      sweep.rows.begin());
}

TEST(Sweep, PlansEveryOtherVariantInAConfigurationThatCanRun) {
  for (const EngineKind engine : {EngineKind::cpu, EngineKind::cuda, EngineKind::vulkan}) {
    const SweepPlan plan = plan_of({}, engine);
    size_t offered = 0;
    for (const Option& option : options()) {
      for (const Variant& variant : option.variants) offered += offers(engine, variant) ? 1 : 0;
    }
    EXPECT_EQ(plan.trials.size(), offered - plan.baseline.size());
    for (const Trial& trial : plan.trials) {
      EXPECT_EQ(resolve(trial.control, engine), trial.control);
      EXPECT_EQ(resolve(trial.candidate, engine), trial.candidate);
      if (trial.shares_changes) {
        EXPECT_THAT(changes(trial.control, trial.candidate), ElementsAre(trial.name()));
      }
    }
  }
}

TEST(Sweep, RemovesADriftOfThreePercent) {
  MadeUpLaboratory laboratory;
  laboratory.drift_per_timing = 0.03 / laboratory.plan.trials.size();
  laboratory.factors = {{"tile_sort=global_radix", 1.02}};
  const Sweep sweep = laboratory.run();
  EXPECT_GT(mean(sweep.baseline.at(2).timing) / mean(sweep.baseline.at(0).timing), 1.029);
  for (const Row& row : sweep.rows) {
    EXPECT_NEAR(row.own.delta_percent, row.trial.name() == "tile_sort=global_radix" ? 2 : 0, 1e-6);
    EXPECT_EQ(row.own.threshold_percent, 1);
  }
  EXPECT_EQ(row_of(sweep, "tile_sort=global_radix").verdict, Verdict::keep);
  EXPECT_EQ(row_of(sweep, "tile_sort=depth_then_tile").verdict, Verdict::undecidable);
  EXPECT_EQ(sweep.best, laboratory.plan.baseline);
}

TEST(Sweep, TimesTheBaselineThriceAndEverythingElseOnce) {
  MadeUpLaboratory laboratory;
  laboratory.run();
  for (const auto& [backend, count] : laboratory.timings) {
    EXPECT_EQ(count, backend == laboratory.plan.baseline ? 3 : 1);
  }
}

TEST(Sweep, MeasuresAVariantAgainstABaselineWithTheSameOtherChanges) {
  MadeUpLaboratory laboratory;
  laboratory.factors = {
      {"submission=per_stage", 2}, {"submission=per_kernel", 2}, {"scan=host", 0.9}};
  const Row row = row_of(laboratory.run(), "scan=host");
  EXPECT_THAT(row.trial.other_changes, ElementsAre(HasSubstr("submission=per_")));
  EXPECT_NEAR(row.own.delta_percent, -10, 1e-6);
  EXPECT_NEAR(row.overall.delta_percent, 80, 1e-6);
  EXPECT_EQ(row.verdict, Verdict::keep);
}

TEST(Sweep, CombinesWinnersUnlessTheyClash) {
  MadeUpLaboratory laboratory;
  laboratory.factors = {{"tile_sort=global_radix", 0.9},
                        {"tile_sort=depth_then_tile", 0.8},
                        {"emit_pairs=box", 0.95}};
  EXPECT_THAT(laboratory.best(), ElementsAre("emit_pairs=box", "tile_sort=depth_then_tile"));
  laboratory.cost_of_combining = 1.2;
  EXPECT_THAT(laboratory.best(), ElementsAre("tile_sort=depth_then_tile"));
}

TEST(Sweep, LetsAChangeOfNumbersInOnlyThroughTheGate) {
  MadeUpLaboratory laboratory;
  laboratory.factors = {{"dtype=packed", 0.9}, {"forward=f16", 0.95}};
  EXPECT_THAT(laboratory.best(), ElementsAre());
  EXPECT_TRUE(row_of(laboratory.run(), "dtype=packed").awaits_gate);
  laboratory.db_per_variant = -0.2;
  EXPECT_THAT(laboratory.best(), ElementsAre());
  laboratory.db_per_variant = -0.07;  // Each passes, but not both.
  EXPECT_THAT(laboratory.best(), ElementsAre("dtype=packed"));
  laboratory.db_per_variant = -0.01;
  EXPECT_THAT(laboratory.best(), ElementsAre("dtype=packed", "forward=f16"));
}

TEST(Sweep, NeverPicksWhatIsWrongUnseenOrNotForSpeed) {
  MadeUpLaboratory laboratory;
  laboratory.wrong = "emit_pairs=box";
  laboratory.dormant = "ssim=separable";
  laboratory.broken = "tile_sort=global_radix";
  laboratory.factors = {{laboratory.wrong, 0.5},
                        {laboratory.dormant, 0.9},
                        {"profile=true", 0.5},
                        {"loss_path=host", 9}};
  const Sweep sweep = laboratory.run();
  EXPECT_EQ(sweep.best, laboratory.plan.baseline);
  EXPECT_FALSE(sweep.pass());
  EXPECT_EQ(row_of(sweep, laboratory.wrong).reason, "fails parity in means");
  EXPECT_THAT(row_of(sweep, laboratory.dormant).reason, HasSubstr("cannot see it"));
  EXPECT_THAT(row_of(sweep, laboratory.broken).reason, HasSubstr("needs a newer card"));
  EXPECT_NEAR(row_of(sweep, "profile=true").own.delta_percent, -50, 1e-6);
  EXPECT_EQ(row_of(sweep, "profile=true").parity, ParityState::unseen);
}

TEST(OptionsPage, IsUpToDate) {
  EXPECT_TRUE(read_text("docs/options.md") == options_page() + "\n")
      << "Run: build/splat bench --list-options > docs/options.md";
}

}  // namespace
}  // namespace splat::bench
