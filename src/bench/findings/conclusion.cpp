#include "bench/findings/conclusion.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace splat::bench {
namespace {

// Failed if any gate of the variant did, passed if all did; nothing if there is none.
std::optional<Verdict> gate_of(const Finding& finding, const std::string& variant) {
  std::set<Verdict> verdicts;
  for (const Run& run : finding.runs) {
    if (run.kind == "gate" && run.variant == variant) verdicts.insert(run.verdict);
  }
  if (verdicts.empty()) return std::nullopt;
  if (verdicts.contains(Verdict::failed)) return Verdict::failed;
  return std::ranges::all_of(verdicts, is_pass) ? Verdict::passed : Verdict::undecided;
}

Verdict across_workloads(const std::vector<Reading>& readings, std::optional<Verdict> gate) {
  if (gate == Verdict::failed) return Verdict::keep;
  const auto any = [&](Verdict verdict) {
    return std::ranges::any_of(readings,
                               [&](const Reading& each) { return each.verdict == verdict; });
  };
  const bool waits = std::ranges::any_of(readings, &Reading::awaits_gate);
  const bool loses = any(Verdict::keep);
  const bool wins = any(Verdict::flip) || (waits && gate == Verdict::passed);
  if (wins && !loses) return Verdict::flip;
  return loses && !wins && !waits ? Verdict::keep : Verdict::undecidable;
}

std::string range_of(const std::vector<Reading>& readings) {
  std::vector<double> values;
  for (const Reading& reading : readings) {
    if (reading.value) values.push_back(*reading.value);
  }
  if (values.empty()) return "could not run";
  const auto [low, high] = std::ranges::minmax(values);
  return values.size() == 1 ? fmt::format("{:+.1f}%", low)
                            : fmt::format("{:+.1f}% to {:+.1f}%", low, high);
}

Verdict overall(const std::set<Verdict>& verdicts) {
  if (verdicts.contains(Verdict::flip)) return Verdict::flip;
  return verdicts == std::set{Verdict::keep} ? Verdict::keep : Verdict::undecidable;
}

void conclude_sweeps(Finding& finding, const Run& newest) {
  std::vector<std::string> labels;
  std::string gates;
  std::map<std::string, std::vector<Reading>> by_variant;
  for (const Run& run : finding.runs) {
    if (run.kind == "gate") {
      gates += fmt::format(" Gate of {} on {}: {}.", run.variant, run.label, name_of(run.verdict));
    }
    if (run.kind != "sweep" || run.variant != newest.variant ||
        run.machine.name != newest.machine.name) {
      continue;
    }
    labels.push_back(run.label);
    for (const Figure& figure : finding.figures) {
      if (figure.run != run.name) continue;
      for (const Reading& reading : figure.readings) by_variant[reading.label].push_back(reading);
    }
  }

  std::set<Verdict> verdicts;
  std::vector<std::string> parts;
  for (const auto& [variant, readings] : by_variant) {
    const Verdict verdict = across_workloads(readings, gate_of(finding, variant));
    verdicts.insert(verdict);
    parts.push_back(fmt::format("{} {} ({})", variant, range_of(readings), name_of(verdict)));
  }
  if (gate_of(finding, newest.variant) == Verdict::failed) verdicts.insert(Verdict::flip);
  finding.verdict = overall(verdicts);
  finding.summary =
      fmt::format("Time per step against {}={}, on {}: {}.{}", finding.id, newest.variant,
                  fmt::join(labels, ", "), fmt::join(parts, "; "), gates);
}

// Arm A's. Empty for a run that was written by hand.
std::string engine_of(const Finding& finding, const Run& run) {
  const auto arm = std::ranges::find(finding.configurations, run.name, &Configuration::run);
  if (arm == finding.configurations.end() || !arm->settings.contains("device")) return {};
  const std::string& device = arm->settings.at("device");
  return device.substr(0, device.find(':'));
}

// Engines have kernels of their own, so each is judged alone. Gives false if none has a sweep.
bool conclude_engines(Finding& finding) {
  std::map<std::string, Finding> engines;
  for (const Run& run : finding.runs) {
    if (run.kind == "sweep") engines.try_emplace(engine_of(finding, run), finding);
  }
  if (engines.empty()) return false;
  std::set<Verdict> verdicts;
  std::vector<std::string> parts;
  for (auto& entry : engines) {
    Finding& own = entry.second;
    std::erase_if(own.runs, [&](const Run& run) {
      const std::string engine = engine_of(finding, run);
      return !engine.empty() && engine != entry.first;
    });
    conclude_sweeps(own,
                    *std::ranges::find(own.runs.rbegin(), own.runs.rend(), "sweep", &Run::kind));
    verdicts.insert(own.verdict);
    const bool named = engines.size() > 1 && !entry.first.empty();
    parts.push_back(named ? fmt::format("{}: {}", entry.first, own.summary) : own.summary);
  }
  finding.verdict = overall(verdicts);
  finding.summary = fmt::format("{}", fmt::join(parts, " "));
  return true;
}

// From the runs of the newest one's kind.
void conclude_others(Finding& finding) {
  std::set<Verdict> verdicts;
  std::vector<std::string> parts;
  for (const Run& run : finding.runs) {
    if (run.kind != finding.runs.back().kind) continue;
    verdicts.insert(run.verdict);
    parts.push_back(fmt::format("{}: {}", run.name, run.summary));
  }
  if (verdicts.size() == 1) {
    finding.verdict = *verdicts.begin();
  } else if (std::ranges::all_of(verdicts, is_pass)) {
    finding.verdict = Verdict::better;
  } else {
    finding.verdict = verdicts.contains(Verdict::failed) ? Verdict::failed : Verdict::undecidable;
  }
  finding.summary = fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace

void conclude(Finding& finding) {
  if (finding.runs.empty()) return;
  finding.machine = finding.runs.back().machine;
  if (!conclude_engines(finding)) conclude_others(finding);
}

}  // namespace splat::bench
