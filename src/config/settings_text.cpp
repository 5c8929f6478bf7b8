// Settings as text: a config file, the differences between two, and the manual.
#include <fmt/format.h>

#include "config/config_file.h"
#include "config/presets.h"
#include "config/setting_table.h"

namespace splat {
namespace {

// Empty for a key outside any table.
std::string_view table_of(std::string_view key) {
  const size_t dot = key.find('.');
  return key.substr(0, dot == std::string_view::npos ? 0 : dot);
}

std::string unquoted(std::string text) {
  std::erase(text, '"');
  return text;
}

}  // namespace

std::string to_toml(const Settings& settings) {
  std::string text = fmt::format("version = {}\n", kConfigVersion);
  std::string_view table;
  for (const Setting& setting : setting_table()) {
    const std::string_view key = setting.field.key;
    if (table_of(key) != table) {
      table = table_of(key);
      text += fmt::format("\n[{}]\n", table);
    }
    text += fmt::format("{} = {}\n", key.substr(key.find('.') + 1), setting.field.get(settings));
  }
  return text;
}

std::vector<std::string> differences(const Settings& a, const Settings& b) {
  std::vector<std::string> found;
  for (const Setting& setting : setting_table()) {
    const Field& field = setting.field;
    if (setting.shapes_model && field.get(a) != field.get(b)) {
      found.push_back(fmt::format("{} = {}, not {}", field.key, field.get(a), field.get(b)));
    }
  }
  return found;
}

std::string settings_manual() {
  const Settings defaults = default_settings();
  std::vector<Settings> presets;
  for (const std::string_view name : preset_names()) {
    presets.push_back(from_toml(fmt::format("preset = '{}'", name), "the manual"));
  }
  std::string text;
  std::optional<std::string_view> table;
  for (const Setting& setting : setting_table()) {
    const Field& field = setting.field;
    if (table_of(field.key) != table) {
      table = table_of(field.key);
      text += fmt::format("\n## {}\n\n| Key | Default | Values | Meaning |\n|---|---|---|---|\n",
                          table->empty() ? "The run" : fmt::format("[{}]", *table));
    }
    std::string initial = unquoted(field.get(defaults));
    for (const Settings& preset : presets) {
      if (field.key != "preset" && field.get(preset) != field.get(defaults)) {
        initial += fmt::format("; {} {}", preset.preset, unquoted(field.get(preset)));
      }
    }
    text +=
        fmt::format("| `{}` | {} | {} | {} |\n", field.key, initial, field.values, setting.help);
  }
  return text;
}

}  // namespace splat
