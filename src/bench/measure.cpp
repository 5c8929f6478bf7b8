#include "bench/measure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "bench/replay_laboratory.h"
#include "bench/sweep_plan.h"
#include "train/engines.h"

namespace splat::bench {
namespace {

Replay replay_of(const Arm& arm, const Workload& workload, double added_percent = 0) {
  return {load_engine(arm.request, objective_of(arm.settings), workload.splats, workload.views),
          workload, added_percent};
}

Timer timer_of(const Arm& arm, const Workload& workload, double added_percent = 0) {
  return fresh_timer([&, added_percent] { return replay_of(arm, workload, added_percent); });
}

Speed examine(Replay& replay, Timing timing, const Arm& arm) {
  const size_t peak = replay.engine().peak_device_bytes();  // Before rendering adds its own.
  return {std::move(timing), replay.breakdown(),
          replay.renders_per_second(background_of(arm.settings)), peak};
}

// Adds what the measurement could not see. If that is all there was, only a failure stands.
Judgement qualified(Judgement judgement, const Contrast& contrast, std::string_view instrument) {
  if (contrast.blind() && judgement.verdict != Verdict::failed) {
    judgement = {Verdict::undecidable, "This says nothing about how the arms differ."};
  }
  for (const Change& change : contrast.changes) {
    if (change.unseen.empty()) continue;
    judgement.reason +=
        fmt::format(" {} cannot see {}: {}.", instrument, change.key, change.unseen);
  }
  if (contrast.changes.empty()) judgement.reason += " The arms are the same configuration.";
  return judgement;
}

}  // namespace

Speed measure_speed(const Arm& arm, const Workload& workload) {
  Replay replay = replay_of(arm, workload);
  return examine(replay, time_alone(replay.timer()), arm);
}

SpeedComparison compare_speed(const Arm& a, const Arm& b, const Workload& workload) {
  const Comparison timed = compare(timer_of(a, workload), timer_of(b, workload));
  // One engine at a time here too; see fresh_timer.
  const auto examined = [&](const Arm& arm, const Timing& timing) {
    Replay replay = replay_of(arm, workload);
    std::set<std::string> run = replay.engine().variants_run();
    return std::pair{examine(replay, timing, arm), std::move(run)};
  };
  const auto [first, run_by_a] = examined(a, timed.a);
  const auto [second, run_by_b] = examined(b, timed.b);
  Contrast seen = contrast(a, b, Instrument::replay);
  seen.mark_not_run(run_by_a, run_by_b);
  return {first, second, timed.difference, seen, numeric_changes(a.resolved, b.resolved) > 0};
}

ParityComparison compare_step(const Arm& a, const Arm& b, const Workload& workload) {
  const View view = parity_view(a.request, objective_of(a.settings), workload);
  const auto step_of = [&](const Arm& arm) {
    return one_step(arm.request, objective_of(arm.settings), workload.splats, view);
  };
  return {check_parity(step_of(a), step_of(b)), contrast(a, b, Instrument::parity)};
}

QualityComparison compare_quality(const Arm& a, const Arm& b, const Dataset& dataset,
                                  const Yardstick& yardstick, const PairHook& on_pair,
                                  Observer& observer) {
  return {run_gate(training_of(dataset, a.settings, observer, yardstick),
                   training_of(dataset, b.settings, observer, yardstick), a.settings.seed, on_pair),
          contrast(a, b, Instrument::gate), yardstick.judged};
}

Calibration measure_calibration(const Arm& arm, const Workload& workload,
                                const std::function<void(double, const Difference&)>& on_result) {
  return calibrate([&](double added_percent) {
    const Difference result =
        compare(timer_of(arm, workload), timer_of(arm, workload, added_percent)).difference;
    on_result(added_percent, result);
    return result;
  });
}

Judgement judge(const Speed& speed) {
  return {Verdict::measured, fmt::format("{:.4f} ms per step, sigma {:.2f}%.", mean(speed.timing),
                                         sigma_percent(speed.timing))};
}

Judgement judge(const SpeedComparison& comparison) {
  const Difference& difference = comparison.difference;
  const std::string figures = fmt::format("{:+.2f}% per step, with a threshold of {:.2f}%.",
                                          difference.delta_percent, difference.threshold_percent);
  Judgement judgement{Verdict::undecidable, "The difference is not significant: " + figures};
  if (difference.slower()) {
    judgement = {Verdict::keep, "B is slower: " + figures};
  } else if (difference.faster() && comparison.needs_gate) {
    judgement.reason = "B is faster: " + figures + " It changes the numbers, so it needs the gate.";
  } else if (difference.faster()) {
    judgement = {Verdict::flip, "B is faster: " + figures};
  }
  return qualified(judgement, comparison.contrast, "The replay");
}

Judgement judge(const ParityComparison& comparison) {
  const Parity& parity = comparison.parity;
  Judgement judgement{Verdict::passed, "The arms compute the same step."};
  if (!parity.pass()) {
    judgement = {Verdict::failed,
                 fmt::format("The arms differ in {}.", fmt::join(parity.failures(), ", "))};
  }
  if (parity.tiles.empty()) {
    judgement.reason +=
        fmt::format(" Tile lists were not compared: {}.", parity.tiles_not_compared);
  }
  return qualified(judgement, comparison.contrast, "Parity");
}

Judgement judge(const QualityComparison& comparison) {
  const QualityBound& bound = comparison.gate.bound;
  return qualified(
      {bound.verdict(),
       fmt::format("B scores {:+.3f} dB{} against A over {} pairs; the one-sided 95% bounds are "
                   "{:+.3f} and {:+.3f}, and the limit is {:+.1f}.",
                   bound.mean, comparison.score == "psnr" ? "" : " in " + comparison.score,
                   comparison.gate.pairs.size(), bound.lower, bound.upper, -kGateMarginDb)},
      comparison.contrast, "The gate");
}

Judgement judge(const std::vector<SceneComparison>& scenes) {
  std::vector<Verdict> verdicts;
  std::vector<double> changes;
  std::vector<std::string> parts;
  for (const SceneComparison& scene : scenes) {
    const QualityBound& bound = scene.quality.gate.bound;
    verdicts.push_back(bound.verdict());
    changes.push_back(bound.mean);
    parts.push_back(
        fmt::format("{} {:+.3f} ({})", scene.label, bound.mean, name_of(bound.verdict())));
  }
  constexpr std::array kByWeight{Verdict::failed, Verdict::undecided, Verdict::better,
                                 Verdict::passed};
  const QualityComparison& first = scenes.front().quality;
  return qualified(
      {*std::ranges::find_first_of(kByWeight, verdicts),
       fmt::format("B scores {:+.3f} dB in {} against A, as a mean over the scenes: {}.",
                   mean(changes), first.score, fmt::join(parts, ", "))},
      first.contrast, "The gate");
}

std::vector<PairedFigure> scene_means(const std::vector<SceneComparison>& scenes) {
  std::vector<PairedFigure> all;
  for (const SceneComparison& scene : scenes) {
    const std::vector<PairedFigure> own = scene.quality.gate.figures();
    all.resize(own.size());
    for (size_t i = 0; i < all.size(); ++i) {
      all[i].name = own[i].name;
      all[i].a.push_back(mean(own[i].a));
      all[i].b.push_back(mean(own[i].b));
    }
  }
  return all;
}

bool all_pass(const std::vector<SceneComparison>& scenes) {
  return std::ranges::all_of(scenes, [](const SceneComparison& scene) {
    return is_pass(scene.quality.gate.bound.verdict());
  });
}

Judgement judge(const Calibration& calibration) {
  return {calibration.pass() ? Verdict::passed : Verdict::failed,
          fmt::format("{} of {} comparisons with itself were significant, and {:g}% of added work "
                      "was found in {} of {}.",
                      calibration.false_alarms(), calibration.with_itself.size(), kAddedPercent,
                      calibration.found(), calibration.with_added_work.size())};
}

}  // namespace splat::bench
