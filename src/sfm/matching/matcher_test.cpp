#include "sfm/matching/matcher.h"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <numeric>
#include <thread>

#include "base/ranges.h"
#include "base/threads.h"
#include "gpu/cuda/cards.h"
#include "sfm/matching/cuda/matcher.h"
#include "sfm/matching/rule.h"
#include "testing/descriptors.h"

namespace splat::sfm {
namespace {

std::optional<size_t> plain_nearest(const Descriptor& query, std::span<const Descriptor> targets) {
  std::vector<int> dots = mapped(targets, [&](const Descriptor& target) {
    return std::inner_product(query.begin(), query.end(), target.begin(), 0);
  });
  dots.push_back(0);
  const auto nearest = std::ranges::max_element(dots);
  const int best = std::exchange(*nearest, 0);
  if (!stands_out(best, std::ranges::max(dots))) return std::nullopt;
  return nearest - dots.begin();
}

std::vector<PairMatches> plain_matches(std::span<const Features> features,
                                       std::span<const Pair> pairs, size_t prefix = kMostFeatures) {
  return mapped(pairs, [&](Pair pair) {
    const auto a = coarsest(features[pair.a], prefix);
    const auto b = coarsest(features[pair.b], prefix);
    PairMatches found{pair};
    for (size_t i = 0; i < a.size(); ++i) {
      if (const auto j = plain_nearest(a[i], b); j && plain_nearest(b[*j], a) == i)
        found.matches.push_back({static_cast<uint16_t>(i), static_cast<uint16_t>(*j)});
    }
    return found;
  });
}

// Landmarks are drawn with repeats and any noise, so each part of the rule decides some matches.
std::vector<Features> pictures_of_sizes(const std::vector<size_t>& sizes, size_t landmarks) {
  uint64_t view = 0;
  return mapped(sizes, [&](size_t size) {
    Features picture;
    for (size_t i = 0; i < size; ++i) {
      const Random random = Random{2}.at(++view);
      picture.descriptors.push_back(
          test::descriptor_of(random.bits % landmarks, view, 0.8F * random.at(0).uniform()));
    }
    return picture;
  });
}

std::vector<Pair> each_pair_of(size_t pictures) {
  std::vector<Pair> pairs;
  for (uint32_t a = 0; a < pictures; ++a) {
    for (uint32_t b = a + 1; b < pictures; ++b) pairs.push_back({a, b});
  }
  return pairs;
}

// The longest that is allowed, with nearly all its weight in four bytes.
Descriptor spike_at(size_t first) {
  Descriptor descriptor{};
  std::ranges::copy(std::array<uint8_t, 4>{127, 127, 127, 122}, &descriptor[first]);
  return descriptor;
}

struct MatchingDevice {
  std::string name;
  int64_t vectors = 0;  // Highway's targets. None for CUDA.

  friend void PrintTo(const MatchingDevice& device, std::ostream* out) { *out << device.name; }
};

class EveryMatcher : public testing::TestWithParam<MatchingDevice> {
 protected:
  void SetUp() override {
    const int64_t vectors = GetParam().vectors;
    if (vectors == 0) {
      if (const Device device = cuda::describe(0); !device.index)
        GTEST_SKIP() << device.unavailable;
      card_ = 0;
    } else if ((hwy::SupportedTargets() & vectors) == 0) {
      GTEST_SKIP() << "this processor lacks " << GetParam().name;
    }
    hwy::SetSupportedTargetsForTest(vectors);
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  [[nodiscard]] std::unique_ptr<Matcher> matcher_of(std::span<const Features> features) const {
    return make_matcher(features, card_);
  }
  [[nodiscard]] std::vector<Match> matches_of(const std::vector<Descriptor>& a,
                                              const std::vector<Descriptor>& b) const {
    const std::vector<Features> features{{{}, a}, {{}, b}};
    return matcher_of(features)->match(each_pair_of(2), {}).at(0).matches;
  }

 private:
  std::optional<int> card_;
};

INSTANTIATE_TEST_SUITE_P(
    , EveryMatcher,
    testing::Values(MatchingDevice{"cuda"}, MatchingDevice{"portable", HWY_EMU128 | HWY_SCALAR},
#if HWY_ARCH_X86
                    MatchingDevice{"sse4", HWY_SSE4}, MatchingDevice{"avx2", HWY_AVX2},
                    MatchingDevice{"avx512", HWY_AVX3}, MatchingDevice{"vnni", HWY_AVX3_DL}
#else
                    MatchingDevice{"widest", hwy::SupportedTargets()}
#endif
                    ),
    testing::PrintToStringParamName());

TEST_P(EveryMatcher, AgreesWithAPlainLoopAtRaggedSizes) {
  const auto features = pictures_of_sizes({1, 301, 0, 64, 7, 1, 267}, 300);
  const auto pairs = each_pair_of(features.size());
  const auto expected = plain_matches(features, pairs);
  ASSERT_GT(find_by(expected, Pair{1, 6}, &PairMatches::pair)->matches.size(), 30);
  EXPECT_EQ(matcher_of(features)->match(pairs, {}), expected);
  EXPECT_THAT(matcher_of(features)->match({}, {}), testing::IsEmpty());
}

TEST_P(EveryMatcher, CountsAmongTheFirstFeaturesOnly) {
  const auto features = pictures_of_sizes({90, 20, 0, 70}, 50);
  const auto pairs = each_pair_of(features.size());
  const auto matcher = matcher_of(features);
  for (const size_t prefix : {0, 37, 100}) {
    const auto size = [](const PairMatches& pair) -> uint16_t { return pair.matches.size(); };
    EXPECT_EQ(matcher->count(pairs, prefix, {}),
              mapped(plain_matches(features, pairs, prefix), size));
  }
}

TEST_P(EveryMatcher, KeepsEveryMatchOfAReversedCopy) {
  std::vector<Descriptor> a;
  std::vector<Match> expected;
  for (uint16_t i = 0; i < 290; ++i) {
    a.push_back(test::descriptor_of(i, 0, 0));
    expected.push_back({i, static_cast<uint16_t>(289 - i)});
  }
  EXPECT_EQ(matches_of(a, {a.rbegin(), a.rend()}), expected);
}

TEST_P(EveryMatcher, RefusesAFeatureWithATwinOnEitherSide) {
  const std::vector<Descriptor> single{spike_at(0), spike_at(124)};
  // Twins in one lane, in neighbouring lanes and in different tiles.
  for (const size_t apart : {1, 2, 8, 16, 32, 64}) {
    std::vector<Descriptor> twinned(66, spike_at(60));
    twinned[0] = twinned[apart] = single[0];
    twinned[65] = single[1];
    EXPECT_THAT(matches_of(single, twinned), testing::ElementsAre(Match{1, 65}));
    EXPECT_THAT(matches_of(twinned, single), testing::ElementsAre(Match{65, 1}));
  }
}

TEST_P(EveryMatcher, ReachesTheLastOfTheMostFeatures) {
  std::vector<Descriptor> most(kMostFeatures, spike_at(8));
  most.back() = spike_at(1);
  EXPECT_THAT(matches_of({spike_at(1)}, most), testing::ElementsAre(Match{0, kMostFeatures - 1}));
  EXPECT_THAT(matches_of(most, {spike_at(1)}), testing::ElementsAre(Match{kMostFeatures - 1, 0}));
}

TEST_P(EveryMatcher, TicksOnTheCallingThreadAndStopsWhenThatThrows) {
  const auto features = pictures_of_sizes(std::vector<size_t>(8, 9), 9);
  const auto pairs = each_pair_of(features.size());
  const auto matcher = matcher_of(features);
  const Tick stop = [caller = std::this_thread::get_id()](double done) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_TRUE(done >= 0 && done <= 1);
    throw std::domain_error("stop");
  };
  with_threads(3, [&] {
    EXPECT_THROW(matcher->match(pairs, stop), std::domain_error);
    EXPECT_THROW(matcher->count(pairs, 4, stop), std::domain_error);
    EXPECT_EQ(matcher->match(pairs, {}), plain_matches(features, pairs));
  });
}

TEST(Matcher, cuda_WorksOnACardTooSmallForThePictures) {
  if (const Device device = cuda::describe(0); !device.index) GTEST_SKIP() << device.unavailable;
  const auto features = pictures_of_sizes({30, 24, 0, 30, 17, 30, 29, 30}, 30);
  const auto pairs = each_pair_of(features.size());
  const auto matcher = make_cuda_matcher(features, 0, 120 * sizeof(Descriptor));
  EXPECT_EQ(matcher->match(pairs, {}), plain_matches(features, pairs));
}

TEST(MatchRule, IsARatioOfDistancesAndALimit) {
  const auto dot_at = [](double distance) {
    return static_cast<int>(kPerfectDot * (1 - distance * distance / 2));
  };
  EXPECT_TRUE(stands_out(dot_at(0.395), dot_at(0.5)));
  EXPECT_FALSE(stands_out(dot_at(0.405), dot_at(0.5)));
  EXPECT_TRUE(stands_out(dot_at(2 * std::sin(0.69 / 2)), 0));
  EXPECT_FALSE(stands_out(dot_at(2 * std::sin(0.71 / 2)), 0));
  // Rounding can make a descriptor longer than it should be.
  EXPECT_TRUE(stands_out(kPerfectDot + 900, dot_at(0.1)));
  EXPECT_FALSE(stands_out(kPerfectDot + 900, kPerfectDot + 900));
}

}  // namespace
}  // namespace splat::sfm
