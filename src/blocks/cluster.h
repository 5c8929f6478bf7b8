// Slurm and MPI do the scheduling. They tell a process its place through its environment.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace splat::blocks {

struct Share {
  std::vector<size_t> blocks;  // That this process is to train, in turn.
  // Its place among the processes on this machine, if it was started as one of several.
  std::optional<size_t> local_rank{};
  size_t local_size = 1;
};

// `index`, or else its task of a job array, or else those that fall to its rank, or else all.
Share share_of(size_t count, std::optional<int> index);

// Submits a job array and the merge that waits for it. It lies in the run's folder of blocks.
std::string slurm_script(size_t count, bool needs_gpu);

}  // namespace splat::blocks
