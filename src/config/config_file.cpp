#include "config/config_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <sstream>

#include "base/errors.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "config/presets.h"
#include "config/setting_table.h"

namespace splat {
namespace {

// The value as it would be typed after --set.
std::string text_of(const toml::node& node) {  // NOLINT(misc-no-recursion): toml++ limits depth.
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
  if (const auto* number = node.as_integer()) return fmt::to_string(number->get());
  if (const auto* array = node.as_array()) {
    return fmt::format("[{}]", fmt::join(mapped(*array, text_of), ", "));
  }
  std::ostringstream out;
  out << toml::node_view<const toml::node>(node);
  return out.str();
}

toml::table parse(std::string_view text, const std::string& origin) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw usage_error("{}:{}: not valid TOML: {}", origin, error.source().begin.line,
                      error.description());
  }
}

int64_t version_of(const toml::table& root, const std::string& origin) {
  const toml::node* version = root.get("version");
  if (version == nullptr) return kConfigVersion;
  const int64_t number = version->is_integer() ? version->as_integer()->get() : 0;
  if (number >= 1 && number <= kConfigVersion) return number;
  throw usage_error("{}:{}: this splat reads config versions up to {}, not '{}'{}", origin,
                    version->source().begin.line, kConfigVersion, text_of(*version),
                    number > kConfigVersion ? "; update splat" : "; write a bare whole number");
}

std::string word_for(const std::vector<Assignment>& assignments, std::string_view key) {
  const Assignment* found = find_by(assignments, key, &Assignment::key);
  return found != nullptr ? lower_case(found->value) : "";
}

// Whether the preset or the policy that these assignments name gives the key a value.
bool recipe_sets(const std::vector<Assignment>& assignments, const std::string& key) {
  const toml::table preset = toml::parse(preset_toml(word_for(assignments, "preset")));
  std::string policy = word_for(assignments, "density.policy");
  if (policy.empty()) policy = preset.at_path("density.policy").value_or("");
  return preset.at_path(key) || toml::parse(policy_toml(policy)).at_path(key);
}

}  // namespace

std::vector<Assignment> parse_config(std::string_view text, const std::string& origin) {
  toml::table root = parse(text, origin);
  const int64_t version = version_of(root, origin);
  root.erase("version");

  std::multimap<size_t, Assignment> by_line;
  std::vector<std::pair<std::string, const toml::table*>> open{{"", &root}};
  while (!open.empty()) {
    const auto [prefix, table] = open.back();
    open.pop_back();
    for (const auto& [name, node] : *table) {
      const std::string key = prefix + std::string(name.str());
      const size_t line = node.source().begin.line;
      if (node.is_table()) {
        open.emplace_back(key + ".", node.as_table());
      } else {
        by_line.emplace(line, Assignment{key, text_of(node), fmt::format("{}:{}", origin, line)});
      }
    }
  }
  auto assignments = mapped(by_line, [](const auto& line) { return line.second; });
  const toml::table first_preset =
      toml::parse(version == 1 ? first_preset_toml(word_for(assignments, "preset")) : "");
  for (const Setting& setting : setting_table()) {
    const std::string key(setting.field.key);
    if (std::ranges::count(assignments, key, &Assignment::key) > 0) continue;
    if (const toml::node* value = first_preset.at_path(key).node()) {
      assignments.push_back({key, text_of(*value), origin});
    } else if (version <= setting.formerly.version &&
               !(setting.formerly.yields && recipe_sets(assignments, key))) {
      assignments.push_back({key, std::string(setting.formerly.value), origin});
    }
  }
  return assignments;
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool plain = c != '"' && c != '\\' && std::iscntrl(static_cast<unsigned char>(c)) == 0;
    quoted += plain ? std::string(1, c) : fmt::format("\\u{:04x}", static_cast<int>(c));
  }
  return quoted + '"';
}

bool fits_in_toml(std::string_view text) {
  try {
    parse("text = " + toml_string(text), "");
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace splat
