// The commands that measure.
#include "bench/jobs.h"
#include "bench/options_page.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "splat/error.h"

namespace splat::cli {
namespace {

std::vector<Parameter> with_findings(std::vector<Parameter> own) {
  own.push_back({"--findings", "Add the result to the findings in this folder.", "DIR"});
  own.push_back({"--label",
                 "Name the workload; DATA's name by default. In a finding, a run replaces "
                 "an earlier one of the same kind, engine and label.",
                 "NAME"});
  return own;
}

int bench_as_given(const Arguments& given) {
  if (given.has("--list-options")) {
    if (given.values.size() > 1) throw UsageError("--list-options takes no other arguments");
    print_result(bench::options_page());
    return 0;
  }
  const v1::BenchJob job{.model = given.text("MODEL"),
                         .data = given.text("DATA"),
                         .against = given.text("--against"),
                         .parity = given.text("--parity"),
                         .sweep = given.has("--sweep"),
                         .output = given.text("--output"),
                         .no_gate = given.has("--no-gate"),
                         .calibrate = given.has("--calibrate"),
                         .findings = given.text("--findings"),
                         .label = given.text("--label")};
  return deliver(given, bench::run_bench(job, given.sources, console()));
}

}  // namespace

Command bench_command() {
  return {"bench", "Time training steps on a frozen model, or compare two configurations.",
          with_settings(
              with_findings({
                  {"MODEL", "A splat file, a checkpoint or a run folder."},
                  {"DATA", "The dataset that it was trained on."},
                  {"--against",
                   "Compare speed with B: a config file, or KEY=VALUE[,KEY=VALUE] laid over these "
                   "settings.",
                   "B"},
                  {"--parity", "Compare one step's loss, gradients and tile lists with B's.", "B"},
                  flag("--sweep", "Judge every other variant of every option."),
                  output("Write the sweep's best configuration here.", "FILE"),
                  flag("--no-gate",
                       "Sweep without training: variants that change the numbers cannot win."),
                  flag("--calibrate",
                       "Check that comparisons on this machine ignore noise and find 3%."),
                  flag("--list-options", "Describe the backend options."),
              }),
              Purpose::replay),
          bench_as_given};
}

Command gate_command() {
  return {
      "gate", "Check by paired trainings that configuration B loses no quality, or gains some.",
      with_settings(
          with_findings({
              {.name = "DATA",
               .help = "One or more datasets with held-out views.",
               .kind = Parameter::Kind::list,
               .required = true},
              {.name = "--against",
               .help = "A config file, or KEY=VALUE[,KEY=VALUE] laid over these settings.",
               .value_name = "B",
               .required = true},
              choice("--score", "The score to judge by. The default is psnr.", bench::kGateScores),
              flag("--align", "Judge both arms after fitting each held-out pose to its photo."),
              lpips_parameter(),
              lpips_weights_parameter(),
          }),
          Purpose::train),
      [](const Arguments& given) {
        const std::vector<std::string> scenes = given.list("DATA");
        const v1::GateJob job{.data = scenes.front(),
                              .against = given.text("--against"),
                              .findings = given.text("--findings"),
                              .label = given.text("--label"),
                              .more_data = {scenes.begin() + 1, scenes.end()},
                              .score = given.text("--score"),
                              .align = given.has("--align"),
                              .lpips = given.has("--lpips"),
                              .lpips_weights = given.text("--lpips-weights")};
        return deliver(given, bench::run_gate_job(job, given.sources, console()));
      }};
}

Command findings_command() {
  return {"findings",
          "Turn a folder of findings into a static site.",
          {required("DIR", "A folder of findings."),
           output("Write the site into this folder.", "SITE"),
           {.name = "--merge",
            .help = "First add another folder's findings to DIR.",
            .value_name = "FROM",
            .kind = Parameter::Kind::list}},
          [](const Arguments& given) {
            const std::vector<std::string> others = given.list("--merge");
            const v1::FindingsJob job{
                given.text("DIR"), given.text("--output"), {others.begin(), others.end()}};
            return deliver(given, bench::run_findings(job, console()));
          }};
}

}  // namespace splat::cli
