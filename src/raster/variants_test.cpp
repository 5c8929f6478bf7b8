// Walks the option table: each variant runs its own code and agrees with the reference.
#include <gmock/gmock.h>

#include "splat/error.h"
#include "testing/compare.h"

namespace splat::test {
namespace {

struct Trial : Subject {
  Choice choice;

  friend void PrintTo(const Trial& trial, std::ostream* out) { *out << trial.name; }
};

// Of the options named, or of all.
std::vector<Trial> trials(const std::set<std::string_view>& only = {}) {
  std::vector<Trial> all;
  for (const Option& option : options()) {
    if (!only.empty() && !only.contains(option.name)) continue;
    for (const Variant& variant : option.variants) {
      for (const EngineKind kind : variant.engines) {
        if (kind == EngineKind::reference) continue;
        const Backend chosen{{std::string(option.name), std::string(variant.name)}};
        all.push_back({{fmt::format("{}_{}_{}", name_of(kind), option.name, variant.name),
                        {kind, at_full_precision(chosen, kind)},
                        variant.effect == Effect::numbers ? kHalf : kSingle},
                       {option.name, variant.name}});
      }
    }
  }
  return all;
}

const Scene& common_scene() {
  static const Scene scene = with_gentle_adam(mixed_scene());
  return scene;
}

// Also skips a variant that needs a feature which the card lacks.
class EveryVariant : public SubjectTest<Trial> {
 protected:
  void SetUp() override {
    SubjectTest::SetUp();
    if (IsSkipped()) return;
    resolve(request().backend, request().kind);  // A refusal by the table is a failure.
    try {
      make_engine(request());
    } catch (const UsageError& refusal) {
      GTEST_SKIP() << refusal.what();
    }
  }
};

// They differ in how the same kernels are called: in an argument, a buffer or their submission.
bool shares_kernels(const Choice& choice, EngineKind kind) {
  const auto [option, variant] = choice;
  if (option == "emit_pairs" && variant == "simd") return true;
  const std::set<std::string_view> everywhere{"submission", "target_cache"};
  const std::set<std::string_view> on_cuda{"dtype", "deterministic", "binning", "launch"};
  return everywhere.contains(option) ||
         (kind == EngineKind::cuda ? on_cuda.contains(option) : option == "profile");
}

void expect_kernels_of_its_own(const Engine& engine, const Choice& choice) {
  const EngineKind kind = engine.kind();
  const auto& variants = find_option(choice.option)->variants;
  const auto first =
      std::ranges::find_if(variants, [&](const Variant& each) { return offers(kind, each); });
  if (!is_gpu(kind) || first->name == choice.variant || shares_kernels(choice, kind)) return;
  Backend own = engine.backend();
  // Walking contributors rules out skipping, so neither of these two could change alone.
  if (choice.option == "raster_backward_range") own["raster_backward_sparse"] = "off";
  if (choice.option == "raster_backward_sparse") own["raster_backward_range"] = "full_range";
  Backend other = own;
  other[std::string(choice.option)] = first->name;
  if (choice.option == "forward")
    own["backward"] = other["backward"] = resolve({}, kind).at("backward");
  const auto kernels = [&](const Backend& backend) {
    const auto fresh = loaded({kind, backend}, common_scene());
    fresh->train(steps_through(common_scene(), 1));
    return fresh->kernels_launched();
  };
  try {
    EXPECT_NE(kernels(own), kernels(other));
  } catch (const UsageError& refusal) {
    EXPECT_THAT(refusal.what(), testing::HasSubstr(" needs "))
        << "only a device may lack the first";
  }
}

TEST_P(EveryVariant, RunsItsOwnCodeAndMatchesTheReference) {
  const Scene& scene = common_scene();
  const auto [option, variant] = GetParam().choice;
  const auto engine = engine_with(scene);
  EXPECT_EQ(engine->backend().at(std::string(option)), variant);
  const std::vector<Step> steps = steps_through(scene, 7);
  expect_training_matches(*engine, scene, steps, tolerance());
  expect_kernels_of_its_own(*engine, GetParam().choice);

  std::set<std::string> run = engine->variants_run();
  const std::string prefix = fmt::format("{}=", option);
  std::erase_if(run, [&](const std::string& name) { return !name.starts_with(prefix); });
  EXPECT_THAT(run, testing::ElementsAre(prefix + std::string(variant)));
  EXPECT_EQ(engine->training_profile().steps,
            engine->backend().at("profile") == "true" ? steps.size() : 0);

  engine->set_splats(scene.splats);
  expect_sound_tile_lists(*engine, scene, 0);
  expect_gradients_match(*engine, scene, tolerance());
}

INSTANTIATE_TEST_SUITE_P(Table, EveryVariant, testing::ValuesIn(trials()),
                         testing::PrintToStringParamName());

using ListVariant = EveryVariant;

TEST_P(ListVariant, SortsTiesAndACrowdedTile) {
  static const std::array scenes{level_scene(), crowded_scene()};
  for (const Scene& scene : scenes) {
    SCOPED_TRACE(fmt::format("{} splats", scene.splats.size()));
    const auto engine = engine_with(scene);
    expect_sound_tile_lists(*engine, scene, 0);
    expect_gradients_match(*engine, scene, tolerance());
  }
}

INSTANTIATE_TEST_SUITE_P(Table, ListVariant,
                         testing::ValuesIn(trials({"emit_pairs", "tile_sort", "scan", "forward",
                                                   "raster_backward_range"})),
                         testing::PrintToStringParamName());

using BufferVariant = SubjectTest<Trial>;

TEST_P(BufferVariant, SurvivesASurgeOfPairs) { expect_survives_a_surge(request(), tolerance()); }

INSTANTIATE_TEST_SUITE_P(Table, BufferVariant,
                         testing::ValuesIn(trials({"submission", "tile_sort", "binning",
                                                   "optimizer", "target_cache", "profile"})),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace splat::test
