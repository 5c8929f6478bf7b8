// Every engine's density primitives, against their definitions.
#include <algorithm>
#include <numeric>

#include "testing/compare.h"

namespace splat::test {
namespace {

// Enough splats for several blocks of any scan, sort or sum.
constexpr size_t kCount = 2500;
// Devices differ in the last bits of exp, log and pow.
constexpr double kFunctionRounding = 1e-5;

class Density : public SubjectTest<> {
 protected:
  void SetUp() override {
    SubjectTest::SetUp();
    if (IsSkipped()) return;
    const auto random_splats = [](uint64_t seed) {
      Scene scene({turned_camera(40, 33, 0.2)}, 2);
      scene.draws = Draws(seed);
      scene.scatter(kCount, {.x = {0, 40}, .y = {0, 33}});
      return scene.splats;
    };
    TrainingState state{random_splats(1), random_splats(2), random_splats(3), {}};
    for (size_t i = 0; i < kCount; ++i) {
      const auto at = static_cast<float>(i);
      // `views` names the splat, and `painted_views` has many ties and zeros.
      state.statistics.push_back(
          {at, static_cast<float>(i * 7 % 10), at + 2, at + 3, at + 4, at + 5, at + 6, at + 7});
    }
    engine = make_engine(request());
    engine->restore(state);
    start = engine->save();
  }

  Array scaled(const Array& values, float factor) {
    return engine->population().combine(Operation::multiply, {values}, {.constant = factor});
  }
  Array below(const Array& values, float limit) {
    return engine->population().combine(Operation::less, {values}, {.constant = limit});
  }

  // An array cannot be read, so it is judged by its sum under two sets of weights.
  template <class Function>
  void expect_values(const std::string& what, const Array& got, const Function& wanted) {
    const Random random{99};
    double sum = 0;
    double weighted = 0;
    double size = 0;
    for (size_t i = 0; i < kCount; ++i) {
      const double value = wanted(i);
      sum += value;
      weighted += value * random.at(i).uniform();
      size += std::abs(value);
    }
    const Array product = engine->population().combine(Operation::multiply, {got},
                                                       {engine->population().uniform(random)});
    EXPECT_NEAR(engine->population().sum(got), sum, kFunctionRounding * size) << what;
    EXPECT_NEAR(engine->population().sum(product), weighted, kFunctionRounding * size) << what;
  }

  // Checks that splat i has become the family of fate_of(i).
  template <class Function>
  void expect_families(const Edit& edit, const Function& fate_of) {
    std::vector<size_t> parents;
    std::vector<Geometry<float>> children;
    std::vector<bool> inherits;
    for (size_t i = 0; i < kCount; ++i) {
      const Family family = family_of(fate_of(i));
      for (uint32_t child = 0; child < family.size; ++child) {
        parents.push_back(i);
        children.push_back(child_of(start.splats.geometry(i), family, child, edit.random.at(i)));
        inherits.push_back(inherits_moments(family, child));
      }
    }
    TrainingState wanted = gathered(parents, inherits);
    for (size_t i = 0; i < children.size(); ++i) wanted.splats.set_geometry(i, children[i]);
    engine->population().apply(edit);
    EXPECT_EQ(engine->count(), parents.size());
    expect_near(engine->save(), wanted, kFunctionRounding, 0);
  }

  [[nodiscard]] TrainingState gathered(const std::vector<size_t>& sources,
                                       const std::vector<bool>& with_moments) const {
    const Splats zeros(sources.size(), start.splats.sh_degree);
    const size_t bands = sh_count(zeros.sh_degree);
    TrainingState state{zeros, zeros, zeros, {}};
    for (size_t i = 0; i < sources.size(); ++i) {
      const auto take = [&](Splats TrainingState::* part) {
        (state.*part).set_geometry(i, (start.*part).geometry(sources[i]));
        std::copy_n(&(start.*part).sh[sources[i] * bands], bands, &(state.*part).sh[i * bands]);
      };
      take(&TrainingState::splats);
      state.statistics.push_back(start.statistics[sources[i]]);
      if (!with_moments[i]) continue;
      take(&TrainingState::first_moments);
      take(&TrainingState::second_moments);
    }
    return state;
  }

  std::unique_ptr<Engine> engine;
  TrainingState start;
};

TEST_P(Density, MeasuresEveryQuantity) {
  const Vec3f from{3, -2, 1};
  expect_values("distance", engine->population().distances(from),
                [&](size_t i) { return length(start.splats.means[i] - from); });
  for (int code = 0; code <= static_cast<int>(Quantity::peak_nearness); ++code) {
    const auto quantity = static_cast<Quantity>(code);
    expect_values(fmt::format("quantity {}", code), engine->population().measure(quantity),
                  [&](size_t i) {
                    return quantity_of(quantity, start.splats.geometry(i), start.statistics[i]);
                  });
  }
}

TEST_P(Density, CombinesArraysAndConstants) {
  const Array a = scaled(engine->population().uniform({5}), 2);
  const Array b = engine->population().measure(Quantity::painted_views);
  const auto a_at = [](size_t i) { return 2 * Random{5}.at(i).uniform(); };
  const auto b_at = [&](size_t i) { return start.statistics[i].painted_views; };
  for (int code = 0; code <= static_cast<int>(Operation::greater); ++code) {
    SCOPED_TRACE(fmt::format("operation {}", code));
    const auto operation = static_cast<Operation>(code);
    expect_values("arrays", engine->population().combine(operation, {a}, {b}),
                  [&](size_t i) { return operate(operation, a_at(i), b_at(i)); });
    expect_values("constant first",
                  engine->population().combine(operation, {.constant = 1.5F}, {b}),
                  [&](size_t i) { return operate(operation, 1.5F, b_at(i)); });
    expect_values("null second", engine->population().combine(operation, {a}, {}),
                  [&](size_t i) { return operate(operation, a_at(i), 0); });
  }
  EXPECT_EQ(engine->population().sum(a), engine->population().sum(a));
  EXPECT_EQ(engine->population().sum({}), 0);
}

TEST_P(Density, TopKTakesPositiveScoresAndBreaksTiesByIndex) {
  const Array scores = engine->population().combine(
      Operation::subtract, {engine->population().measure(Quantity::painted_views)},
      {.constant = 2});
  const auto score = [&](size_t i) { return start.statistics[i].painted_views - 2; };
  std::vector<size_t> order(kCount);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return score(a) > score(b); });
  for (const size_t k : {0, 1, 250, 617, 1750, 2000, 100000}) {
    std::vector<float> chosen(kCount);
    for (size_t rank = 0; rank < std::min(k, kCount); ++rank) {
      chosen[order[rank]] = score(order[rank]) > 0 ? 1 : 0;
    }
    expect_values(fmt::format("top {}", k), engine->population().top_k(scores, k),
                  [&](size_t i) { return chosen[i]; });
  }
  EXPECT_EQ(engine->population().sum(engine->population().top_k({}, 5)), 0);
}

TEST_P(Density, SamplesByTickets) {
  const Array weights = scaled(engine->population().measure(Quantity::painted_views), 0.125F);
  std::vector<uint64_t> starts{0};
  for (const SplatStatistics& statistics : start.statistics) {
    starts.push_back(starts.back() + sampling_tickets(0.125F * statistics.painted_views));
  }
  for (const uint32_t draws : {0, 1, 6000}) {
    std::vector<float> hits(kCount);
    for (uint32_t draw = 0; draw < draws; ++draw) {
      const uint64_t ticket = drawn_ticket({8}, draw, starts.back());
      ++hits[std::ranges::upper_bound(starts, ticket) - starts.begin() - 1];
    }
    expect_values(fmt::format("{} draws", draws), engine->population().sample(weights, draws, {8}),
                  [&](size_t i) { return hits[i]; });
  }
  EXPECT_EQ(engine->population().sum(engine->population().sample(scaled(weights, -1), 10, {8})), 0);
  EXPECT_EQ(engine->population().sum(engine->population().sample({}, 10, {8})), 0);
}

TEST_P(Density, AnEmptyEditChangesNothing) {
  expect_families({}, [](size_t /*splat*/) { return Fate{}; });
}

TEST_P(Density, AppliesEveryFateAtOnce) {
  const auto some = [&](uint64_t seed) {
    return below(engine->population().uniform({seed}), 0.2F);
  };
  const Edit edit{
      some(1), some(2), some(3), some(4), engine->population().measure(Quantity::painted_views),
      {6}};
  expect_families(edit, [&](size_t i) {
    const auto among = [&](uint64_t seed) {
      return Random{seed}.at(i).uniform() < 0.2F ? 1.0F : 0;
    };
    return Fate{among(1), among(2), among(3), among(4), start.statistics[i].painted_views};
  });
}

TEST_P(Density, WorksWithNoSplatsLeft) {
  engine->population().apply({.drop = engine->population().uniform({1})});
  EXPECT_EQ(engine->count(), 0U);
  const Array none = engine->population().measure(Quantity::opacity);
  EXPECT_EQ(engine->population().sum(engine->population().top_k(none, 3)), 0);
  EXPECT_EQ(engine->population().sum(engine->population().sample(none, 3, {1})), 0);
  engine->population().apply({.clone = none});
  engine->population().fade(0.5F, 1, none);
  engine->population().sort_spatially({}, 1);
  engine->population().clear_statistics();
  expect_near(engine->save(), gathered({}, {}), 0, 0);

  const Scene scene = finished({{turned_camera(20, 20, 0)}, 0});
  engine->set_views(scene.views);
  engine->set_objective(scene.objective);
  expect_training_matches(*engine, scene, steps_through(scene, 2), tolerance());
}

TEST_P(Density, FadesOpacitiesAndForgetsTheirMomentsUnlessSpared) {
  TrainingState wanted = start;
  const Random random{5};
  for (size_t i = 0; i < kCount; ++i) {
    if (random.at(i).uniform() > 0.7F) continue;
    float& value = wanted.splats.opacity_logits[i];
    value = logit(std::min(0.5F * sigmoid(value), 0.3F));
    wanted.first_moments.opacity_logits[i] = wanted.second_moments.opacity_logits[i] = 0;
  }
  Population& population = engine->population();
  population.fade(
      0.5F, 0.3F,
      population.combine(Operation::greater, {population.uniform(random)}, {nullptr, 0.7F}));
  expect_near(engine->save(), wanted, kFunctionRounding, 0);
}

TEST_P(Density, SortsWholeSplatsStablyByMortonCode) {
  const Vec3f centre{0.1F, -0.2F, 0.3F};
  constexpr float kRadius = 50;  // Wide enough for many splats to share a code.
  std::vector<size_t> order(kCount);
  std::iota(order.begin(), order.end(), 0);
  const auto code = [&](size_t i) { return morton_code(start.splats.means[i], centre, kRadius); };
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return code(a) < code(b); });
  engine->population().sort_spatially(centre, kRadius);
  expect_near(engine->save(), gathered(order, std::vector<bool>(kCount, true)), 0, 0);
}

TEST_P(Density, ClearsStatisticsAlone) {
  TrainingState wanted = start;
  wanted.statistics.assign(kCount, {});
  engine->population().clear_statistics();
  expect_near(engine->save(), wanted, 0, 0);
}

TEST_P(Density, TrainsOnWhileGrowingToSixtyFourTimesItsCount) {
  const Scene scene = with_gentle_adam(mixed_scene(1));
  engine = engine_with(scene);
  std::vector<Step> steps = steps_through(scene, 8);
  for (Step& step : steps) {
    step.rates.means = 0;       // Close depths must keep their order.
    step.rates.sh_rest = 0.1F;  // Small gradients must outweigh the rounding of stored bands.
  }
  engine->train(std::span(steps).first(2));
  for (uint64_t round = 1; round <= 3; ++round) {
    SCOPED_TRACE(fmt::format("round {}", round));
    engine->population().apply({.split = engine->population().uniform({1}), .random = {round}});
    engine->population().apply(
        {.split = engine->population().uniform({1}), .random = {round + 10}});
    engine->population().sort_spatially({}, 1);
    EXPECT_EQ(engine->count(), scene.splats.size() << (2 * round));
    expect_training_matches(*engine, scene, std::span(steps).subspan(2 * round, 2), tolerance());
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, Density, testing::ValuesIn(subjects()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace splat::test
