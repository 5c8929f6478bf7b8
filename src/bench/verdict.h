#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace splat::bench {

enum class Verdict : uint8_t {
  keep,         // The baseline stays.
  flip,         // The other arm should replace it.
  undecidable,  // The measurement cannot tell them apart, or cannot see what differs.
  passed,
  failed,
  undecided,  // The gate ran out of pairs.
  measured,   // Nothing was compared.
  better,     // It passed the gate, and gains more than the gate's margin.
};
inline constexpr std::array<std::string_view, 8> kVerdictNames{
    "keep", "flip", "undecidable", "passed", "failed", "undecided", "measured", "better"};

inline std::string_view name_of(Verdict verdict) {
  return kVerdictNames.at(static_cast<size_t>(verdict));
}

inline bool is_pass(Verdict verdict) {
  return verdict == Verdict::passed || verdict == Verdict::better;
}

}  // namespace splat::bench
