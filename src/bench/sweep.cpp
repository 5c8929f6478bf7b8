#include "bench/sweep.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <span>

#include "splat/error.h"

namespace splat::bench {
namespace {

void decide(Row& row, Verdict verdict, std::string reason) {
  row.verdict = verdict;
  row.reason = std::move(reason);
}

class Sweeper {
 public:
  Sweeper(const SweepPlan& plan, Laboratory& laboratory, const SweepHooks& hooks)
      : plan_(plan), laboratory_(laboratory), hooks_(hooks) {}

  Sweep run() {
    for (const Trial& trial : plan_.trials) sweep_.rows.push_back({trial});
    const std::span<Row> rows = sweep_.rows;
    const size_t middle = (rows.size() + 1) / 2;
    time_baseline();
    for (const std::span<Row> half : {rows.first(middle), rows.subspan(middle)}) {
      for (Row& row : half) measure(row);
      time_baseline();
      for (Row& row : half) {
        if (!row.timing.empty()) judge(row);
        hooks_.row(row);
      }
    }
    // Trainings take long, so they come after the timings rather than among them.
    for (Row& row : rows) {
      if (row.awaits_gate) gate(row);
    }
    choose_best();
    return std::move(sweep_);
  }

 private:
  void time_baseline() {
    sweep_.baseline.push_back(laboratory_.time(plan_.baseline).sample);
    hooks_.note(fmt::format("timed the baseline: {:.4f} ms", mean(sweep_.baseline.back().timing)));
  }

  // A configuration is timed once, however many rows use it.
  const Measured& timed(const Backend& backend) {
    if (!timed_.contains(backend)) {
      const Measured& fresh = timed_.emplace(backend, laboratory_.time(backend)).first->second;
      hooks_.note(fmt::format("timed {}: {:.4f} ms",
                              fmt::join(changes(plan_.baseline, backend), ", "),
                              mean(fresh.sample.timing)));
    }
    return timed_.at(backend);
  }

  void check(Row& row) {
    const Trial& trial = row.trial;
    if (trial.variant->effect == Effect::numbers) {
      row.parity = ParityState::changes_numbers;
    } else if (!trial.option->unseen_by_parity.empty()) {
      row.parity = ParityState::unseen;
    } else if (trial.exact == plan_.exact) {
      row.parity = ParityState::reference;
    } else {
      const Parity parity = laboratory_.parity(plan_.exact, trial.exact);
      row.parity = parity.pass() ? ParityState::passed : ParityState::failed;
      if (parity.pass()) return;
      decide(row, Verdict::keep,
             fmt::format("fails parity in {}", fmt::join(parity.failures(), ", ")));
    }
  }

  void measure(Row& row) {
    try {
      check(row);
      if (row.trial.control != plan_.baseline) timed(row.trial.control);
      row.timing = timed(row.trial.candidate).sample.timing;
    } catch (const Error& error) {
      decide(row, Verdict::undecidable, fmt::format("could not run: {}", error.what()));
    }
  }

  // A sample's time as a share of the baseline's at the same moment.
  [[nodiscard]] double relative(const Sample& sample) const {
    return mean(sample.timing) / interpolate(sweep_.baseline, sample.at);
  }

  void judge(Row& row) const {
    const Trial& trial = row.trial;
    const Measured& candidate = timed_.at(trial.candidate);
    const double spread = pooled_sigma_percent(sweep_.baseline);
    row.own = row.overall = difference(1, relative(candidate.sample), spread);
    if (trial.control != plan_.baseline) {
      const Sample& control = timed_.at(trial.control).sample;
      row.own = difference(relative(control), relative(candidate.sample),
                           std::max(spread, sigma_percent(control.timing)));
    }

    if (row.parity == ParityState::failed) return;
    if (!candidate.variants_run.contains(trial.name())) {
      decide(row, Verdict::undecidable, "the replay cannot see it: its code did not run");
    } else if (!trial.option->not_for_speed.empty()) {
      decide(row, Verdict::keep,
             fmt::format("not picked for speed: {}", trial.option->not_for_speed));
    } else if (row.own.slower()) {
      decide(row, Verdict::keep, "slower");
    } else if (!row.own.faster()) {
      decide(row, Verdict::undecidable, "within the threshold");
    } else if (!row.overall.faster()) {
      decide(row, Verdict::keep, "faster, but not by more than its other changes cost");
    } else if (numeric_changes(plan_.baseline, trial.candidate) > 0) {
      row.awaits_gate = true;
      decide(row, Verdict::undecidable, "faster, but changes the numbers and needs the gate");
    } else {
      decide(row, Verdict::flip, "faster");
    }
  }

  void gate(Row& row) {
    row.gate = laboratory_.gate(plan_.baseline, row.trial.candidate);
    if (!row.gate) return;
    const Verdict verdict = row.gate->bound.verdict();
    row.awaits_gate = verdict == Verdict::undecided;
    if (is_pass(verdict)) {
      decide(row, Verdict::flip, "faster, and passed the gate");
    } else if (verdict == Verdict::failed) {
      decide(row, Verdict::keep, "faster, but failed the gate");
    } else {
      decide(row, Verdict::undecidable, "faster, but the gate is undecided");
    }
    hooks_.row(row);
  }

  // Of two winners that exclude each other, the faster one stays.
  [[nodiscard]] Backend combine(std::span<const Row* const> fastest_first) const {
    Backend chosen = plan_.chosen;
    for (size_t i = fastest_first.size(); i-- > 0;) {
      chosen = with_variant(chosen, fastest_first[i]->trial);
    }
    return plan_.resolve(chosen);
  }

  // Losses of quality add up, so variants that passed one by one must also pass as a group.
  bool keeps_quality(const Backend& backend) {
    if (numeric_changes(plan_.baseline, backend) < 2) return true;
    const std::optional<Gate> result = laboratory_.gate(plan_.baseline, backend);
    return result && is_pass(result->bound.verdict());
  }

  void pick(const Backend& best, std::string reason) {
    sweep_.best = best;
    sweep_.best_reason = std::move(reason);
  }

  void choose_best() {
    std::vector<const Row*> winners;
    for (const Row& row : sweep_.rows) {
      if (row.verdict == Verdict::flip) winners.push_back(&row);
    }
    if (winners.empty()) {
      pick(plan_.baseline, "the baseline, since no variant won");
      return;
    }
    std::ranges::sort(winners, {}, [](const Row* row) { return row->overall.delta_percent; });
    const Row& fastest = *winners.front();
    const Backend all = combine(winners);

    hooks_.note(fmt::format("timing together: {}", fmt::join(changes(plan_.baseline, all), ", ")));
    sweep_.together = laboratory_.compare(plan_.baseline, all);
    const Difference together = sweep_.together->difference;
    const bool alone = all == fastest.trial.candidate;
    const bool worse_than_one =
        together.delta_percent > fastest.overall.delta_percent + together.threshold_percent;
    if (together.faster() && (alone || !worse_than_one) && keeps_quality(all)) {
      pick(all, "the winners together");
    } else if (!alone &&
               laboratory_.compare(plan_.baseline, fastest.trial.candidate).difference.faster()) {
      pick(fastest.trial.candidate,
           fmt::format("{} alone, since the winners together lose speed or quality",
                       fastest.trial.name()));
    } else {
      pick(plan_.baseline, "the baseline, since the winners' gain did not repeat");
    }
  }

  const SweepPlan& plan_;
  Laboratory& laboratory_;
  const SweepHooks& hooks_;
  std::map<Backend, Measured> timed_;
  Sweep sweep_;
};

}  // namespace

std::string_view name_of(ParityState state) {
  constexpr std::array<std::string_view, 6> kNames{"passed",    "failed",          "unseen",
                                                   "reference", "changes_numbers", "not_run"};
  return kNames.at(static_cast<size_t>(state));
}

bool Sweep::pass() const {
  return std::ranges::count(rows, ParityState::failed, &Row::parity) == 0;
}

Sweep run_sweep(const SweepPlan& plan, Laboratory& laboratory, const SweepHooks& hooks) {
  return Sweeper(plan, laboratory, hooks).run();
}

}  // namespace splat::bench
