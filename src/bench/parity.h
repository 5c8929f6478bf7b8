// Whether two arms compute the same step.
#pragma once

#include <string>
#include <vector>

#include "raster/engine.h"

namespace splat::bench {

// Each value must lie within kTolerance · (1 + |A's value|).
inline constexpr double kTolerance = 1e-4;
// Limit of |B - A| / |A| over a whole gradient. The order of float sums gives about 1e-6.
inline constexpr double kNormLimit = 1e-3;
// Engines also round projections differently, which swaps splats of nearly equal depth and moves
// fragments across the alpha cut-off. On real scenes that gives several times 1e-4.
inline constexpr double kNormLimitAcrossEngines = 5e-3;

// The L1 term's gradient changes sign where a render equals its photo, so rounding alone could
// flip it there. Returns the view with its photo moved clear of `render` at those pixels. Plain
// background stays as it is.
View clear_of_ties(const View& view, const Image& render, Vec3f background);

// What an engine makes of its first view.
struct StepResult {
  EngineKind engine;
  Backend backend;
  Gradients gradients;
  TileLists tiles;
};

StepResult one_step(Engine& engine);

struct Check {
  std::string name;
  bool pass = false;
  size_t mismatches = 0;  // Values beyond the tolerance, or list entries that differ.
  double max_error = 0;
  double relative_norm = 0;
};

struct Parity {
  std::vector<Check> values;       // The loss, then the five gradients.
  std::vector<Check> tiles;        // Offsets and order, unless they are not compared,
  std::string tiles_not_compared;  // for this reason.
  double norm_limit = kNormLimit;

  // The names of the checks that failed.
  [[nodiscard]] std::vector<std::string> failures() const;
  [[nodiscard]] bool pass() const { return failures().empty(); }
};

// Throws Error if no splat has a gradient in either arm, since then anything would pass.
Parity check_parity(const StepResult& a, const StepResult& b);

}  // namespace splat::bench
