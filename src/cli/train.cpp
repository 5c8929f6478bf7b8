#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/errors.h"
#include "base/text_reader.h"
#include "blocks/jobs.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/parser.h"
#include "viewer/jobs.h"

namespace splat::cli {
namespace {

// The text as one word of a shell command.
std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
  };
  return std::ranges::all_of(text, plain) ? text : "'" + replaced(text, "'", R"('\'')") + "'";
}

std::string resume_command(const v1::TrainJob& job, const fs::path& folder) {
  std::string command =
      fmt::format("splat train {} -o {} --resume", shell_word(job.data), shell_word(folder));
  for (const std::string& ending : job.exports) command += " --export " + ending;
  if (job.view) command += " --view";
  if (!job.host.empty()) command += " --host " + shell_word(job.host);
  if (job.port) command += fmt::format(" --port {}", *job.port);
  return command;
}

int train_blocks(const v1::TrainJob& job, const SettingSources& sources, const Arguments& given) {
  try {
    return deliver(given, blocks::train_and_merge(job, sources, console()));
  } catch (const Error&) {
    if (!console().stop()) throw;
    throw work_error("interrupted; carry on with: {}", resume_command(job, job.output));
  }
}

int train_as_given(const Arguments& given) {
  const v1::TrainJob job{.data = given.text("DATA"),
                         .output = given.text("--output"),
                         .exports = given.list("--export"),
                         .resume = given.has("--resume"),
                         .stop_at = given.number(kStopAt),
                         .view = given.has("--view"),
                         .host = given.text("--host"),
                         .port = given.number(kPort),
                         .sfm = given.text("--sfm")};
  viewer::RunPage page(job, [](const std::string& url) { console().note("Watch at " + url); });
  if (job.resume && awaits_merging(job.output)) return train_blocks(job, given.sources, given);
  std::optional<Run> run(std::in_place, job, given.sources, console());
  return on_threads(run->settings().threads, [&] {
    page.load(*run);
    if (!job.resume && blocks::plan_if_needed(*run, job, console())) {
      v1::TrainJob planned = job;
      planned.output = run->folder();
      run.reset();
      return train_blocks(planned, {}, given);
    }
    TrainHooks hooks;
    page.attach(*run, hooks);
    const RunResult result = run->train(hooks);
    if (!result.report.finished) {
      throw work_error("interrupted after step {}; carry on with: {}", result.report.steps,
                       resume_command(job, run->folder()));
    }
    deliver(given, result.summary);
    page.linger(*run, result, console());
    return 0;
  });
}

}  // namespace

Command train_command() {
  return {
      "train", "Train a splat scene from a video, photos or a posed dataset.",
      with_settings(
          {required("DATA",
                    "A video, a folder of photos or videos, or a dataset: its folder or a zip."),
           output("The run folder, which must be new. The default is in runs/.", "RUN"),
           export_parameter(),
           sfm_parameter(),
           flag("--view", "Serve a page that shows the run, and then the model until Ctrl-C."),
           port_parameter(),
           host_parameter(),
           {"--stop-at", "Stop after this step, as Ctrl-C would.", "STEP"},
           flag("--resume",
                "Carry on the run in -o from its checkpoint, or a finished one up to --steps.")},
          Purpose::train),
      train_as_given};
}

}  // namespace splat::cli
