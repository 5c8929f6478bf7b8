// Measurements on real engines.
#pragma once

#include <optional>

#include "bench/replay.h"
#include "bench/sweep.h"

namespace splat::bench {

// The view on which parity is checked: the workload's first, clear of ties with its render.
View parity_view(const EngineRequest& request, const Objective& objective,
                 const Workload& workload);
StepResult one_step(const EngineRequest& request, const Objective& objective, const Splats& splats,
                    const View& view);

class ReplayLaboratory : public Laboratory {
 public:
  // Without `gate_data` the gate is off. It and `workload` must outlive the laboratory.
  ReplayLaboratory(const Settings& settings, const Workload& workload, const Dataset* gate_data,
                   PairHook on_pair, Observer& observer);

  // The plan must not outlive the laboratory.
  [[nodiscard]] SweepPlan plan() const;

  Measured time(const Backend& backend) override;
  Comparison compare(const Backend& a, const Backend& b) override;
  Parity parity(const Backend& a, const Backend& b) override;
  std::optional<Gate> gate(const Backend& a, const Backend& b) override;

 private:
  [[nodiscard]] Settings settings_with(const Backend& backend) const;
  [[nodiscard]] EngineRequest request_with(const Backend& backend) const;
  [[nodiscard]] Replay replay(const Backend& backend) const;

  Settings settings_;
  EngineRequest request_;
  Objective objective_;
  const Workload& workload_;
  const Dataset* gate_data_;
  PairHook on_pair_;
  Observer& observer_;
  View parity_view_;
  std::optional<StepResult> reference_;  // Parity's last arm A, which a sweep reuses.
};

}  // namespace splat::bench
