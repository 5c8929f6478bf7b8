#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "bench/embedded.h"
#include "bench/report/report.h"
#include "config/config_file.h"

namespace splat::bench {
namespace {

std::string device_of(const Arm& arm) {
  return fmt::format("{}: {}{}{}", name_of(arm.device.kind), arm.device.name,
                     arm.device.driver.empty() ? "" : ", driver ", arm.device.driver);
}

std::string heading(const Context& context, const Contrast& contrast = {}) {
  const Arm& a = context.arms.front();
  std::string text = fmt::format("device    {}\n", device_of(a));
  if (context.arms.back().device.kind != a.device.kind) {
    text += fmt::format("B's       {}\n", device_of(context.arms.back()));
  }
  text += fmt::format("commit    {}\nworkload  {}: ", build_commit(), context.label);
  if (context.splats > 0) text += fmt::format("{} splats, ", context.splats);
  text += fmt::format("{} view{}\noptions   {}\n", context.views, context.views == 1 ? "" : "s",
                      fmt::join(changes({}, a.resolved), " "));
  for (const Change& change : contrast.changes) {
    text += fmt::format("B has     {} = {}, not {}\n", change.key, change.b, change.a);
  }
  return text + "\n";
}

std::string closing(const Judgement& judgement) {
  return fmt::format("{}: {}", name_of(judgement.verdict), judgement.reason);
}

// A column for each arm.
std::string speed_table(const std::vector<Speed>& speeds) {
  std::string text;
  const auto line = [&](std::string_view name, int digits,
                        const std::function<double(const Speed&)>& value) {
    text += fmt::format("{:<24}", name);
    for (const Speed& speed : speeds) text += fmt::format("{:>12.{}f}", value(speed), digits);
    text += "\n";
  };
  line("ms per step, mean", 4, [](const Speed& s) { return mean(s.timing); });
  line("ms per step, median", 4, [](const Speed& s) { return median(s.timing); });
  line("sigma, %", 2, [](const Speed& s) { return sigma_percent(s.timing); });
  line("repeats", 0, [](const Speed& s) { return static_cast<double>(s.timing.size()); });
  for (size_t i = 0; i < kStageNames.size(); ++i) {
    line(fmt::format("  {}, ms", kStageNames.at(i)), 4,
         [i](const Speed& s) { return s.breakdown.stage_ms.at(i); });
  }
  line("  synchronisation, ms", 4, [](const Speed& s) { return s.breakdown.sync_ms; });
  line("device busy, %", 1, [](const Speed& s) { return s.breakdown.busy_percent; });
  line("visible splats per step", 0, [](const Speed& s) { return s.breakdown.visible; });
  line("pairs per step", 0, [](const Speed& s) { return s.breakdown.pairs; });
  line("renders per second", 1, [](const Speed& s) { return s.renders_per_second; });
  line("peak device memory, MB", 1,
       [](const Speed& s) { return static_cast<double>(s.peak_device_bytes) / 1e6; });
  return text;
}

// Of the means.
std::string figure_table(std::string_view title, const std::vector<PairedFigure>& figures) {
  std::string text = fmt::format("{:<24}{:>12}{:>12}{:>12}\n", title, "A", "B", "B - A");
  for (const auto& [name, a, b] : figures) {
    const bool is_small = name.ends_with("ssim") || name.ends_with("lpips");
    const int digits = name == "splats" ? 0 : is_small ? 4 : 3;
    text += fmt::format("  {0:<22}{2:>12.{1}f}{3:>12.{1}f}{4:>+12.{1}f}\n", name, digits, mean(a),
                        mean(b), mean(b) - mean(a));
  }
  return text;
}

constexpr const char* kNoSpeedVerdict =
    "These times are no speed verdict; use `splat bench --against` for one.\n\n";

std::string parity_text(const Row& row) {
  switch (row.parity) {
    case ParityState::passed:
      return "; parity passed";
    case ParityState::unseen:
      return fmt::format("; unseen by parity: {}", row.trial.option->unseen_by_parity);
    case ParityState::reference:
      return "; it is parity's reference";
    case ParityState::changes_numbers:
      return "; no parity, as it changes the numbers";
    default:
      return {};  // The reason says it.
  }
}

}  // namespace

std::string to_text(const Context& context, const Speed& speed) {
  return heading(context) + speed_table({speed}) + "\n" + closing(judge(speed));
}

std::string to_text(const Context& context, const SpeedComparison& comparison) {
  return fmt::format("{}{:>36}{:>12}\n{}\n{}", heading(context, comparison.contrast), "A", "B",
                     speed_table({comparison.a, comparison.b}), closing(judge(comparison)));
}

std::string to_text(const Context& context, const ParityComparison& comparison) {
  std::string text = heading(context, comparison.contrast);
  text += fmt::format("{:<22}{:>12}{:>12}{:>15}\n", "", "mismatches", "max error", "relative norm");
  const auto start = [](const Check& check) {
    return fmt::format("{:<16}{:<6}{:>12}", check.name, check.pass ? "ok" : "FAIL",
                       check.mismatches);
  };
  for (const Check& check : comparison.parity.values) {
    text +=
        fmt::format("{}{:>12.2e}{:>15.2e}\n", start(check), check.max_error, check.relative_norm);
  }
  for (const Check& check : comparison.parity.tiles) text += start(check) + "\n";
  return text + "\n" + closing(judge(comparison));
}

std::string to_text(const GatePair& pair) {
  return fmt::format("seed {}: A {:.3f} dB in {:.1f} s, B {:.3f} dB in {:.1f} s, B - A {:+.3f} dB",
                     pair.seed, pair.a.psnr, pair.a.seconds, pair.b.psnr, pair.b.seconds,
                     pair.b.psnr - pair.a.psnr);
}

std::string to_text(const Context& context, const QualityComparison& comparison) {
  std::string text = heading(context, comparison.contrast);
  for (const GatePair& pair : comparison.gate.pairs) text += to_text(pair) + "\n";
  return text + "\n" + figure_table("means", comparison.gate.figures()) + kNoSpeedVerdict +
         closing(judge(comparison));
}

std::string to_text(const Context& context, const std::vector<SceneComparison>& scenes) {
  std::string text = heading(context, scenes.front().quality.contrast);
  for (const auto& [label, views, quality] : scenes) {
    text += figure_table(label, quality.gate.figures()) + closing(judge(quality)) + "\n\n";
  }
  return text + figure_table("all scenes", scene_means(scenes)) + kNoSpeedVerdict +
         closing(judge(scenes));
}

std::string to_text(const Context& context, const Calibration& calibration) {
  return heading(context) + closing(judge(calibration));
}

std::string explain(const Row& row) {
  std::string text = row.reason;
  if (!row.trial.other_changes.empty()) {
    text += fmt::format("; {} {}", row.trial.shares_changes ? "both arms have" : "it brings",
                        fmt::join(row.trial.other_changes, ", "));
  }
  text += parity_text(row);
  if (row.gate) {
    text += fmt::format("; gate {:+.3f} dB, lower bound {:+.3f}, over {} pairs",
                        row.gate->bound.mean, row.gate->bound.lower, row.gate->pairs.size());
  }
  return text;
}

std::string to_text(const Row& row) {
  const std::string figures = row.timing.empty()
                                  ? ""
                                  : fmt::format("{:.4f} ms {:+8.1f}% ±{:4.1f}%", mean(row.timing),
                                                row.own.delta_percent, row.own.threshold_percent);
  return fmt::format("{:<39}{:>28}  {:<12}{}", row.trial.name(), figures, name_of(row.verdict),
                     explain(row));
}

std::string best_configuration(const Context& context, const Sweep& sweep) {
  const Device& device = context.arms.front().device;
  std::string text =
      fmt::format("# Best on {}: {}.\nversion = {}\ndevice = \"{}\"\n\n[backend]\n", device.name,
                  sweep.best_reason, kConfigVersion, name_of(device.kind));
  for (const auto& [option, variant] : sweep.best)
    text += fmt::format("{} = \"{}\"\n", option, variant);
  return text;
}

std::string to_text(const Context& context, const Sweep& sweep) {
  std::string text = heading(context) + "baseline at the start, middle and end:";
  for (const Sample& sample : sweep.baseline) text += fmt::format(" {:.4f}", mean(sample.timing));
  text += fmt::format(" ms, sigma {:.2f}%\n", pooled_sigma_percent(sweep.baseline));
  for (const Row& row : sweep.rows) text += to_text(row) + "\n";
  if (sweep.together) {
    text += fmt::format("the winners together: {:.4f} ms, {:+.1f}% ±{:.1f}%\n",
                        mean(sweep.together->b), sweep.together->difference.delta_percent,
                        sweep.together->difference.threshold_percent);
  }
  text += "\n" + best_configuration(context, sweep);
  text.pop_back();
  return text;
}

}  // namespace splat::bench
