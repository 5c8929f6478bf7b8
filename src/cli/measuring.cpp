#include "cli/measuring.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "base/files.h"
#include "splat/error.h"

namespace splat::cli {
namespace {

std::string last_name(const std::string& path) {
  const std::filesystem::path full = std::filesystem::absolute(path).lexically_normal();
  return full.has_filename() ? full.filename() : full.parent_path().filename();
}

}  // namespace

std::vector<Parameter> with_findings(std::vector<Parameter> own) {
  own.push_back({"--findings", "Add the result to the findings in this folder.", "DIR"});
  own.push_back({"--label",
                 "Name the workload; DATA's name by default. In a finding, a run replaces "
                 "an earlier one of the same kind, engine and label.",
                 "NAME"});
  return own;
}

bench::Context start_measuring(const Arguments& arguments, const std::vector<Settings>& settings) {
  for (const Assignment& typed : arguments.sources.sets) {
    if (typed.key != "scale.cpu_pixels") continue;
    throw UsageError("--set: scale.cpu_pixels would have no effect: only train picks a downscale");
  }
  bench::Context context{bench::make_arms(settings),
                         arguments.text("--label", last_name(arguments.text("DATA"))),
                         fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))};
  if (arguments.has("--findings")) {
    make_folder(arguments.text("--findings"));
    bench::read_findings(arguments.text("--findings"));
  }
  watch_other_processes(context);
  return context;
}

void watch_other_processes(bench::Context& context) {
  for (const bench::Arm& arm : context.arms) {
    const std::optional<int> count = other_processes(arm.device);
    if (count > context.other_processes.value_or(0)) {
      warn(fmt::format("another process is using {}, so times are unreliable", arm.device.name));
    }
    context.other_processes = std::max(context.other_processes, count);
  }
}

}  // namespace splat::cli
