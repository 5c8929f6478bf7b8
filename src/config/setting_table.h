// The declaration of each setting. Parsing, validation, help and the manual all read it.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "config/settings.h"

namespace splat {

// How one field is read and written.
struct Field {
  std::string_view key;
  std::string values;  // Those allowed, in words.
  // From text as typed after --set. Throws UsageError with the cause alone.
  std::function<void(Settings&, std::string_view)> set;
  std::function<std::string(const Settings&)> get;  // As TOML.
};

// Why the other settings leave this one without effect; empty if they do not.
using Idle = std::string_view (*)(const Settings&);

// What a setting was before it was added, or its default changed. A config file of that `version`,
// or an older one, takes this value unless it gives its own.
struct Formerly {
  int version = 0;
  std::string_view value;
  bool yields = false;  // To the value of a preset or a policy. See first_preset_toml.
};

struct Setting {
  Field field;
  std::string_view initial;
  std::string_view help;
  Idle idle = nullptr;
  Purpose reach = Purpose::train;  // It serves this purpose and those listed before it.
  bool shapes_model = true;        // Otherwise it may change when a run is resumed.
  Formerly formerly{};
};

// With the [backend] options last.
std::span<const Setting> setting_table();
// Null if there is none.
const Setting* find_setting(std::string_view key);

// The table in Markdown, with each preset's values.
std::string settings_manual();

}  // namespace splat
