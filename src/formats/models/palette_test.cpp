#include "formats/models/palette.h"

#include <gmock/gmock.h>

#include "formats/models/centres.h"
#include "formats/models/codebook.h"
#include "testing/models.h"

namespace splat {
namespace {

using testing::ElementsAre;

VectorRows rows_of(const std::vector<Vec3f>& vectors) { return {vectors.data(), vectors.size()}; }

double squared_gap(std::span<const Vec3f> a, std::span<const Vec3f> b) {
  double sum = 0;
  for (size_t k = 0; k < a.size(); ++k) sum += dot(a[k] - b[k], a[k] - b[k]);
  return sum;
}

// A codebook sorts the numbers of the smaller, and bins those of the larger.
constexpr std::array<size_t, 2> kFewAndManyRows{4000, 40000};

TEST(Codebook, KeepsFewValuesExactly) {
  for (const size_t count : kFewAndManyRows) {
    std::vector<Vec3f> vectors(count, {3, -1, 3});
    vectors[7] = {100, -1, 3.0001F};
    EXPECT_THAT(Codebook(rows_of(vectors), {}, 4).levels(), ElementsAre(-1, 3, 3.0001F, 100));
    EXPECT_THAT(Codebook(rows_of(std::vector<Vec3f>(count, {5, 5, 5})), {}, 4).levels(),
                ElementsAre(5));
  }
}

TEST(Codebook, SpendsFewLevelsOnOutliers) {
  for (const size_t count : kFewAndManyRows) {
    std::vector<Vec3f> vectors{{-1e6, 0, 1e6}};
    for (size_t i = 0; i < 3 * count; i += 3) {
      vectors.push_back(
          (1.0 / (3 * count) * Vec3<size_t>{i, i + 1, i + 2}.as<double>()).as<float>());
    }
    const Codebook codebook(rows_of(vectors), {}, 256);
    EXPECT_LE(codebook.levels().size(), 256);
    for (const Vec3f& v : vectors) {
      const Vec3f kept =
          each_of(v, [&](float x) { return codebook.levels().at(codebook.nearest(x)); });
      ASSERT_LE(largest_gap(kept, v), 1.0 / 200);
    }
  }
}

TEST(Codebook, GivesEightTimesTheWeightTwiceTheLevels) {
  for (const size_t count : kFewAndManyRows) {
    std::vector<Vec3f> vectors = random_splats(count, 0).sh;
    std::vector<float> weights;
    for (Vec3f& v : vectors) {
      const bool heavy = weights.size() % 2 == 0;
      v = each_of(v, [&](float x) { return heavy ? std::abs(x) : -std::abs(x); });
      weights.push_back(heavy ? 8 : 1);
    }
    const Codebook codebook(rows_of(vectors), weights, 240);
    EXPECT_NEAR(codebook.nearest(0), 80, 3);
  }
}

TEST(Centres, FindTheCheapestOtherClusterWithAnyVectors) {
  constexpr size_t kClusters = 37;
  const Splats splats = random_splats(kClusters + 10 * Centres::kBatch, 3);
  const auto point = [&](size_t i) {
    return Centres::Point{sh_of(splats, i).data(), std::exp(splats.opacity_logits[i] / 8)};
  };
  std::vector<Centres::Point> seeds(kClusters);
  for (size_t c = 0; c < kClusters; ++c) seeds[c] = point(c);
  const Centres centres(seeds, sh_count(3));
  for (size_t first = kClusters; first < splats.size(); first += Centres::kBatch) {
    Centres::Batch batch;
    Centres::Choices best, second;
    for (size_t p = 0; p < batch.size(); ++p) {
      batch[p] = point(first + p);
      std::vector<std::pair<double, uint32_t>> costs(kClusters);
      for (size_t c = 0; c < kClusters; ++c) {
        costs[c] = {squared_gap(sh_of(splats, c), sh_of(splats, first + p)) * seeds[c].weight /
                        (seeds[c].weight + batch[p].weight),
                    c};
      }
      std::ranges::sort(costs);
      best[p] = costs[0].second;
      second[p] = costs[1].second;
    }
    for (const auto vectors : {Centres::Vectors::narrow, Centres::Vectors::widest}) {
      Centres::Batch placed = batch;
      for (size_t p = 0; p < batch.size(); ++p) placed[p].cluster = best[p];
      EXPECT_EQ(centres.cheapest(batch, vectors), best);
      EXPECT_EQ(centres.cheapest(placed, vectors), second);
    }
  }
}

TEST(Palette, ComesCloseToTheBestForAnEvenSpread) {
  constexpr size_t kCount = 30000;
  constexpr size_t kEntries = 1000;
  const std::vector<Vec3f> vectors = random_splats(kCount, 0).means;
  const Palette palette = make_palette(rows_of(vectors), std::vector<float>(kCount, 1), kEntries);
  EXPECT_LE(palette.entries.size(), kEntries);
  double error = 0;
  for (size_t i = 0; i < kCount; ++i) {
    error += squared_gap({&vectors[i], 1}, {&palette.entries.at(palette.labels[i]), 1});
  }
  // A grid of 10³ cubes, each of side 0.6, has a squared error of 0.6²/12.
  EXPECT_LT(error / (3 * kCount), 1.1 * 0.03);
}

TEST(Palette, NeedsOneEntryForEqualVectors) {
  const std::vector<Vec3f> vectors(2000, {2, 2, 2});
  const Palette palette = make_palette(rows_of(vectors), std::vector<float>(2000, 1), 900);
  EXPECT_THAT(palette.entries, ElementsAre(Vec3f{2, 2, 2}));
}

TEST(Palette, FindsAFewRowsAmongManyEqualOnes) {
  std::vector<Vec3f> vectors(200'000);
  const std::vector<Vec3f> few = random_splats(40, 0).means;
  std::ranges::copy(few, vectors.begin() + 1000);
  const Palette palette =
      make_palette(rows_of(vectors), std::vector<float>(vectors.size(), 1), 900);
  for (size_t i = 0; i < vectors.size(); ++i) {
    ASSERT_LT(largest_gap(palette.entries.at(palette.labels[i]), vectors[i]), 1e-6) << i;
  }
}

TEST(Palette, KeepsHeavyRowsClosest) {
  const Splats splats = random_splats(8000, 2);
  const VectorRows rows{&splats.sh[1], splats.size(), 8, 9};
  std::vector<float> weights(rows.count, 1);
  for (size_t i = 0; i < rows.count; i += 20) weights[i] = 100;
  const Palette palette = make_palette(rows, weights, 2000);
  const VectorRows entries{palette.entries.data(), palette.entries.size() / 8, 8};
  double heavy = 0;
  double light = 0;
  for (size_t i = 0; i < rows.count; i += 20) {
    heavy += squared_gap(rows[i], entries[palette.labels[i]]);
    light += squared_gap(rows[i + 1], entries[palette.labels[i + 1]]);
  }
  EXPECT_LT(heavy, light / 100);
}

}  // namespace
}  // namespace splat
