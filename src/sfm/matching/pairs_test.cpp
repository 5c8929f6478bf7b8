#include "sfm/matching/pairs.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "base/threads.h"
#include "sfm/matching/candidates.h"
#include "sfm/matching/likeness.h"
#include "testing/descriptors.h"

namespace splat::sfm {
namespace {

class Album {
 public:
  // A picture of `count` landmarks in a row. Those from `period` on repeat the first.
  void add(Whereabouts where, size_t first, size_t count = 60, size_t period = SIZE_MAX) {
    features.emplace_back();
    whereabouts.push_back(where);
    for (size_t i = first; i < first + count; ++i) show(features.size() - 1, i % period, 1);
  }
  void show(size_t picture, size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i)
      features[picture].descriptors.push_back(test::descriptor_of(i, picture, 0.1F));
  }
  void choose(const Tick& tick = {}) {
    pairs = choose_pairs(features, whereabouts, *make_matcher(features, std::nullopt), tick);
    EXPECT_TRUE(std::ranges::adjacent_find(pairs, std::greater_equal()) == pairs.end());
    EXPECT_EQ(count([&](Pair pair) { return pair.a >= pair.b || pair.b >= features.size(); }), 0);
  }
  [[nodiscard]] bool joins(uint32_t a, uint32_t b) const {
    return std::ranges::binary_search(pairs, Pair{std::min(a, b), std::max(a, b)});
  }
  [[nodiscard]] int count(const std::function<bool(Pair)>& test) const {
    return static_cast<int>(std::ranges::count_if(pairs, test));
  }

  std::vector<Features> features;
  std::vector<Whereabouts> whereabouts;
  std::vector<Pair> pairs;
};

std::vector<uint32_t> shuffled_places(size_t count) {
  std::vector<uint32_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, std::mt19937(1));
  return places;
}

TEST(ChoosePairs, TakesAllOfASmallSet) {
  for (const size_t pictures : {0, 1, 2, 40}) {
    Album album;
    for (size_t i = 0; i < pictures; ++i) album.add({}, 0, 0);
    album.choose();
    EXPECT_EQ(album.pairs.size(), pictures * (pictures - 1) / 2);
  }
}

// Without a shortlist, and with one.
class ChoosePairsOf : public testing::TestWithParam<uint32_t> {};
INSTANTIATE_TEST_SUITE_P(, ChoosePairsOf, testing::Values(120, 300));

TEST_P(ChoosePairsOf, ASlowVideoClosesItsLoopThoughNeighboursScoreMore) {
  const uint32_t pictures = GetParam();
  Album album;
  for (size_t i = 0; i < pictures; ++i) album.add({.is_video = true}, i, 80);
  for (uint32_t i = 0; i < 10; ++i) {
    album.show(i, 10000, 20);
    album.show(pictures - 1 - i, 10000, 20);
  }
  album.choose();
  EXPECT_GE(album.count([&](Pair pair) { return pair.a < 10 && pair.b >= pictures - 10; }), 10);
  for (const uint32_t step : {1, 2, 4, 8, 16})
    EXPECT_EQ(album.count([&](Pair pair) { return pair.b - pair.a == step; }), pictures - step);
}

TEST_P(ChoosePairsOf, ShuffledPhotosFindTheirNeighbours) {
  const auto places = shuffled_places(GetParam());
  Album album;
  for (const uint32_t place : places) album.add({}, 10 * place, 60, 10 * places.size());
  album.choose();
  for (const uint32_t step : {1, 2, 3, 4}) {
    const auto is_step = [&](Pair pair) {
      return (places[pair.a] + step) % places.size() == places[pair.b] ||
             (places[pair.b] + step) % places.size() == places[pair.a];
    };
    EXPECT_EQ(album.count(is_step), places.size());
  }
}

TEST_P(ChoosePairsOf, BurstsAreJoinedByWhatLittleTheyShare) {
  // Three bursts, dealt out in turn as sequences of their own. The first and last share nothing.
  Album album;
  for (uint32_t i = 0; i < GetParam(); ++i) album.add({.sequence = i}, i % 3 * 52);
  album.choose();
  for (const uint32_t sum : {0 + 1, 1 + 2}) {
    const auto is_bridge = [&](Pair pair) { return pair.a % 3 + pair.b % 3 == sum; };
    EXPECT_GE(album.count(is_bridge), 10);
  }
}

TEST_P(ChoosePairsOf, PicturesWithoutFeaturesGoByGpsAndOrder) {
  const auto places = shuffled_places(GetParam());
  Album album;
  for (const uint32_t place : places) album.add({.gps = Vec3d{3.0 * place, 5, 0}}, 0, 0);
  album.add({}, 0, 0);
  album.choose();
  const auto is_beside = [&](Pair pair) {
    return pair.b < places.size() &&
           std::abs(static_cast<int>(places[pair.a] - places[pair.b])) <= 2;
  };
  EXPECT_EQ(album.count(is_beside), 2 * places.size() - 3);
  for (uint32_t i = 0; i < places.size(); ++i) EXPECT_TRUE(album.joins(i, i + 1));
}

TEST_P(ChoosePairsOf, AnyThreadCountGivesTheSamePairsAndRisingTicks) {
  Album album;
  for (const uint32_t place : shuffled_places(GetParam())) album.add({}, 5 * place, 20);
  with_threads(1, [&] { album.choose(); });
  const std::vector<Pair> alone = album.pairs;
  std::vector<double> ticks;
  with_threads(3, [&] { album.choose([&](double done) { ticks.push_back(done); }); });
  EXPECT_EQ(album.pairs, alone);
  ASSERT_FALSE(ticks.empty());
  EXPECT_TRUE(std::ranges::is_sorted(ticks) && ticks.back() <= 1);
}

TEST(ChoosePairs, CountsAndChoosesABoundedNumberForEachPicture) {
  struct Tally final : Matcher {
    std::vector<PairMatches> match(std::span<const Pair> /*pairs*/, const Tick& /*tick*/) override {
      throw std::logic_error("no pair should be matched in full");
    }
    std::vector<uint16_t> count(std::span<const Pair> pairs, size_t /*prefix*/,
                                const Tick& /*tick*/) override {
      counted += pairs.size();
      return std::vector<uint16_t>(pairs.size(), 50);
    }
    size_t counted = 0;
  };
  for (const uint32_t pictures : {200, 2000}) {
    Album album;
    for (uint32_t i = 0; i < pictures; ++i) album.add({i / 200, i / 200 % 2 == 0, Vec3d{}}, i, 8);
    Tally tally;
    const size_t chosen = choose_pairs(album.features, album.whereabouts, tally, {}).size();
    EXPECT_LE(tally.counted, 41 * pictures);
    EXPECT_THAT(chosen, testing::AllOf(testing::Ge(14 * pictures), testing::Le(18 * pictures)));
  }
}

// Pictures in a row, 10 m apart, each of which shares landmarks with the next few.
Album street(size_t pictures) {
  Album album;
  for (size_t i = 0; i < pictures; ++i) album.add({.gps = Vec3d{10.0 * i, 0, 0}}, 10 * i, 50);
  return album;
}

bool is_candidate(const Candidates& candidates, Pair pair) {
  return std::ranges::binary_search(candidates.pairs, pair);
}

TEST(Candidates, AreNeighboursByGpsUnlessAFixIsWrongOrMissing) {
  Album album = street(700);
  album.features[650] = album.features[50];  // A look-alike, 6 km away.
  album.show(650, 6500, 50);
  album.whereabouts[100].gps = Vec3d{5005, 0, 0};
  album.whereabouts[200].gps.reset();
  const Candidates candidates = find_candidates(album.features, album.whereabouts, {});
  EXPECT_LT(candidates.pairs.size(), 150 * 700);
  EXPECT_FALSE(is_candidate(candidates, {50, 650}));
  for (uint32_t i = 0; i + 1 < 700; ++i) EXPECT_TRUE(is_candidate(candidates, {i, i + 1})) << i;
}

TEST(Candidates, IgnoreGpsThatLooksDoNotBearOut) {
  Album album = street(600);
  const auto places = shuffled_places(600);
  for (size_t i = 0; i < 600; ++i) album.whereabouts[i].gps = Vec3d{10.0 * places[i], 0, 0};
  EXPECT_EQ(find_candidates(album.features, album.whereabouts, {}).pairs, all_pairs(600));
}

TEST(Candidates, OfThousandsWithoutGpsAreTheMostAlike) {
  Album album;
  for (size_t i = 0; i < 2100; ++i) album.add({}, 4 * i, 16);
  const Candidates candidates = find_candidates(album.features, album.whereabouts, {});
  EXPECT_LE(candidates.pairs.size(), 256 * 2100);
  for (uint32_t i = 0; i + 1 < 2100; ++i) EXPECT_TRUE(is_candidate(candidates, {i, i + 1})) << i;
}

TEST(Likeness, RisesWithWhatPicturesShare) {
  Album album;
  for (size_t i = 0; i < 100; ++i) album.add({}, 50 * i, 200);
  album.features[99] = album.features[0];
  album.features[98] = {};
  const Likeness likeness(album.features, {});
  const std::vector<uint16_t> row = likeness.to_all(0, 1);
  ASSERT_EQ(row.size(), 99);
  const std::span of_first(row);
  EXPECT_THAT(likeness.to_some(0, std::array{3U, 98U, 1U}),
              testing::ElementsAre(row[2], 0, row[0]));
  EXPECT_EQ(likeness.to_all(2)[0], row[1]);
  EXPECT_GT(of_first[0], of_first[1]);
  EXPECT_GT(of_first[1], of_first[2]);
  EXPECT_GT(of_first[2], std::ranges::max(of_first.subspan(3, 94)));
  EXPECT_EQ(of_first[97], 0);
  EXPECT_EQ(of_first[98], 0xffff);
}

}  // namespace
}  // namespace splat::sfm
