#include <gmock/gmock.h>

#include "blocks/fading.h"
#include "blocks/partition.h"
#include "math/random.h"

namespace splat::blocks {
namespace {

constexpr std::array<Vec3d, 2> kAxes{Vec3d{1, 0, 0}, Vec3d{0, 1, 0}};

// Splats that crowd to one side of a 200 × 100 field, and 800 views that each show a 10 × 10 patch.
Coverage field() {
  Coverage coverage{.axes = kAxes, .depth = 10};
  for (uint64_t i = 0; i < 20'000; ++i) {
    const Random random = Random{1}.at(i);
    coverage.splats.push_back(
        {200 * std::pow(random.at(0).uniform(), 2), 100.0 * random.at(1).uniform()});
  }
  for (int y = 0; y < 100; y += 5) {
    for (int x = 0; x < 200; x += 5) {
      std::vector<Place>& places = coverage.pixels.emplace_back();
      for (uint64_t i = 0; i < 100; ++i) {
        const Random random = Random{2}.at(coverage.pixels.size()).at(i);
        places.push_back(
            {x - 2.5 + 10.0 * random.at(0).uniform(), y - 2.5 + 10.0 * random.at(1).uniform()});
      }
    }
  }
  return coverage;
}

double share_in(const Cell& cell, std::span<const Place> places) {
  const auto inside = std::ranges::count_if(places, [&](Place place) { return cell.holds(place); });
  return static_cast<double>(inside) / static_cast<double>(places.size());
}

TEST(Partition, BalancesSplatsAndPixelsForAnyCount) {
  const Coverage coverage = field();
  for (const size_t count : {1, 2, 7, 12}) {
    const std::vector<Cell> cells = cut_into(count, coverage);
    ASSERT_EQ(cells.size(), count);
    for (const Cell& cell : cells) {
      double pixels = 0;
      for (const auto& places : coverage.pixels) pixels += share_in(cell, places) / 800;
      EXPECT_NEAR((share_in(cell, coverage.splats) + pixels) / 2, 1 / static_cast<double>(count),
                  0.001);
    }
  }
}

TEST(Partition, GivesABlockTheViewsThatShowIt) {
  const Coverage coverage = field();
  for (const Block& block : with_views(cut_into(7, coverage), 1, coverage)) {
    for (size_t view = 0; view < coverage.pixels.size(); ++view) {
      const double share = share_in(block.cell.widened(1), coverage.pixels[view]);
      if (share < 0.1 || share > 0.26) {
        EXPECT_EQ(std::ranges::binary_search(block.views, view), share > 0.26);
      }
    }
  }
}

TEST(Partition, GivesABlockAViewOfASliverOnlyIfOthersLackIt) {
  Coverage coverage{.axes = kAxes, .depth = 10};
  // Of 20 × 10 pixels, a unit apart.
  const auto add_view = [&](double left, double top) {
    std::vector<Place>& places = coverage.pixels.emplace_back();
    for (int y = 0; y < 10; ++y) {
      for (int x = 0; x < 20; ++x) places.push_back({left + x + 0.5, top + y + 0.5});
    }
  };
  for (int i = 0; i < 8; ++i) add_view(-20, 0);
  add_view(-2, 0);
  add_view(-2, 10);
  std::array<Cell, 2> cells{Cell{kAxes}, Cell{kAxes}};
  cells[0].high[0] = cells[1].low[0] = 0;
  EXPECT_THAT(with_views(cells, 0.1, coverage)[0].views,
              testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 9));
}

// If every block had the same faint splat, the merged ones would let as much light through as it.
TEST(Fading, KeepsTheOpticalDepthWhereverCellsMeet) {
  constexpr double kOpacity = 0.3;
  const Coverage coverage = field();
  const std::vector<Cell> cells = cut_into(7, coverage);
  size_t shared = 0;
  for (const Place& place : std::span(coverage.splats).first(2000)) {
    Splats one(1, 0);
    one.means[0] = Vec3d{place[0], place[1], 5}.as<float>();
    one.opacity_logits[0] = static_cast<float>(logit(kOpacity));
    double light = 1;
    size_t copies = 0;
    for (const Cell& cell : cells) {
      for (const float faded : share_of(one, {.cell = cell, .margin = 6}, 1).opacity_logits) {
        light *= 1 - 0.4 * sigmoid<double>(faded);
        ++copies;
      }
    }
    EXPECT_NEAR(light, 1 - 0.4 * kOpacity, 0.004);
    shared += copies > 1 ? 1 : 0;
  }
  EXPECT_GT(shared, 100);
}

TEST(Fading, LeavesOutTheSkyAndTheFaintestBeyondTheBudget) {
  Splats splats(4, 0);
  splats.opacity_logits = {2, -1, 1, 3};
  splats.means[3] = {0, 0, 100};
  const Part part{.cell = {kAxes}, .margin = 1, .sky = {.radius = 50}};
  EXPECT_THAT(share_of(splats, part, 2).opacity_logits, testing::ElementsAre(2, 1));
}

}  // namespace
}  // namespace splat::blocks
