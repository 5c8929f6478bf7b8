// The configurations under comparison, and what a measurement can see of their difference.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "train/engines.h"

namespace splat::bench {

// Values by dotted key, as typed after --set.
using FlatSettings = std::map<std::string, std::string>;

struct Arm {
  Settings settings;
  EngineRequest request;
  Backend resolved;
  Device device{};
  FlatSettings flat;    // With the device and the options resolved.
  FlatSettings record;  // Those of `flat` that are not at their defaults.
};

// Throws UsageError if any arm's engine refuses its options, and only then Error if a device is
// unavailable.
std::vector<Arm> make_arms(const std::vector<Settings>& settings);

// Where segments stop depends on how the lists happen to be cut, so on a GPU parity takes `forward`
// on `auto` as f32.
Settings for_parity(Settings settings);

// Arm B from the text after --against or --parity: a config file to take the place of A's, or
// KEY=VALUE[,KEY=VALUE]... to lay over all of A. Touches no device. Throws UsageError if the arms
// would not see the same photos.
Settings load_arm_b(const SettingSources& a, const std::string& text, Purpose purpose);

struct Change {
  std::string key, a, b;
  std::string unseen;  // Why the measurement cannot see it; empty if it can.
};

enum class Instrument : uint8_t { replay, parity, gate };

struct Contrast {
  std::vector<Change> changes;
  // The index in `changes` of the one backend option that was chosen differently, if the rest
  // follow from it.
  std::optional<size_t> option;

  // The arms differ, and only in what the measurement cannot see.
  [[nodiscard]] bool blind() const;
  // "key=b, key=b" for what was chosen differently; empty if nothing was.
  [[nodiscard]] std::string name() const;
  // Marks the options for which neither arm ran its own variant's code.
  void mark_not_run(const std::set<std::string>& by_a, const std::set<std::string>& by_b);
};

Contrast contrast(const Arm& a, const Arm& b, Instrument instrument);

inline constexpr std::string_view kBackendPrefix = "backend.";

}  // namespace splat::bench
