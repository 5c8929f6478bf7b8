#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"

namespace splat {

inline constexpr int kConfigVersion = 1;

// Flattens TOML into dotted keys, in the order of its lines, without its `version`. Throws
// UsageError for bad syntax or a newer version.
std::vector<Assignment> parse_config(std::string_view text, const std::string& origin);

// In quotes, with escapes.
std::string toml_string(std::string_view text);
// Whether a TOML file can hold the text.
bool fits_in_toml(std::string_view text);

}  // namespace splat
