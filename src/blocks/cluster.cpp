#include "blocks/cluster.h"

#include <array>
#include <cstdlib>

#include "base/errors.h"
#include "run/allowed.h"

namespace splat::blocks {
namespace {

// The variables that a launcher sets.
struct Launcher {
  const char *rank, *size, *local_rank, *local_size;
};

// srun is last, as mpirun may have used it to start its daemons. A batch script has SLURM_PROCID
// too, but is no step.
constexpr std::array kLaunchers{
    Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
             "OMPI_COMM_WORLD_LOCAL_SIZE"},
    Launcher{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    Launcher{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}};

std::optional<size_t> variable(const char* name, int least) {
  constexpr int kMostRanks = 10'000'000;
  const char* text = std::getenv(name);
  if (text == nullptr) return std::nullopt;
  // Slurm lists the tasks on each node, as in 4(x2),3. The first has the most.
  const std::string_view list = text;
  return Allowed<int>{name, least, kMostRanks}.parse(list.substr(0, list.find_first_of("(,")));
}

Share just(size_t index, size_t count, std::string_view source) {
  if (index < count) return {{index}};
  throw usage_error("{} is {}, but the plan has blocks 0 to {}", source, index, count - 1);
}

}  // namespace

Share share_of(size_t count, std::optional<int> index) {
  constexpr const char* kArrayTask = "SLURM_ARRAY_TASK_ID";
  if (index) return just(*index, count, "--index");
  if (const auto task = variable(kArrayTask, 0)) return just(*task, count, kArrayTask);
  Share share;
  size_t first = 0;
  size_t stride = 1;
  for (const Launcher& launcher : kLaunchers) {
    const std::optional<size_t> size = variable(launcher.size, 1);
    const std::optional<size_t> rank = size ? variable(launcher.rank, 0) : std::nullopt;
    if (!size || !rank) continue;
    first = *rank;
    stride = *size;
    if (stride > 1) share.local_rank = variable(launcher.local_rank, 0).value_or(0);
    share.local_size = variable(launcher.local_size, 1).value_or(1);
    break;
  }
  for (size_t block = first; block < count; block += stride) share.blocks.push_back(block);
  return share;
}

std::string slurm_script(size_t count, bool needs_gpu) {
  return fmt::format(R"sh(#!/bin/sh
# Submits each block as a task of a job array, and a merge that waits for them all. Arguments go to
# sbatch, as in: sh slurm.sh --partition=gpu --mem=32G --time=30
# Blocks that are done end at once, so after a failure, run this again.
set -eu
SPLAT=$(command -v "${{SPLAT:-splat}}") || {{
  echo "splat is not on the PATH; set SPLAT to the program" >&2
  exit 1
}}
case $SPLAT in /*) ;; *) SPLAT=$PWD/$SPLAT ;; esac
export SPLAT
cd "$(dirname "$0")/.."
logs=$(pwd | sed 's/%/%%/g')/blocks
set -- --parsable --requeue --open-mode=append --cpus-per-task=8{} "$@"

blocks=$(sbatch --job-name=splat-block --array=0-{} --output="$logs/slurm-%a.log" "$@" <<'JOB'
#!/bin/sh
exec "$SPLAT" blocks train .
JOB
)
blocks=${{blocks%%;*}}
merge=$(sbatch --job-name=splat-merge --dependency="afterok:$blocks" --kill-on-invalid-dep=yes \
  --output="$logs/slurm-merge.log" "$@" <<'JOB'
#!/bin/sh
exec "$SPLAT" blocks merge .
JOB
)
echo "The blocks are job $blocks, and their merge is job ${{merge%%;*}}."
)sh",
                     needs_gpu ? " --gres=gpu:1" : "", count - 1);
}

}  // namespace splat::blocks
