#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/files.h"
#include "bench/options_page.h"
#include "bench/replay_laboratory.h"
#include "cli/commands.h"
#include "cli/measuring.h"
#include "cli/overwriting.h"
#include "run/inputs.h"
#include "splat/error.h"

namespace splat::cli {
namespace {

using bench::Context;
using bench::Workload;

void check_bench_usage(const Arguments& arguments) {
  constexpr std::array kModes{"--against", "--parity", "--sweep", "--calibrate"};
  if (std::ranges::count_if(kModes, [&](const char* mode) { return arguments.has(mode); }) > 1) {
    throw UsageError(fmt::format("give only one of {}", fmt::join(kModes, ", ")));
  }
  for (const char* flag : {"--output", "--no-gate"}) {
    if (arguments.has(flag) && !arguments.has("--sweep"))
      throw UsageError(fmt::format("{} needs --sweep", flag));
  }
  if (!arguments.has("DATA"))
    throw UsageError("bench needs MODEL and DATA; see splat bench --help");
}

bool sweep_may_gate(const Arguments& arguments) {
  return arguments.has("--sweep") && !arguments.has("--no-gate");
}

std::vector<Settings> load_arms(const Arguments& arguments, const OpenedModel& model) {
  SettingSources sources = arguments.sources;
  sources.base = model.settings;
  const Purpose purpose = sweep_may_gate(arguments) ? Purpose::train : Purpose::replay;
  std::vector<Settings> settings{load_settings(sources, purpose)};
  for (const char* flag : {"--against", "--parity"}) {
    if (arguments.has(flag))
      settings.push_back(bench::load_arm_b(sources, arguments.text(flag), purpose));
  }
  return settings;
}

int sweep(const Arguments& arguments, Context& context, const Workload& workload,
          const Dataset& dataset) {
  const bench::Arm& arm = context.arms.front();
  if (arguments.has("--output")) const FileWriter can_be_written(arguments.text("--output"));
  const bool gates = sweep_may_gate(arguments) && !held_out(dataset).empty();
  if (sweep_may_gate(arguments) && !gates) {
    warn(
        "with no held-out views there is no gate, so a variant that changes the numbers cannot "
        "win; add --eval");
  }

  bench::ReplayLaboratory laboratory(arm.settings, workload, gates ? &dataset : nullptr,
                                     [](const bench::GatePair& pair) { note(to_text(pair)); });
  const bench::SweepPlan plan = laboratory.plan();
  if (plan.trials.empty()) {
    throw UsageError(
        fmt::format("the {} engine has no variants to sweep", name_of(arm.request.kind)));
  }
  const bench::Sweep result =
      bench::run_sweep(plan, laboratory, {note, [](const bench::Row& row) { note(to_text(row)); }});
  deliver(arguments, context, result);
  if (arguments.has("--output"))
    write_file(arguments.text("--output"), best_configuration(context, result));
  return result.pass() ? 0 : 1;
}

int calibrate(const Arguments& arguments, Context& context, const Workload& workload) {
  const bench::Calibration result = measure_calibration(
      context.arms.front(), workload, [](double added, const bench::Difference& difference) {
        note(fmt::format("{:g}% added: measured {:+.2f}%, threshold {:.2f}%{}", added,
                         difference.delta_percent, difference.threshold_percent,
                         difference.significant() ? ", significant" : ""));
      });
  deliver(arguments, context, result);
  return result.pass() ? 0 : 1;
}

int list_options(const Arguments& arguments) {
  if (arguments.values.size() > 1) throw UsageError("--list-options takes no other arguments");
  print_result(bench::options_page());
  return 0;
}

int run_bench(const Arguments& arguments) {
  if (arguments.has("--list-options")) return list_options(arguments);
  check_bench_usage(arguments);
  const std::filesystem::path output = arguments.text("--output");
  protect_inputs(arguments, {&output, 1});
  OpenedModel model = open_model(arguments.text("MODEL"));
  warn_all(model.warnings);
  Context context = start_measuring(arguments, load_arms(arguments, model));
  const bench::Arm& a = context.arms.front();
  const bench::Arm& b = context.arms.back();

  const Dataset dataset =
      open_dataset_for(model, arguments.text("DATA"), a.settings,
                       sweep_may_gate(arguments) ? Decode::both : Decode::training);
  warn_all(dataset.warnings);
  check_effects(arguments.sources, dataset);
  const Workload workload{std::move(model.state.splats), bench::replay_views(dataset.train),
                          a.settings.seed};
  if (workload.splats.size() == 0)
    throw FileError(arguments.text("MODEL"), "has no splats to replay");
  if (workload.views.empty())
    throw FileError(arguments.text("DATA"), "has no training views to replay");
  context.splats = workload.splats.size();
  context.views = arguments.has("--parity") ? 1 : workload.views.size();

  if (arguments.has("--sweep")) return sweep(arguments, context, workload, dataset);
  if (arguments.has("--calibrate")) return calibrate(arguments, context, workload);
  if (arguments.has("--parity")) {
    const bench::ParityComparison result = compare_step(a, b, workload);
    deliver(arguments, context, result);
    return result.parity.pass() ? 0 : 1;
  }
  note(fmt::format("replaying {} splats over {} views on {}", context.splats, context.views,
                   a.device.name));
  if (arguments.has("--against")) {
    deliver(arguments, context, compare_speed(a, b, workload));
  } else {
    deliver(arguments, context, measure_speed(a, workload));
  }
  return 0;
}

}  // namespace

Command bench_command() {
  constexpr auto kFlag = Parameter::Kind::flag;
  return {
      "bench", "Time training steps on a frozen model, or compare two configurations.",
      with_settings(
          with_findings({
              {"MODEL", "A splat file, a checkpoint or a run folder."},
              {"DATA", "The dataset that it was trained on."},
              {"--against",
               "Compare speed with B: a config file, or KEY=VALUE[,KEY=VALUE] laid over these "
               "settings.",
               "B"},
              {"--parity", "Compare one step's loss, gradients and tile lists with B's.", "B"},
              {.name = "--sweep",
               .help = "Judge every other variant of every option.",
               .kind = kFlag},
              {.name = "--output",
               .help = "Write the sweep's best configuration here.",
               .value_name = "FILE",
               .alias = "-o"},
              {.name = "--no-gate",
               .help = "Sweep without training: variants that change the numbers cannot win.",
               .kind = kFlag},
              {.name = "--calibrate",
               .help = "Check that comparisons on this machine ignore noise and find 3%.",
               .kind = kFlag},
              {.name = "--list-options", .help = "Describe the backend options.", .kind = kFlag},
          }),
          Purpose::replay),
      run_bench};
}

}  // namespace splat::cli
