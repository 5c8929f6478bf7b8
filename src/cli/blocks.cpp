#include "blocks/jobs.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "config/effect.h"

namespace splat::cli {
namespace {

constexpr std::array<std::string_view, 3> kStages{"plan", "train", "merge"};

Report run_stage(const Arguments& given) {
  const std::string stage = given.text("STAGE");
  for (const char* option : {"--output", "--count", "--export", "--sfm"})
    require_effect(stage == "plan" || !given.has(option), option, ": it is for blocks plan");
  require_effect(stage == "train" || !given.has("--index"), "--index", ": it is for blocks train");
  const fs::path path = given.text("PATH");
  if (stage == "train")
    return blocks::run_train({path, given.number(kBlockIndex)}, given.sources, console());
  if (stage == "merge") return blocks::run_merge(path, given.sources, console());
  return blocks::run_plan({path, given.text("--output"), given.number(kBlockCount),
                           given.list("--export"), given.text("--sfm")},
                          given.sources, console());
}

}  // namespace

Command blocks_command() {
  return {
      "blocks", "Train a scene that is too large for one card, in parts that share only a folder.",
      with_settings(
          {{.name = "STAGE",
            .help = "plan cuts the scene up, and takes train's settings; steps and budget are for "
                    "each block.\n"
                    "train trains blocks, and merge joins them into an ordinary run.",
            .required = true,
            .choices = kStages},
           required("PATH", "For plan, a video, photos or a dataset. Otherwise the run folder."),
           output("For plan: the run folder, which must be new.", "RUN"),
           {"--count", "For plan: the number of blocks. The default is one for every 300 photos.",
            "N"},
           export_parameter(),
           sfm_parameter(),
           {"--index",
            "For train: the block, from 0. The default is what Slurm or MPI gives, or else all.",
            "I"}},
          Purpose::train),
      [](const Arguments& given) { return deliver(given, run_stage(given)); }};
}

}  // namespace splat::cli
