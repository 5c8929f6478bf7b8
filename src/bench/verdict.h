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
};
inline constexpr std::array<std::string_view, 7> kVerdictNames{
    "keep", "flip", "undecidable", "passed", "failed", "undecided", "measured"};

inline std::string_view name_of(Verdict verdict) {
  return kVerdictNames.at(static_cast<size_t>(verdict));
}

}  // namespace splat::bench
