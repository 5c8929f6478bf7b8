// A verdict for every variant, and the best configuration.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bench/gate.h"
#include "bench/parity.h"
#include "bench/statistics.h"
#include "bench/sweep_plan.h"

namespace splat::bench {

struct Measured {
  Sample sample;
  std::set<std::string> variants_run;
};

// The measurements that a sweep asks for. Each throws Error for a configuration that cannot run.
class Laboratory {
 public:
  virtual ~Laboratory() = default;

  virtual Measured time(const Backend& backend) = 0;
  virtual Comparison compare(const Backend& a, const Backend& b) = 0;
  virtual Parity parity(const Backend& a, const Backend& b) = 0;
  // Nothing if the user has turned the gate off.
  virtual std::optional<Gate> gate(const Backend& a, const Backend& b) = 0;
};

enum class ParityState : uint8_t { passed, failed, unseen, reference, changes_numbers, not_run };
std::string_view name_of(ParityState state);

struct Row {
  Trial trial;
  Timing timing;       // Empty if it could not run; the differences are then void.
  Difference own;      // Against the trial's control, with the drift taken out.
  Difference overall;  // Likewise against the baseline.
  ParityState parity = ParityState::not_run;
  std::optional<Gate> gate;
  Verdict verdict = Verdict::undecidable;
  bool awaits_gate = false;  // It would be a flip if it passed.
  std::string reason;
};

struct Sweep {
  std::vector<Sample> baseline;  // At the start, middle and end.
  std::vector<Row> rows;
  std::optional<Comparison> together;  // The winners against the baseline, if there are any.
  Backend best;
  std::string best_reason;

  // No variant failed parity.
  [[nodiscard]] bool pass() const;
};

struct SweepHooks {
  std::function<void(const std::string&)> note;
  // As soon as a row is known, and again if the gate then settles it.
  std::function<void(const Row&)> row;
};

Sweep run_sweep(const SweepPlan& plan, Laboratory& laboratory, const SweepHooks& hooks);

}  // namespace splat::bench
