// A scene that is too large for one card, or for one machine: plan, train each block, and merge.
#pragma once

#include "run/run.h"

namespace splat::blocks {

Report run_plan(const v1::PlanJob& job, const SettingSources& sources, Observer& observer);
// Without an index, the blocks that Slurm or MPI give this process, or else all of them.
Report run_train(const v1::BlockJob& job, const SettingSources& sources, Observer& observer);
Report run_merge(const fs::path& run, const SettingSources& sources, Observer& observer);
// Of any model. That of a run in blocks is meshed a block at a time.
Report run_mesh(const v1::MeshJob& job, const SettingSources& sources, Observer& observer);

// For `train`. If a new run that is loaded needs more splats than its device holds, and blocks
// would help, this plans them and gives true.
bool plan_if_needed(Run& run, const v1::TrainJob& job, Observer& observer);
// Then, once the run is closed, or for --resume: trains every block that is left, and merges them.
Report train_and_merge(const v1::TrainJob& job, SettingSources sources, Observer& observer);

}  // namespace splat::blocks
