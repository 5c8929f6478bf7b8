// Which configurations a sweep measures, from the option table.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/options.h"

namespace splat::bench {

// One variant that is not the baseline's. Every Backend here is resolved.
struct Trial {
  const Option* option = nullptr;
  const Variant* variant = nullptr;
  Backend candidate;
  std::vector<std::string> other_changes;  // "option=variant"
  bool shares_changes = true;              // Whether those go with the baseline's variant too.
  Backend control;                         // The baseline, with the changes if it shares them.
  Backend exact;                           // The variant on top of SweepPlan::exact.

  // "option=variant"
  [[nodiscard]] std::string name() const;
};

// Fills in `auto`. An engine may do so with more than the table: by the card, or by other choices.
using Resolver = std::function<Backend(const Backend&)>;

struct SweepPlan {
  Resolver resolve;
  Backend chosen;
  Backend baseline;
  Backend exact;  // The baseline with nothing that changes the numbers: parity's reference.
  std::vector<Trial> trials;
};

SweepPlan plan_sweep(const Backend& chosen, EngineKind engine, const Resolver& resolver);

// `chosen` with the trial's variant, and with whatever conflicts with that back on `auto`.
Backend with_variant(Backend chosen, const Trial& trial);

// "option=variant" for each entry of `changed` that `from` does not share.
std::vector<std::string> changes(const Backend& from, const Backend& changed);
// How many of those change the numbers.
size_t numeric_changes(const Backend& from, const Backend& changed);

}  // namespace splat::bench
