// The [backend] options. option_table.cpp declares each once; everything else reads that table.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace splat {

enum class EngineKind : uint8_t { reference, cpu, cuda, vulkan };
inline constexpr std::array kEngineKinds{EngineKind::reference, EngineKind::cpu, EngineKind::cuda,
                                         EngineKind::vulkan};

std::string_view name_of(EngineKind kind);
inline bool is_gpu(EngineKind kind) {
  return kind == EngineKind::cuda || kind == EngineKind::vulkan;
}

// What a variant does to a step's results, compared with the option's exact variants.
enum class Effect : uint8_t {
  none,     // Only the order of additions may differ: parity must pass.
  binning,  // Likewise, but tiles list more splats.
  numbers,  // Judged by the gate.
};

struct Variant {
  std::string_view name;
  std::string_view meaning;
  std::vector<EngineKind> engines;
  Effect effect = Effect::none;
};

struct Option {
  std::string_view name;
  std::string_view meaning;
  // Best first: `auto` is the first that the engine offers and the other choices allow.
  std::vector<Variant> variants;
  std::string_view unseen_by_parity;  // Why parity cannot see this option; empty if it can.
  std::string_view not_for_speed;     // Why a sweep never picks it for speed; empty if it may.
};

struct Choice {
  std::string_view option;
  std::string_view variant;
};

struct Conflict {
  Choice a, b;
  std::string_view reason;
};

std::span<const Option> options();
std::span<const Conflict> conflicts();
// Null if there is none of that name.
const Option* find_option(std::string_view name);
const Variant* find_variant(const Option& option, std::string_view name);
bool offers(EngineKind engine, const Variant& variant);

// Variants by option name. An option that is absent is on `auto`.
using Backend = std::map<std::string, std::string, std::less<>>;

bool holds(const Backend& backend, const Choice& choice);
// Null if no two of its choices conflict.
const Conflict* find_conflict(const Backend& backend);
// For an entry of a valid backend.
bool changes_numbers(const Backend::value_type& entry);

// Throws UsageError for an unknown name, or for two choices that conflict on any engine.
void validate(const Backend& chosen);

// Validates, refuses what the engine does not offer, and fills in every option that it does.
Backend resolve(const Backend& chosen, EngineKind engine);

// `chosen`, with every open option that can change the numbers fixed at its best exact variant.
Backend at_full_precision(const Backend& chosen, EngineKind engine);

}  // namespace splat
