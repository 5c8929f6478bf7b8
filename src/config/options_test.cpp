#include "config/options.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "raster/devices.h"
#include "splat/error.h"

namespace splat {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

Backend backend_of(const Choice& a, const Choice& b) {
  return {{std::string(a.option), std::string(a.variant)},
          {std::string(b.option), std::string(b.variant)}};
}

std::vector<Choice> offered_by(EngineKind engine) {
  std::vector<Choice> all;
  for (const Option& option : options()) {
    for (const Variant& variant : option.variants) {
      if (offers(engine, variant)) all.push_back({option.name, variant.name});
    }
  }
  return all;
}

bool conflicting(const Backend& backend) {
  return std::ranges::any_of(conflicts(), [&](const Conflict& conflict) {
    return std::ranges::includes(backend, backend_of(conflict.a, conflict.b));
  });
}

TEST(Options, AreNamedOnceAndExplained) {
  for (const Option& option : options()) {
    EXPECT_EQ(find_option(option.name), &option);
    EXPECT_FALSE(option.meaning.empty()) << option.name;
    EXPECT_GE(option.variants.size(), 2U) << option.name;
    for (const Variant& variant : option.variants) {
      EXPECT_EQ(find_variant(option, variant.name), &variant);
      EXPECT_FALSE(variant.name == "auto" || variant.meaning.empty() || variant.engines.empty())
          << option.name << "=" << variant.name;
    }
  }
}

TEST(Options, AConflictIsRefusedWithBothNamesAndTheReasonOnEveryEngine) {
  for (const Conflict& conflict : conflicts()) {
    for (const EngineKind engine : kEngineKinds) {
      EXPECT_THAT([&] { make_engine({engine, backend_of(conflict.a, conflict.b)}); },
                  ThrowsMessage<UsageError>(AllOf(HasSubstr(std::string(conflict.a.option)),
                                                  HasSubstr(std::string(conflict.b.option)),
                                                  HasSubstr(std::string(conflict.reason)))));
    }
  }
}

TEST(Options, UnknownNamesAndVariantsNotOfferedAreRefused) {
  const auto refused = [](const Backend& backend, const std::string& words) {
    EXPECT_THAT([&] { make_engine({EngineKind::cpu, backend}); },
                ThrowsMessage<UsageError>(HasSubstr(words)));
  };
  refused({{"colour", "red"}}, "no option backend.colour");
  refused({{"scan", "quick"}}, "no variant 'quick'");
  refused({{"submission", "graph"}}, "cpu engine does not offer backend.submission");
}

void expect_resolves_in_full(const Backend& chosen, EngineKind engine) {
  SCOPED_TRACE(testing::PrintToString(chosen));
  for (const Backend& start : {chosen, at_full_precision(chosen, engine)}) {
    const Backend resolved = resolve(start, engine);
    EXPECT_TRUE(std::ranges::includes(resolved, chosen));
    EXPECT_EQ(resolve(resolved, engine), resolved);
    for (const Choice& choice : offered_by(engine)) {
      EXPECT_TRUE(resolved.contains(choice.option)) << choice.option << " is left open";
    }
  }
}

TEST(Options, EveryPairOfChoicesResolvesInFullOrIsADeclaredConflict) {
  for (const EngineKind engine : kEngineKinds) {
    for (const Choice& a : offered_by(engine)) {
      for (const Choice& b : offered_by(engine)) {
        const Backend chosen = backend_of(a, b);
        if (!conflicting(chosen)) expect_resolves_in_full(chosen, engine);
      }
    }
  }
}

TEST(Options, AutoTakesTheBestVariantThatFits) {
  const Backend resolved = resolve({{"loss_path", "host"}}, EngineKind::cuda);
  EXPECT_EQ(resolved.at("submission"), "per_stage");
  EXPECT_EQ(resolved.at("ssim"), "separable");
  EXPECT_EQ(resolve({}, EngineKind::cpu).at("deterministic"), "true");
  EXPECT_FALSE(resolve({}, EngineKind::cpu).contains("submission"));
}

TEST(Options, SegmentsAreTheDefaultOnAGpuAndGiveWayToWhatTheyRuleOut) {
  EXPECT_EQ(resolve({}, EngineKind::cuda).at("forward"), "tensor");
  EXPECT_EQ(resolve({}, EngineKind::vulkan).at("forward"), "segments");
  for (const EngineKind engine : {EngineKind::cuda, EngineKind::vulkan}) {
    EXPECT_EQ(resolve({{"backward", "simd"}}, engine).at("forward"), "f32");
  }
  EXPECT_EQ(resolve({}, EngineKind::cuda).at("emit_pairs"), "spans");
  EXPECT_EQ(resolve({{"tile_sort", "global_radix"}}, EngineKind::cuda).at("emit_pairs"), "simd");
}

TEST(Options, FullPrecisionLeavesNothingThatChangesTheNumbers) {
  for (const EngineKind engine : kEngineKinds) {
    for (const auto& [option, variant] : resolve(at_full_precision({}, engine), engine)) {
      EXPECT_NE(find_variant(*find_option(option), variant)->effect, Effect::numbers) << option;
    }
  }
}

TEST(Devices, TheBestEngineIsAvailable) {
  const Device device = describe(best_engine());
  EXPECT_EQ(device.unavailable, "");
  EXPECT_NE(device.name, "");
  EXPECT_GT(device.memory_bytes, 0U);
}

}  // namespace
}  // namespace splat
