// The commands that work from files.
#include "bench/jobs.h"

#include "api/caller.h"
#include "api/internals.h"
#include "blocks/jobs.h"
#include "config/effect.h"
#include "run/jobs.h"
#include "viewer/jobs.h"

namespace splat::v1 {
namespace {

template <class AnyJob, class Work>
Report carried_out(const Work& work, const AnyJob& job, const Options& options) {
  const SettingSources sources = sources_of(options);
  Caller caller(options);
  return caller.run(threads_of(sources), [&] { return work(job, sources, caller); });
}

// For the commands that have no --set and no --config.
void take_only(const Options& options, std::initializer_list<std::string_view> keys) {
  constexpr std::string_view kWhy = ": this command does not use it";
  require_effect(options.config.empty(), "config", kWhy);
  for (const auto& [key, value] : options.settings) {
    require_effect(std::ranges::count(keys, key) > 0, key, kWhy);
  }
}

}  // namespace

Report poses(const PosesJob& job, const Options& options) {
  take_only(options, {"device", "seed", "threads"});
  return carried_out(run_poses, job, options);
}

Report plan_blocks(const PlanJob& job, const Options& options) {
  return carried_out(blocks::run_plan, job, options);
}

Report train_blocks(const BlockJob& job, const Options& options) {
  return carried_out(blocks::run_train, job, options);
}

Report merge_blocks(const fs::path& run, const Options& options) {
  return carried_out(blocks::run_merge, run, options);
}

Report evaluate(const EvalJob& job, const Options& options) {
  return carried_out(run_eval, job, options);
}

Report render(const RenderJob& job, const Options& options) {
  return carried_out(run_render, job, options);
}

void view(const ViewJob& job, const Options& options) {
  const auto serve = [](const ViewJob& asked, const SettingSources& sources, Caller& caller) {
    viewer::run_view(asked, sources, caller, [&](const std::string& url) { caller.serving(url); });
    return Report();
  };
  carried_out(serve, job, options);
}

Report convert(const ConvertJob& job, const Options& options) {
  take_only(options, {"background", "threads"});
  return carried_out(run_convert, job, options);
}

Report mesh(const MeshJob& job, const Options& options) {
  take_only(options, {"device", "max_memory", "max_host_memory", "threads"});
  return carried_out(blocks::run_mesh, job, options);
}

Report info(const fs::path& path, const Options& options) {
  take_only(options, {"threads"});
  Caller caller(options);
  return caller.run(threads_of(sources_of(options)), [&] { return run_info(path, caller); });
}

Report write_sample(const SampleJob& job, const Options& options) {
  take_only(options, {"device", "threads"});
  if (!is_new_or_empty(job.folder))
    throw FileError(job.folder, "is not empty; choose a new folder");
  return carried_out(run_sample, job, options);
}

Report write_sample(const fs::path& folder) { return write_sample(SampleJob{folder}); }

Report bench(const BenchJob& job, const Options& options) {
  return carried_out(bench::run_bench, job, options);
}

Report gate(const GateJob& job, const Options& options) {
  return carried_out(bench::run_gate_job, job, options);
}

Report findings(const FindingsJob& job) {
  Caller caller({});
  return bench::run_findings(job, caller);
}

}  // namespace splat::v1
