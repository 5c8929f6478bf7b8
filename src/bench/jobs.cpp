#include "bench/jobs.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>

#include "base/errors.h"
#include "base/files.h"
#include "base/ranges.h"
#include "bench/findings/folder.h"
#include "bench/replay_laboratory.h"
#include "bench/report/report.h"
#include "config/effect.h"
#include "run/allowed.h"
#include "run/inputs.h"
#include "run/overwriting.h"

namespace splat::bench {
namespace {

using v1::BenchJob;

std::string last_name(const fs::path& path) {
  if (path.empty()) return {};
  const fs::path full = fs::absolute(path).lexically_normal();
  return full.has_filename() ? full.filename() : full.parent_path().filename();
}

// What `bench` and `gate` share.
struct Measuring {
  Context context;
  fs::path findings;
  Observer& observer;

  // Checks the arms, their devices and the findings folder, so that no measurement is wasted.
  template <class AnyJob>
  Measuring(const AnyJob& job, const std::vector<Settings>& arms, Observer& told)
      : context{make_arms(arms), job.label.empty() ? last_name(job.data) : job.label,
                fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
        findings(job.findings),
        observer(told) {
    if (!findings.empty()) {
      make_folder(findings);
      read_findings(findings);
    }
    watch_other_processes();
  }

  // Warns if their count has risen.
  void watch_other_processes() {
    for (const Arm& arm : context.arms) {
      const std::optional<int> count = other_processes(arm.device);
      if (count > context.other_processes.value_or(0)) {
        observer.warn(
            fmt::format("another process is using {}, so times are unreliable", arm.device.name));
      }
      context.other_processes = std::max(context.other_processes, count);
    }
  }

  [[nodiscard]] PairHook on_pair() const {
    return [this](const GatePair& pair) { observer.note(to_text(pair)); };
  }

  template <class Result>
  Report conclude(const Result& result, bool passed = true,
                  const std::function<void()>& store = {}) {
    watch_other_processes();
    Report report = observer.report(to_text(context, result), to_json(context, result), passed);
    try {
      if (!findings.empty()) store_findings(findings, to_findings(context, result));
      if (store) store();
    } catch (const Error&) {
      observer.notice(report.text);  // It may have taken hours.
      throw;
    }
    return report;
  }
};

void refuse_cpu_pixels(const SettingSources& sources) {
  require_effects(sources, [](const Assignment& typed) {
    return typed.key == "scale.cpu_pixels" ? ": only train picks a downscale" : "";
  });
}

void check_bench_usage(const BenchJob& job) {
  const std::array modes{!job.against.empty(), !job.parity.empty(), job.sweep, job.calibrate};
  if (std::ranges::count(modes, true) > 1) {
    throw UsageError("give only one of --against, --parity, --sweep, --calibrate");
  }
  if (!job.output.empty() && !job.sweep) throw UsageError("--output needs --sweep");
  if (job.no_gate && !job.sweep) throw UsageError("--no-gate needs --sweep");
}

std::vector<Settings> as_measured(const BenchJob& job, const std::vector<Settings>& arms) {
  return job.parity.empty() ? arms : mapped(arms, for_parity);
}

bool sweep_may_gate(const BenchJob& job) { return job.sweep && !job.no_gate; }

Report sweep(const BenchJob& job, Measuring& measuring, const Workload& workload,
             const Dataset& dataset) {
  Observer& observer = measuring.observer;
  const Arm& arm = measuring.context.arms.front();
  if (!job.output.empty()) const FileWriter can_be_written(job.output);
  const bool gates = sweep_may_gate(job) && !held_out(dataset).empty();
  if (sweep_may_gate(job) && !gates) {
    observer.warn(
        "with no held-out views there is no gate, so a variant that changes the numbers cannot "
        "win; add --eval");
  }

  ReplayLaboratory laboratory(arm.settings, workload, gates ? &dataset : nullptr,
                              measuring.on_pair(), observer);
  const SweepPlan plan = laboratory.plan();
  if (plan.trials.empty()) {
    throw usage_error("the {} engine has no variants to sweep", name_of(arm.request.kind));
  }
  // A trial takes an Error for its variant's own, so a stop is looked for after each.
  const auto tell = [&](std::string_view text) {
    observer.check();
    observer.note(std::string(text));
  };
  const Sweep result =
      run_sweep(plan, laboratory, {tell, [&](const Row& row) { tell(to_text(row)); }});
  return measuring.conclude(result, result.pass(), [&] {
    if (!job.output.empty()) write_file(job.output, best_configuration(measuring.context, result));
  });
}

Report measure(const BenchJob& job, Measuring& measuring, Splats splats, const Dataset& dataset) {
  Context& context = measuring.context;
  Observer& observer = measuring.observer;
  const Arm& a = context.arms.front();
  const Arm& b = context.arms.back();
  const Workload workload{std::move(splats), replay_views(dataset.train), a.settings.seed,
                          [&] { observer.check(); }};
  context.splats = workload.splats.size();
  context.views = job.parity.empty() ? workload.views.size() : 1;

  if (job.sweep) return sweep(job, measuring, workload, dataset);
  if (job.calibrate) {
    const Calibration result =
        measure_calibration(a, workload, [&](double added, const Difference& difference) {
          observer.note(fmt::format("{:g}% added: measured {:+.2f}%, threshold {:.2f}%{}", added,
                                    difference.delta_percent, difference.threshold_percent,
                                    difference.significant() ? ", significant" : ""));
        });
    return measuring.conclude(result, result.pass());
  }
  if (!job.parity.empty()) {
    const ParityComparison result = compare_step(a, b, workload);
    return measuring.conclude(result, result.parity.pass());
  }
  observer.note(fmt::format("replaying {} splats over {} views on {}", context.splats,
                            context.views, a.device.name));
  return job.against.empty() ? measuring.conclude(measure_speed(a, workload))
                             : measuring.conclude(compare_speed(a, b, workload));
}

// Their own names or, where those do not tell them apart, their paths. `label` goes before each.
std::vector<std::string> scene_labels(const std::vector<fs::path>& scenes,
                                      const std::string& label) {
  if (scenes.size() == 1 && !label.empty()) return {label};
  const std::vector<std::string> names = mapped(scenes, last_name);
  std::vector<std::string> labels;
  for (size_t i = 0; i < scenes.size(); ++i) {
    for (size_t k = 0; k < i; ++k) {
      if (is_same_file(scenes[i], scenes[k]))
        throw usage_error("{} is given more than once", scenes[i].string());
    }
    const std::string own = std::ranges::count(names, names[i]) > 1 ? scenes[i].string() : names[i];
    labels.push_back(label.empty() ? own : fmt::format("{} {}", label, own));
  }
  return labels;
}

// Opens each in turn, so that a fault in the last wastes no training. Gives the first.
Dataset checked_scenes(const std::vector<fs::path>& scenes, const SettingSources& sources,
                       const Settings& settings, Scorer& scorer, Observer& observer) {
  Dataset dataset;
  size_t without_effect = 0;
  for (size_t i = scenes.size(); i-- > 0;) {
    observer.check();
    dataset = {};
    dataset = open_dataset(scenes[i], settings, history_of_start(settings));
    const std::string prefix = scenes.size() > 1 ? scenes[i].string() + ": " : "";
    for (const std::string& warning : dataset.warnings) observer.warn(prefix + warning);
    try {
      check_effects(sources, dataset);
    } catch (const UsageError& idle) {
      if (++without_effect == scenes.size()) throw;
      observer.warn(prefix + idle.what());
    }
    try {
      require_held_out(dataset);
      scorer.prepare(held_out(dataset));
    } catch (const UsageError& cause) {
      throw UsageError(prefix + cause.what());
    }
  }
  return dataset;
}

}  // namespace

std::vector<Settings> arms_of(const BenchJob& job, const SettingSources& sources) {
  const Purpose purpose = sweep_may_gate(job) ? Purpose::train : Purpose::replay;
  std::vector<Settings> arms{load_settings(sources, purpose)};
  for (const std::string& b : {job.against, job.parity}) {
    if (!b.empty()) arms.push_back(load_arm_b(sources, b, purpose));
  }
  refuse_cpu_pixels(sources);
  return arms;
}

Report run_bench(const BenchJob& job, SettingSources sources, Observer& observer) {
  check_bench_usage(job);
  if (job.model.empty() || job.data.empty()) {
    throw UsageError("bench needs MODEL and DATA; see splat bench --help");
  }
  protect_inputs({job.model, job.data, {{"--config", sources.config}}}, {&job.output, 1});
  OpenedModel model = open_model(job.model);
  observer.warn_all(model.warnings);
  sources.base = model.settings;
  Measuring measuring(job, as_measured(job, arms_of(job, sources)), observer);
  const Dataset dataset = open_dataset_for(model, job.data, measuring.context.arms.front().settings,
                                           sweep_may_gate(job) ? Decode::both : Decode::training);
  observer.warn_all(dataset.warnings);
  check_effects(sources, dataset);
  if (model.state.splats.size() == 0) throw FileError(job.model, "has no splats to replay");
  if (dataset.train.empty()) throw FileError(job.data, "has no training views to replay");
  return measure(job, measuring, std::move(model.state.splats), dataset);
}

Report run_loaded(const BenchJob& job, const std::vector<Settings>& arms, Splats splats,
                  const Dataset& dataset, Observer& observer) {
  check_bench_usage(job);
  if (splats.size() == 0 || dataset.train.empty()) {
    throw UsageError("a replay needs a model with splats and a dataset with training views");
  }
  Measuring measuring(job, as_measured(job, arms), observer);
  return measure(job, measuring, std::move(splats), dataset);
}

Report run_gate_job(const v1::GateJob& job, const SettingSources& sources, Observer& observer) {
  std::vector<fs::path> scenes{job.data};
  scenes.insert(scenes.end(), job.more_data.begin(), job.more_data.end());
  for (const fs::path& scene : scenes) require_given(!scene.empty(), "DATA");
  const std::vector<std::string> labels = scene_labels(scenes, job.label);
  const std::string score = job.score.empty() ? "psnr" : one_of("--score", job.score, kGateScores);
  Scorer scorer({.align = job.align, .lpips = job.lpips, .lpips_weights = job.lpips_weights}, {},
                observer);
  const Yardstick yardstick{(job.align ? "aligned_" : "") + score,
                            job.align || job.lpips ? &scorer : nullptr};
  for (const Assignment& typed : sources.typed()) {
    if (!typed.key.starts_with("checkpoint")) continue;
    throw UsageError(typed.origin + ": the gate writes no checkpoints");
  }
  const Settings a = load_settings(sources, Purpose::train);
  const Settings b = load_arm_b(sources, job.against, Purpose::train);
  refuse_cpu_pixels(sources);
  Measuring measuring(job, {a, b}, observer);
  Dataset dataset = checked_scenes(scenes, sources, a, scorer, observer);
  Context& context = measuring.context;
  std::vector<SceneComparison> results;
  for (size_t i = 0; i < scenes.size(); ++i) {
    if (i > 0) {
      dataset = {};
      dataset = open_dataset(scenes[i], a, history_of_start(a));
    }
    if (scenes.size() > 1)
      observer.note(fmt::format("{}, scene {} of {}", labels[i], i + 1, scenes.size()));
    context.label = labels[i];
    context.views = dataset.train.size();
    results.push_back({labels[i], context.views,
                       compare_quality(context.arms.front(), context.arms.back(), dataset,
                                       yardstick, measuring.on_pair(), observer)});
    // Each scene's finding is stored as it ends.
    Report report = measuring.conclude(results.back().quality, all_pass(results));
    if (scenes.size() == 1) return report;
  }
  context.label = fmt::to_string(fmt::join(labels, ", "));
  context.views = 0;
  for (const SceneComparison& scene : results) context.views += scene.views;
  return observer.report(to_text(context, results), to_json(context, results), all_pass(results));
}

}  // namespace splat::bench
