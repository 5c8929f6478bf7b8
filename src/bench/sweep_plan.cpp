#include "bench/sweep_plan.h"

#include <fmt/format.h>

#include <algorithm>

namespace splat::bench {

std::string Trial::name() const { return fmt::format("{}={}", option->name, variant->name); }

Backend with_variant(Backend chosen, const Trial& trial) {
  chosen[std::string(trial.option->name)] = trial.variant->name;
  for (const Conflict& conflict : conflicts()) {
    if (!holds(chosen, conflict.a) || !holds(chosen, conflict.b)) continue;
    const Choice& other = conflict.a.option == trial.option->name ? conflict.b : conflict.a;
    chosen.erase(std::string(other.option));
  }
  return chosen;
}

std::vector<std::string> changes(const Backend& from, const Backend& changed) {
  std::vector<std::string> names;
  for (const auto& [option, variant] : changed) {
    if (!holds(from, {option, variant})) names.push_back(fmt::format("{}={}", option, variant));
  }
  return names;
}

size_t numeric_changes(const Backend& from, const Backend& changed) {
  return std::ranges::count_if(changed, [&](const auto& entry) {
    return !holds(from, {entry.first, entry.second}) && changes_numbers(entry);
  });
}

SweepPlan plan_sweep(const Backend& chosen, EngineKind engine, const Resolver& resolver) {
  SweepPlan plan{resolver, chosen, resolver(chosen)};
  Backend exact = chosen;
  std::erase_if(exact, changes_numbers);
  exact = at_full_precision(exact, engine);
  plan.exact = resolver(exact);

  for (const Option& option : options()) {
    for (const Variant& variant : option.variants) {
      if (!offers(engine, variant) || holds(plan.baseline, {option.name, variant.name})) continue;
      Trial trial{&option, &variant};
      trial.candidate = resolver(with_variant(chosen, trial));
      trial.exact = resolver(with_variant(exact, trial));
      trial.control = trial.candidate;
      trial.control[std::string(option.name)] = plan.baseline.at(std::string(option.name));
      trial.other_changes = changes(plan.baseline, trial.control);
      trial.shares_changes = find_conflict(trial.control) == nullptr;
      if (!trial.shares_changes) trial.control = plan.baseline;
      plan.trials.push_back(std::move(trial));
    }
  }
  return plan;
}

}  // namespace splat::bench
