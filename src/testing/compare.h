// Comparisons with the reference. A failure prints enough to find its cause from a log.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <span>
#include <string>
#include <vector>

#include "raster/reference/view_pass.h"
#include "testing/subject.h"

namespace splat::test {

// One kind of value, for all splats or pixels.
struct Column {
  std::string name;
  size_t width;  // Values to an item.
  std::vector<float> values;
};

template <class Item>
Column column_of(const std::string& name, const std::vector<Item>& items, size_t items_each = 1) {
  constexpr size_t kItemBytes = sizeof(Item);
  constexpr size_t kFloats = kItemBytes / sizeof(float);
  Column column{name, items_each * kFloats, {}};
  for (const Item& item : items) {
    for (const float value : std::bit_cast<std::array<float, kFloats>>(item)) {
      column.values.push_back(value);
    }
  }
  return column;
}

inline std::vector<Column> columns_of(const Splats& splats) {
  return {column_of("means", splats.means), column_of("log_scales", splats.log_scales),
          column_of("rotations", splats.rotations),
          column_of("opacity_logits", splats.opacity_logits),
          column_of("sh", splats.sh, sh_count(splats.sh_degree))};
}

inline std::vector<Column> columns_of(const std::vector<SplatStatistics>& statistics) {
  const Column all = column_of("", statistics);
  std::vector<Column> columns;
  for (const char* name : {"views", "painted_views", "gradient", "absolute_gradient", "weight",
                           "error", "peak_weight", "peak_nearness"}) {
    Column column{name, 1, {}};
    for (size_t i = columns.size(); i < all.values.size(); i += all.width) {
      column.values.push_back(all.values[i]);
    }
    columns.push_back(column);
  }
  return columns;
}

inline std::vector<Column> movement(const Splats& from, const Splats& to) {
  const std::vector<Column> start = columns_of(from);
  std::vector<Column> moved = columns_of(to);
  for (size_t c = 0; c < moved.size(); ++c) {
    for (size_t i = 0; i < moved[c].values.size(); ++i) moved[c].values[i] -= start[c].values.at(i);
  }
  return moved;
}

// Each figure is NaN if a value is.
struct Difference {
  double relative = 0;  // In the L2 norm.
  double mean_square = 0;
  double largest = 0;
  std::string report;
};

inline Difference difference(const Column& got, const Column& wanted) {
  if (got.values.size() != wanted.values.size()) {
    return {
        NAN, NAN, NAN,
        fmt::format("{}: {} values, not {}", got.name, got.values.size(), wanted.values.size())};
  }
  if (got.values.empty()) return {};
  double error = 0;
  double got_norm = 0;
  double wanted_norm = 0;
  double largest = 0;
  size_t worst = 0;
  for (size_t i = 0; i < got.values.size(); ++i) {
    const double a = got.values[i];
    const double b = wanted.values[i];
    error += (a - b) * (a - b);
    got_norm += a * a;
    wanted_norm += b * b;
    if (std::isnan(a - b) || std::abs(a - b) > largest) {
      largest = std::abs(a - b);
      worst = i;
    }
  }
  const size_t item = worst / got.width;
  const auto values_of_item = [&](const Column& column) {
    const auto values = std::span(column.values).subspan(item * got.width, got.width);
    return fmt::format("{:.6g}", fmt::join(values.first(std::min<size_t>(got.width, 6)), " "));
  };
  return {error == 0 ? 0 : std::sqrt(error / wanted_norm),
          error / static_cast<double>(got.values.size()), largest,
          fmt::format("{}: norm {:.6g}, wanted {:.6g}. Value {} of item {} has {:.0f}% of the "
                      "squared error: {:.6g}, wanted {:.6g}. That item starts [{}], wanted [{}].",
                      got.name, std::sqrt(got_norm), std::sqrt(wanted_norm), worst % got.width,
                      item, 100 * largest * largest / error, got.values[worst],
                      wanted.values[worst], values_of_item(got), values_of_item(wanted))};
}

inline void expect_near(const std::string& what, const std::vector<Column>& got,
                        const std::vector<Column>& wanted, double tolerance) {
  for (size_t c = 0; c < got.size(); ++c) {
    const Difference error = difference(got[c], wanted[c]);
    EXPECT_LE(error.relative, tolerance) << what << " " << error.report;
  }
}

inline void expect_near(const std::string& what, const LossValue& got, const LossValue& wanted,
                        double tolerance) {
  EXPECT_NEAR(got.total, wanted.total, tolerance) << what;
  EXPECT_NEAR(got.l1, wanted.l1, tolerance) << what;
  EXPECT_NEAR(got.l2, wanted.l2, tolerance) << what;
  EXPECT_NEAR(got.ssim, wanted.ssim, tolerance) << what;
}

// Parameters that every engine stores in single precision are held to `geometry`.
inline void expect_near(const TrainingState& got, const TrainingState& wanted, double geometry,
                        double stored) {
  const std::vector<Column> a = columns_of(got.splats);
  const std::vector<Column> b = columns_of(wanted.splats);
  expect_near("splats", {a.begin(), a.end() - 1}, b, geometry);
  expect_near("splats", {a.back()}, {b.back()}, stored);
  expect_near("first moments", columns_of(got.first_moments), columns_of(wanted.first_moments),
              stored);
  expect_near("second moments", columns_of(got.second_moments), columns_of(wanted.second_moments),
              stored);
  expect_near("statistics", columns_of(got.statistics), columns_of(wanted.statistics), 0);
}

inline void expect_gradients_match(Engine& engine, const Scene& scene, const Tolerance& tolerance) {
  const auto twin = twin_of(engine, scene);
  for (int view = 0; view < std::ssize(scene.views); ++view) {
    const Gradients got = engine.gradients(view);
    const Gradients wanted = twin->gradients(view);
    expect_near(fmt::format("loss of view {}", view), got.loss, wanted.loss, tolerance.loss);
    expect_near(fmt::format("gradients of view {}", view), columns_of(got.splats),
                columns_of(wanted.splats), tolerance.gradient);
  }
}

// Runs the steps in one call, on the engine and on the reference from the same state.
inline void expect_training_matches(Engine& engine, const Scene& scene, std::span<const Step> steps,
                                    const Tolerance& tolerance) {
  const auto twin = twin_of(engine, scene);
  const Splats start = twin->splats();
  const std::vector<LossValue> losses = engine.train(steps);
  const std::vector<LossValue> wanted_losses = twin->train(steps);
  ASSERT_EQ(losses.size(), steps.size());
  // One wrong step spoils the rest, so only the first is shown.
  for (size_t i = 0; i < steps.size(); ++i) {
    expect_near(fmt::format("loss of step {}", steps[i].number), losses[i], wanted_losses[i],
                tolerance.loss);
    if (testing::Test::HasFailure()) break;
  }
  const TrainingState got = engine.save();
  const TrainingState wanted = twin->save();
  expect_near("movement of", movement(start, got.splats), movement(start, wanted.splats),
              tolerance.trained);
  expect_near("first moments of", columns_of(got.first_moments), columns_of(wanted.first_moments),
              tolerance.trained);
  expect_near("second moments of", columns_of(got.second_moments),
              columns_of(wanted.second_moments), tolerance.trained);
  const std::vector<Column> statistics = columns_of(wanted.statistics);
  for (size_t c = 0; const Column& column : columns_of(got.statistics)) {
    const bool counts_any_paint = column.name == "painted_views" || column.name == "peak_nearness";
    expect_near("statistic", {column}, {statistics[c++]},
                counts_any_paint ? tolerance.painted : tolerance.trained);
  }
}

// What is wrong with one tile's list, or nothing. With `tight` it may hold no splat that misses it.
inline std::string fault_in_list(std::span<const uint32_t> list,
                                 const std::vector<reference::Projected>& splats, Vec2<int> tile,
                                 bool tight) {
  constexpr double kDepthRounding = 1e-6;
  constexpr double kExponentRounding = 0.02;  // A needle's conic, in single precision.
  std::vector<bool> listed(splats.size());
  for (size_t at = 0; at < list.size(); ++at) {
    const uint32_t i = list[at];
    if (i >= splats.size() || listed[i] || !splats[i].footprint.visible) {
      return fmt::format("entry {} is splat {}: unknown, repeated or invisible", at, i);
    }
    listed[i] = true;
    if (at == 0) continue;
    const double before = splats[list[at - 1]].footprint.depth;
    const double depth = splats[i].footprint.depth;
    if (before == depth ? list[at - 1] > i : before > depth * (1 + kDepthRounding)) {
      return fmt::format("entry {} is splat {} at depth {}, after splat {} at {}", at, i, depth,
                         list[at - 1], before);
    }
  }
  for (size_t i = 0; i < splats.size(); ++i) {
    const Footprint<double>& footprint = splats[i].footprint;
    if (!footprint.visible) continue;
    const double miss =
        reference::least_exponent(footprint, tile.x, tile.y) - reference::exponent_limit(footprint);
    if (listed[i] ? tight && miss > kExponentRounding : miss < -kExponentRounding) {
      return fmt::format("splat {} at ({}, {}) with reach ({}, {}) is {}; exponent {} past the cut",
                         i, footprint.centre.x, footprint.centre.y, footprint.reach.x,
                         footprint.reach.y, listed[i] ? "listed" : "missing", miss);
    }
  }
  return {};
}

inline void expect_sound_tile_lists(Engine& engine, const Scene& scene, int view) {
  const Camera& camera = scene.cameras[view];
  const int across = divide_up(camera.width, kTileSize);
  const int tiles = across * divide_up(camera.height, kTileSize);
  const TileLists lists = engine.tile_lists(view);
  ASSERT_EQ(std::ssize(lists.offsets), tiles + 1);
  ASSERT_TRUE(lists.offsets.front() == 0 && lists.offsets.back() == lists.splats.size() &&
              std::ranges::is_sorted(lists.offsets))
      << lists.splats.size() << " entries, offsets " << testing::PrintToString(lists.offsets);

  const reference::ViewPass pass = exact_projection(engine.splats(), camera);
  const auto emit_pairs = engine.backend().find("emit_pairs");
  const bool tight = emit_pairs == engine.backend().end() || emit_pairs->second != "box";
  for (int tile = 0; tile < tiles; ++tile) {
    const auto list =
        std::span(lists.splats)
            .subspan(lists.offsets[tile], lists.offsets[tile + 1] - lists.offsets[tile]);
    const std::string fault =
        fault_in_list(list, pass.projected(), {tile % across, tile / across}, tight);
    ASSERT_EQ(fault, "") << "view " << view << ", tile " << tile << " of " << list.size()
                         << " entries";
  }
}

// Trains through a seventyfold jump in the number of pairs, in the middle of a call.
inline void expect_survives_a_surge(const EngineRequest& request, Tolerance tolerance) {
  tolerance.painted *= 3;  // Most of its splats are hidden.
  static const Scene scene = with_gentle_adam(surging_scene());
  const auto engine = loaded(request, scene);
  std::vector<Step> steps = steps_through(scene, 5);
  for (Step& step : steps) {
    step.view = step.number == 4 ? 1 : 0;
    step.rates.means = 0;  // So many splats are too close in depth to move and keep their order.
  }
  engine->train(std::span(steps).first(2));
  expect_training_matches(*engine, scene, std::span(steps).subspan(2), tolerance);
  EXPECT_GT(engine->tile_lists(1).splats.size(), 60 * scene.splats.size());
}

}  // namespace splat::test
