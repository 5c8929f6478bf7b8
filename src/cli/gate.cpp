#include "cli/commands.h"
#include "cli/measuring.h"
#include "run/inputs.h"
#include "splat/error.h"

namespace splat::cli {
namespace {

int run_gate(const Arguments& arguments) {
  for (const Assignment& typed : arguments.sources.typed()) {
    if (!typed.key.starts_with("checkpoint")) continue;
    throw UsageError(typed.origin + ": the gate writes no checkpoints");
  }
  const Settings a = load_settings(arguments.sources, Purpose::train);
  const Settings b =
      bench::load_arm_b(arguments.sources, arguments.text("--against"), Purpose::train);
  bench::Context context = start_measuring(arguments, {a, b});
  const Dataset dataset = open_dataset(arguments.text("DATA"), a);
  warn_all(dataset.warnings);
  check_effects(arguments.sources, dataset);
  context.views = dataset.train.size();

  const bench::QualityComparison result =
      compare_quality(context.arms.front(), context.arms.back(), dataset,
                      [](const bench::GatePair& pair) { note(to_text(pair)); });
  deliver(arguments, context, result);
  return result.gate.bound.verdict() == bench::Verdict::passed ? 0 : 1;
}

}  // namespace

Command gate_command() {
  return {"gate", "Check by paired trainings that configuration B loses no quality.",
          with_settings(
              with_findings({
                  {.name = "DATA", .help = "A dataset with held-out views.", .required = true},
                  {.name = "--against",
                   .help = "A config file, or KEY=VALUE[,KEY=VALUE] laid over these settings.",
                   .value_name = "B",
                   .required = true},
              }),
              Purpose::train),
          run_gate};
}

}  // namespace splat::cli
