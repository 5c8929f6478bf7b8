// Timing whole training steps on a workload that never changes.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "bench/statistics.h"
#include "raster/devices.h"

namespace splat::bench {

inline constexpr size_t kWarmUpSteps = 20;
inline constexpr size_t kTimedSteps = 200;
inline constexpr double kTimedSeconds = 0.5;

struct Workload {
  Splats splats;
  std::vector<View> views;
  int64_t seed = 0;            // Of stochastic rounding.
  std::function<void()> poll;  // Called, untimed, between steps or batches of them. It may throw.
};

// Evenly spaced views, few enough for the warm-up to visit each.
std::vector<View> replay_views(std::span<const View> views);

// An engine that is ready to step.
std::unique_ptr<Engine> load_engine(const EngineRequest& request, const Objective& objective,
                                    const Splats& splats, std::span<const View> views);

// Means per step.
struct Breakdown {
  std::array<double, kStageNames.size()> stage_ms{};
  double sync_ms = 0;
  double busy_percent = 0;
  double visible = 0;
  double pairs = 0;
};

// Steps with all SH bands, learning rates of zero and no density edits.
class Replay {
 public:
  // `engine` holds the workload. `added_percent` more steps are run than are counted.
  Replay(std::unique_ptr<Engine> engine, const Workload& workload, double added_percent = 0);

  // One repeat: warms up, then gives milliseconds per step by the wall clock.
  double repeat();
  // Valid while this replay stays where it is.
  Timer timer();

  // These take passes of their own, since stage clocks slow a step down.
  Breakdown breakdown();
  double renders_per_second(Vec3f background);

  [[nodiscard]] const Engine& engine() const { return *engine_; }

 private:
  std::vector<Step> next_steps(size_t count);
  double seconds_for(size_t count);

  std::unique_ptr<Engine> engine_;
  std::function<void()> poll_;
  std::vector<Camera> cameras_;
  int sh_degree_;
  Random random_;
  size_t least_;        // Steps in a batch: whole passes over the views.
  size_t first_;        // Steps in the first batch of a repeat.
  double work_factor_;  // Steps run for each that is counted.
  uint32_t steps_taken_ = 0;
};

// For comparisons: each repeat makes a replay of its own and frees it, so that both arms get the
// same memory. Of two engines alive at once on an H100, the second is 1% slower at the same work.
Timer fresh_timer(std::function<Replay()> make);

}  // namespace splat::bench
