#include "bench/replay_laboratory.h"

#include <utility>

#include "base/clock.h"
#include "splat/error.h"
#include "train/engines.h"

namespace splat::bench {

View parity_view(const EngineRequest& request, const Objective& objective,
                 const Workload& workload) {
  const View& view = workload.views.front();
  const auto engine = load_engine(request, objective, workload.splats, {&view, 1});
  return clear_of_ties(view, engine->render(view.camera, objective.background),
                       objective.background);
}

StepResult one_step(const EngineRequest& request, const Objective& objective, const Splats& splats,
                    const View& view) {
  return one_step(*load_engine(request, objective, splats, {&view, 1}));
}

ReplayLaboratory::ReplayLaboratory(const Settings& settings, const Workload& workload,
                                   const Dataset* gate_data, PairHook on_pair, Observer& observer)
    : settings_(settings),
      request_(engine_request(settings)),
      objective_(objective_of(settings)),
      workload_(workload),
      gate_data_(gate_data),
      on_pair_(std::move(on_pair)),
      observer_(observer) {}

Settings ReplayLaboratory::settings_with(const Backend& backend) const {
  Settings settings = settings_;
  settings.backend = backend;
  return settings;
}

EngineRequest ReplayLaboratory::request_with(const Backend& backend) const {
  return {request_.kind, backend, request_.max_memory_bytes, request_.index};
}

Replay ReplayLaboratory::replay(const Backend& backend) const {
  return {load_engine(request_with(backend), objective_, workload_.splats, workload_.views),
          workload_};
}

SweepPlan ReplayLaboratory::plan() const {
  return plan_sweep(request_.backend, request_.kind, [this](const Backend& chosen) {
    try {
      return make_engine(request_with(chosen))->backend();
    } catch (const UsageError&) {
      // This card refuses it. The trial meets the same refusal, and its row reports that.
      return resolve(chosen, request_.kind);
    }
  });
}

Measured ReplayLaboratory::time(const Backend& backend) {
  Replay arm = replay(backend);
  const double start = monotonic_seconds();
  Timing timing = time_alone(arm.timer());
  return {{std::move(timing), (start + monotonic_seconds()) / 2}, arm.engine().variants_run()};
}

Comparison ReplayLaboratory::compare(const Backend& a, const Backend& b) {
  return bench::compare(fresh_timer([&] { return replay(a); }),
                        fresh_timer([&] { return replay(b); }));
}

Parity ReplayLaboratory::parity(const Backend& a, const Backend& b) {
  if (!reference_ || reference_->backend != a) {
    parity_view_ = parity_view(request_with(a), objective_, workload_);
    reference_ = one_step(request_with(a), objective_, workload_.splats, parity_view_);
  }
  return check_parity(*reference_,
                      one_step(request_with(b), objective_, workload_.splats, parity_view_));
}

std::optional<Gate> ReplayLaboratory::gate(const Backend& a, const Backend& b) {
  if (gate_data_ == nullptr) return std::nullopt;
  return run_gate(training_of(*gate_data_, settings_with(a), observer_),
                  training_of(*gate_data_, settings_with(b), observer_), settings_.seed, on_pair_);
}

}  // namespace splat::bench
