// What makes a run one block of a larger scene. It starts from a coarse model of all that its
// photos show, and adds splats only in and just around its cell. Settings::max_splats is the cell's
// budget.
#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "model/cell.h"
#include "model/sky.h"
#include "raster/step.h"

namespace splat {

struct Part {
  Cell cell;
  double margin = 0;  // How far beyond the cell it is trained as finely, so that no seam shows.
  SkyMark sky{};
  // The camera's response, which is not fitted again. The gains are for each view, or none.
  std::vector<Vec3f> gains;
  std::map<std::string, Vec3f> stages;
  // Of the coarse model's splats: those in the cell or its band, in the rest of its margin, and
  // elsewhere.
  size_t own = 0, around = 0, beyond = 0;
  // A block is scouted and seeded while another has the card. This is what came of that.
  std::vector<FreeSpace> free;
  double floor = -HUGE_VAL;  // Along Cell::up: well below the lowest ground that its photos show.
  size_t seeds = 0;          // The first splats that count towards the budget.
  double seeding_seconds = 0;
  uint64_t key = 0;  // Tells its checkpoints from those of other blocks and plans.

  // Neighbouring blocks fade into each other from this far on one side of their border to this far
  // on the other.
  [[nodiscard]] double band() const { return margin / 2; }

  // Whether a splat counts towards the budget.
  [[nodiscard]] bool spends_on(Vec3f mean) const {
    return cell.widened(band()).holds(mean) && !sky.holds(mean);
  }

  // What the margin gets while the cell has `count`.
  [[nodiscard]] size_t around_at(size_t count) const {
    const double share = static_cast<double>(around) / static_cast<double>(greater<size_t>(own, 1));
    return greater<size_t>(around, std::llround(lesser(share, 1.0) * static_cast<double>(count)));
  }
  // With a little for dividing wide splats that reach in from beyond the margin.
  [[nodiscard]] size_t total_at(size_t count) const {
    return count + around_at(count) + beyond + count / 50;
  }
};

}  // namespace splat
