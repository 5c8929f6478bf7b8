// Makes a Field for each type of setting.
#pragma once

#include <fmt/format.h>

#include "config/setting_table.h"

namespace splat::setting_types {

// Each throws UsageError for text that is not what `values` describes.
double parse_number(std::string_view text, double low, double high, const std::string& values);
int64_t parse_whole(std::string_view text, int64_t low, int64_t high, const std::string& values);
size_t parse_choice(std::string_view text, std::span<const std::string_view> names);

std::string list_of(std::span<const std::string_view> names);
// The name with the fewest edits from `text`.
std::string_view nearest(std::string_view text, std::span<const std::string_view> names);
// Whether `text` could be a slip or a short form for `name`.
bool resembles(std::string_view text, std::string_view name);

template <class T>
struct Member {
  std::string_view key;
  T& (*in)(Settings&);
  const T& (*of)(const Settings&);
};

Field number(Member<double> member, double low, double high);
Field boolean(Member<bool> member);
Field boolean(Member<Switch> member);
Field path(Member<std::string> member);
Field bytes(Member<size_t> member);
Field counts(Member<std::vector<uint32_t>> member);
Field word(Member<std::string> member, const std::vector<std::string_view>& names);
// An engine, and perhaps the index of a GPU.
Field device_choice();
Field backend_option(std::string_view key, const Option& option);

// `zero` is the word that stands for 0, if there is one.
template <class T>
Field whole(Member<T> member, int64_t low, int64_t high, std::string_view zero = {}) {
  const std::string values =
      fmt::format("a whole number from {} to {}{}{}", low, high, zero.empty() ? "" : ", or ", zero);
  return {
      member.key, values,
      [=](Settings& settings, std::string_view text) {
        const bool is_zero = !zero.empty() && text == zero;
        member.in(settings) = is_zero ? 0 : static_cast<T>(parse_whole(text, low, high, values));
      },
      [=](const Settings& settings) {
        const T value = member.of(settings);
        return value == 0 && !zero.empty() ? fmt::format("\"{}\"", zero) : std::to_string(value);
      }};
}

// One of a few whole numbers, or `auto` for 0 if that is among them.
Field among(Member<int> member, const std::vector<std::string_view>& numbers);

// `names` are in the order of the enumerators.
template <class Enum>
Field choice(Member<Enum> member, const std::vector<std::string_view>& names) {
  return {member.key, list_of(names),
          [=](Settings& settings, std::string_view text) {
            member.in(settings) = static_cast<Enum>(parse_choice(text, names));
          },
          [=](const Settings& settings) {
            return fmt::format("\"{}\"", names[static_cast<size_t>(member.of(settings))]);
          }};
}

}  // namespace splat::setting_types
