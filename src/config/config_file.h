#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"

namespace splat {

// Raised by each release that adds a setting or changes a default. Release 0.1.0 wrote 1.
inline constexpr int kConfigVersion = 2;

// Flattens TOML into dotted keys, in the order of its lines, without its `version`. An older
// version adds the former values of the keys that it lacks. Throws UsageError for bad syntax or a
// newer one.
std::vector<Assignment> parse_config(std::string_view text, const std::string& origin);

// In quotes, with escapes.
std::string toml_string(std::string_view text);
// Whether a TOML file can hold the text.
bool fits_in_toml(std::string_view text);

}  // namespace splat
