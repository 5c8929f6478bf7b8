// Recipes, as TOML that overrides the defaults of the setting table.
#pragma once

#include <string_view>
#include <vector>

namespace splat {

std::vector<std::string_view> preset_names();
std::string_view preset_toml(std::string_view name);
// Those of its values in config version 1 that have changed since.
std::string_view first_preset_toml(std::string_view name);

// What a density policy brings with it when it replaces the preset's.
std::string_view policy_toml(std::string_view name);

}  // namespace splat
