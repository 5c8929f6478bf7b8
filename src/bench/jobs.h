// Whole measurements: the jobs of `bench`, `gate` and `findings`.
#pragma once

#include "config/settings.h"
#include "data/dataset.h"
#include "model/splats.h"
#include "run/observer.h"

namespace splat::bench {

Report run_bench(const v1::BenchJob& job, SettingSources sources, Observer& observer);

// The same, for a model and a dataset that are loaded. `arms` is from arms_of().
Report run_loaded(const v1::BenchJob& job, const std::vector<Settings>& arms, Splats splats,
                  const Dataset& dataset, Observer& observer);
// The settings of A, and of B if the job has one.
std::vector<Settings> arms_of(const v1::BenchJob& job, const SettingSources& sources);

inline constexpr std::array<std::string_view, 3> kGateScores{"psnr", "psnr_predicted",
                                                             "psnr_corrected"};

Report run_gate_job(const v1::GateJob& job, const SettingSources& sources, Observer& observer);
Report run_findings(const v1::FindingsJob& job, Observer& observer);

}  // namespace splat::bench
