#include "config/options.h"

#include <algorithm>

#include "base/errors.h"
#include "base/ranges.h"

namespace splat {
namespace {

// Gives the option its best variant that fits, if it is open and the engine offers one.
void fill(Backend& backend, const Option& option, EngineKind engine, bool exact) {
  if (backend.contains(option.name)) return;
  for (const Variant& variant : option.variants) {
    if (!offers(engine, variant) || (exact && variant.effect == Effect::numbers)) continue;
    const auto entry = backend.emplace(option.name, variant.name).first;
    if (find_conflict(backend) == nullptr) return;
    backend.erase(entry);
  }
}

}  // namespace

std::string_view name_of(EngineKind kind) {
  switch (kind) {
    case EngineKind::reference:
      return "reference";
    case EngineKind::cpu:
      return "cpu";
    case EngineKind::cuda:
      return "cuda";
    case EngineKind::vulkan:
      return "vulkan";
  }
  return {};
}

const Option* find_option(std::string_view name) { return find_by(options(), name, &Option::name); }

const Variant* find_variant(const Option& option, std::string_view name) {
  return find_by(option.variants, name, &Variant::name);
}

bool offers(EngineKind engine, const Variant& variant) {
  return std::ranges::find(variant.engines, engine) != variant.engines.end();
}

bool holds(const Backend& backend, const Choice& choice) {
  const auto found = backend.find(choice.option);
  return found != backend.end() && found->second == choice.variant;
}

const Conflict* find_conflict(const Backend& backend) {
  const auto found = std::ranges::find_if(conflicts(), [&](const Conflict& conflict) {
    return holds(backend, conflict.a) && holds(backend, conflict.b);
  });
  return found == conflicts().end() ? nullptr : &*found;
}

bool changes_numbers(const Backend::value_type& entry) {
  return find_variant(*find_option(entry.first), entry.second)->effect == Effect::numbers;
}

void validate(const Backend& chosen) {
  for (const auto& [name, variant] : chosen) {
    const Option* option = find_option(name);
    if (option == nullptr) throw usage_error("there is no option backend.{}", name);
    if (find_variant(*option, variant) == nullptr) {
      throw usage_error("backend.{} has no variant '{}'", name, variant);
    }
  }
  if (const Conflict* conflict = find_conflict(chosen)) {
    throw usage_error("backend.{} = {} cannot be combined with backend.{} = {}: {}",
                      conflict->a.option, conflict->a.variant, conflict->b.option,
                      conflict->b.variant, conflict->reason);
  }
}

Backend resolve(const Backend& chosen, EngineKind engine) {
  validate(chosen);
  for (const auto& [name, variant] : chosen) {
    if (!offers(engine, *find_variant(*find_option(name), variant))) {
      throw usage_error(
          "the {} engine does not offer backend.{} = {}; leave it on auto or choose "
          "another --device",
          name_of(engine), name, variant);
    }
  }
  Backend resolved = chosen;
  for (const Option& option : options()) fill(resolved, option, engine, false);
  return resolved;
}

Backend at_full_precision(const Backend& chosen, EngineKind engine) {
  Backend exact = chosen;
  for (const Option& option : options()) {
    if (std::ranges::count(option.variants, Effect::numbers, &Variant::effect) > 0) {
      fill(exact, option, engine, true);
    }
  }
  return exact;
}

}  // namespace splat
