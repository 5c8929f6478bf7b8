#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "bench/embedded.h"
#include "bench/findings/conclusion.h"
#include "bench/report/report.h"
#include "math/random.h"

namespace splat::bench {
namespace {

constexpr const char* kThreshold = "the threshold, max(2 sigma, 1%)";
constexpr const char* kSigma = "sigma across repeats";

// The same text always gives the same id, and a long text a short one.
std::string id_of(std::string_view text) {
  constexpr size_t kLongest = 64;
  std::string id;
  uint64_t hash = 0;
  for (const unsigned char letter : text) {
    hash = mix_bits(hash + letter);
    if (std::isalnum(letter) != 0 || letter == '_') {
      id += static_cast<char>(std::tolower(letter));
    } else if (!id.ends_with('-')) {
      id += '-';
    }
  }
  return id.size() <= kLongest ? id : fmt::format("{}-{:08x}", id.substr(0, kLongest), hash >> 32);
}

Finding about(const Option& option) {
  Finding finding{.id = std::string(option.name),
                  .title = fmt::format("{}: {}", option.name, option.meaning),
                  .tags = {"option"}};
  if (finding.title.ends_with('.')) finding.title.pop_back();
  for (const Conflict& conflict : conflicts()) {
    if (conflict.a.option != option.name && conflict.b.option != option.name) continue;
    const std::string other(conflict.a.option == option.name ? conflict.b.option
                                                             : conflict.a.option);
    if (std::ranges::count(finding.related, other) == 0) finding.related.push_back(other);
  }
  return finding;
}

Run run_of(const Context& context, const std::string& kind, const Judgement& judgement) {
  const Device& device = context.arms.front().device;
  std::string name = fmt::format("{} on {}", kind, context.label);
  // So that it does not replace another engine's run on the same workload.
  if (device.kind != EngineKind::cuda) name += fmt::format(" with {}", name_of(device.kind));
  return {.name = std::move(name),
          .kind = kind,
          .label = context.label,
          .date = context.date,
          .commit = build_commit(),
          .machine = {device.name, device.driver},
          .verdict = judgement.verdict,
          .summary = judgement.reason};
}

Finding completed(Finding finding, const Context& context, const Run& run,
                  std::vector<Figure> figures) {
  finding.tags.insert(finding.tags.end(),
                      {run.kind, std::string(name_of(context.arms.front().device.kind))});
  finding.runs = {run};
  finding.figures = std::move(figures);
  for (Figure& figure : finding.figures) figure.run = run.name;
  for (const Arm& arm : context.arms) {
    finding.configurations.push_back(
        {run.name, finding.configurations.empty() ? "A" : "B", arm.record});
  }
  conclude(finding);
  return finding;
}

template <class Result>
Finding of_comparison(const Context& context, const std::string& kind, const Result& result,
                      std::vector<Figure> figures) {
  const Contrast& contrast = result.contrast;
  Run run = run_of(context, kind, judge(result));
  const std::string subject = contrast.changes.empty() ? "itself" : contrast.name();
  Finding finding{.id = id_of(kind + " " + subject), .title = fmt::format("{}: {}", kind, subject)};
  if (contrast.option) {
    const Change& change = contrast.changes[*contrast.option];
    finding = about(*find_option(change.key.substr(kBackendPrefix.size())));
    run.variant = change.b;
    run.name += fmt::format(", {} to {}", change.a, change.b);
  } else {
    for (const Change& change : contrast.changes) {
      if (change.key.starts_with(kBackendPrefix))
        finding.related.push_back(change.key.substr(kBackendPrefix.size()));
    }
  }
  return completed(finding, context, run, std::move(figures));
}

Reading reading_of(std::string label, const Timing& timing) {
  return {std::move(label), mean(timing), sigma(timing), timing};
}

Reading reading_of(std::string label, const Difference& difference) {
  return {std::move(label), difference.delta_percent, difference.threshold_percent};
}

Figure change_figure(std::string title, std::vector<Reading> readings) {
  return {.title = std::move(title),
          .unit = "%",
          .error_bars = kThreshold,
          .readings = std::move(readings)};
}

Figure time_figure(std::vector<Reading> readings) {
  return {.title = "Time per step",
          .unit = "ms",
          .error_bars = kSigma,
          .readings = std::move(readings)};
}

Figure stage_figure(std::string title, const Breakdown& breakdown) {
  Figure figure{.title = std::move(title), .unit = "ms"};
  for (size_t i = 0; i < kStageNames.size(); ++i) {
    figure.readings.push_back({std::string(kStageNames.at(i)), breakdown.stage_ms.at(i)});
  }
  figure.readings.push_back({"synchronisation", breakdown.sync_ms});
  return figure;
}

Reading reading_of(const Row& row) {
  Reading reading{.label = std::string(row.trial.variant->name),
                  .verdict = row.verdict,
                  .awaits_gate = row.awaits_gate,
                  .note = explain(row)};
  if (row.timing.empty()) return reading;
  reading.value = row.own.delta_percent;
  reading.error = row.own.threshold_percent;
  reading.note = fmt::format("{:.4f} ms; {}", mean(row.timing), reading.note);
  return reading;
}

}  // namespace

std::vector<Finding> to_findings(const Context& context, const Speed& speed) {
  return {completed(
      {.id = "bench", .title = "Where a step's time goes"}, context,
      run_of(context, "bench", judge(speed)),
      {time_figure({reading_of("A", speed.timing)}), stage_figure("Stages", speed.breakdown)})};
}

std::vector<Finding> to_findings(const Context& context, const SpeedComparison& comparison) {
  return {of_comparison(
      context, "against", comparison,
      {change_figure("Change in time per step", {reading_of("B", comparison.difference)}),
       time_figure({reading_of("A", comparison.a.timing), reading_of("B", comparison.b.timing)}),
       stage_figure("Stages of A", comparison.a.breakdown),
       stage_figure("Stages of B", comparison.b.breakdown)})};
}

std::vector<Finding> to_findings(const Context& context, const ParityComparison& comparison) {
  Figure figure{.title = "Relative norm of B - A", .limit = comparison.parity.norm_limit};
  for (const auto* checks : {&comparison.parity.values, &comparison.parity.tiles}) {
    for (const Check& check : *checks) {
      Reading& reading = figure.readings.emplace_back(
          Reading{.label = check.name,
                  .verdict = check.pass ? Verdict::passed : Verdict::failed,
                  .note = fmt::format("{} mismatches", check.mismatches)});
      if (checks == &comparison.parity.values && std::isfinite(check.relative_norm)) {
        reading.value = check.relative_norm;
      }
    }
  }
  return {of_comparison(context, "parity", comparison, {figure})};
}

std::vector<Finding> to_findings(const Context& context, const QualityComparison& comparison) {
  const QualityBound& bound = comparison.gate.bound;
  Reading change{.label = "B - A",
                 .value = bound.mean,
                 .error = bound.mean - bound.lower,
                 .verdict = bound.verdict()};
  for (const GatePair& pair : comparison.gate.pairs)
    change.samples.push_back(pair.b.psnr - pair.a.psnr);
  const auto title_of = [](const std::string& name) {
    if (name == "splats") return std::string("Splats");
    return "Held-out " + (name == "psnr" ? "PSNR" : name);
  };
  const bool is_plain = comparison.score == "psnr";
  std::vector<Figure> figures{
      {.title = "Change in held-out " + (is_plain ? "PSNR" : comparison.score),
       .unit = "dB",
       .error_bars = "the one-sided 95% bounds",
       .limit = -kGateMarginDb,
       .readings = {change}}};
  for (const auto& [name, a, b] : comparison.gate.figures()) {
    if (name == "train_seconds") continue;  // They are no speed verdict.
    figures.push_back({.title = title_of(name),
                       .unit = name.find("psnr") == std::string::npos ? "" : "dB",
                       .error_bars = "sigma across seeds",
                       .readings = {reading_of("A", a), reading_of("B", b)}});
  }
  // So that it does not replace a run that was judged by another score.
  Context named = context;
  if (!is_plain) named.label += " by " + comparison.score;
  return {of_comparison(named, "gate", comparison, figures)};
}

std::vector<Finding> to_findings(const Context& context, const Calibration& calibration) {
  const auto figure_of = [](std::string title, const std::vector<Difference>& differences) {
    std::vector<Reading> readings(differences.size());
    for (size_t i = 0; i < readings.size(); ++i)
      readings[i] = reading_of(std::to_string(i + 1), differences[i]);
    return change_figure(std::move(title), readings);
  };
  return {
      completed({.id = "calibration", .title = "Whether the bench tells a real change from noise"},
                context, run_of(context, "calibration", judge(calibration)),
                {figure_of("Against itself", calibration.with_itself),
                 figure_of("Against added work", calibration.with_added_work)})};
}

std::vector<Finding> to_findings(const Context& context, const Sweep& sweep) {
  const std::string summary = fmt::format(
      "{} splats. The baseline took {:.4f}, {:.4f} and {:.4f} ms per step at the start, middle and "
      "end.",
      context.splats, mean(sweep.baseline.at(0).timing), mean(sweep.baseline.at(1).timing),
      mean(sweep.baseline.at(2).timing));
  std::vector<Finding> findings;
  for (const Option& option : options()) {
    std::vector<Reading> readings;
    for (const Row& row : sweep.rows) {
      if (row.trial.option == &option) readings.push_back(reading_of(row));
    }
    if (readings.empty()) continue;
    Run run = run_of(context, "sweep", {Verdict::undecidable, summary});
    run.variant = context.arms.front().resolved.at(std::string(option.name));
    Finding& finding = findings.emplace_back(
        completed(about(option), context, run,
                  {change_figure("Change in time per step against " + run.variant, readings)}));
    finding.runs.front().verdict = finding.verdict;  // With one run, they are the same.
  }
  return findings;
}

}  // namespace splat::bench
