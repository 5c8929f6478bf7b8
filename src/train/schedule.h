// Every schedule is a function of progress, which runs from 0 to 1 whatever the run's length.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "config/settings.h"
#include "data/dataset.h"
#include "raster/step.h"
#include "train/layout.h"

namespace splat {

// One step's stretch of the run.
struct Moment {
  uint32_t step = 0;  // From 1.
  double before = 0;
  double progress = 0;

  // These allow for rounding, so that a share such as 100/30,000 falls on its own step.
  [[nodiscard]] bool is_before(double mark) const;
  [[nodiscard]] bool is_after(double mark) const;
  [[nodiscard]] bool reaches(double mark) const;
  // Whether it reaches a multiple of `interval`. Never for an interval of 0.
  [[nodiscard]] bool completes(double interval) const;
};

// Maps steps to progress. The run is cut into equal parts, each with its own number of steps.
class Timeline {
 public:
  static constexpr size_t kClockParts = 100;

  // With Settings::seconds the parts are decided one by one, and `so_far` holds those that have.
  explicit Timeline(const Settings& settings, std::vector<uint32_t> so_far = {});

  [[nodiscard]] bool is_open() const { return pace_.size() < parts_; }
  // Decides parts, up to the next one with steps, so that each ends on time. Times count from the
  // first step. The first part has one step, which gives the first `step_seconds`.
  void extend(double elapsed, double allowed, double step_seconds);

  [[nodiscard]] uint32_t steps() const { return ends_.empty() ? 0 : ends_.back(); }
  [[nodiscard]] const std::vector<uint32_t>& pace() const { return pace_; }
  // For a step from 1 to steps().
  [[nodiscard]] Moment at(uint32_t step) const;

 private:
  void add(uint32_t steps);
  [[nodiscard]] double progress(uint32_t step) const;

  size_t parts_ = kClockParts;
  std::vector<uint32_t> pace_;
  std::vector<uint32_t> ends_;
};

// Draws views in shuffled epochs, the first of which starts after step `origin`.
class ViewOrder {
 public:
  ViewOrder(size_t views, Random random);
  int at(uint32_t step, uint32_t origin);

 private:
  Random random_;
  std::vector<int> order_;
  int64_t shuffled_for_ = -1;
};

// Whether the steps after `start`, up to `end`, hold a whole epoch. `origin` is at most `start`.
bool spans_epoch(uint32_t start, uint32_t end, uint32_t origin, size_t views);

// The independent uses of a run's seed.
enum class Draw : uint8_t { seeding, views, steps, density };
Random random_for(const Settings& settings, Draw draw);

LearningRates rates_at(const Settings& settings, const Layout& layout, double progress);
int sh_degree_at(const Settings& settings, double progress);
// Photos are reduced by 2 to this power.
int coarse_level_at(const Settings& settings, double progress);
// The set of loss terms that the step goes without.
uint32_t idle_terms_at(const Settings& settings, const Moment& moment);
// Whether a snapshot for averaging is due, other than the one that ends the run.
bool takes_snapshot(const Settings& settings, const Moment& moment);

// Resolves `auto` steps, splats and coarse factor for these photos on this kind of engine.
Settings plan(Settings settings, std::span<const View> views, EngineKind engine);

}  // namespace splat
