#include "config/setting_types.h"

#include <fmt/ranges.h>

#include <cctype>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/errors.h"
#include "base/numbers.h"
#include "base/text_reader.h"
#include "config/config_file.h"

namespace splat::setting_types {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view values) {
  throw usage_error("must be {}, not '{}'", values, text);
}

// NaN unless all of the text is a number. As in TOML, underscores may group digits.
double number_in(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  return splat::parse_number<double>(digits).value_or(std::nan(""));
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool same = std::tolower(static_cast<unsigned char>(letter)) == b[j];
      const size_t best = std::min({diagonal + (same ? 0 : 1), row[j] + 1, row[j + 1] + 1});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

constexpr size_t kMebibyte = size_t{1} << 20;

}  // namespace

double parse_number(std::string_view text, double low, double high, const std::string& values) {
  const double value = number_in(text);
  if (std::isnan(value) || value < low || value > high) refuse(text, values);
  return value;
}

int64_t parse_whole(std::string_view text, int64_t low, int64_t high, const std::string& values) {
  const double value =
      parse_number(text, static_cast<double>(low), static_cast<double>(high), values);
  // In much of the world 250.000 is a quarter of a million.
  if (value != std::floor(value) || text.ends_with(".000")) refuse(text, values);
  return static_cast<int64_t>(value);
}

size_t parse_choice(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, lower_case(text));
  if (found != names.end()) return found - names.begin();
  throw usage_error("must be {}, not '{}'; the nearest is '{}'", list_of(names), text,
                    nearest(text, names));
}

std::string list_of(std::span<const std::string_view> names) {
  if (names.size() == 1) return std::string(names[0]);
  return fmt::format("{} or {}", fmt::join(names.first(names.size() - 1), ", "), names.back());
}

std::string_view nearest(std::string_view text, std::span<const std::string_view> names) {
  const auto leaf = [](std::string_view name) { return name.substr(name.rfind('.') + 1); };
  // A key in the wrong table is nearer to its namesake than to its neighbours.
  return *std::ranges::min_element(names, {}, [&](std::string_view name) {
    return std::min(2 * edit_distance(text, name), 2 * edit_distance(leaf(text), leaf(name)) + 3);
  });
}

bool resembles(std::string_view text, std::string_view name) {
  if (text.size() >= 3 && name.starts_with(text)) return true;
  const size_t for_a_swap = std::ranges::is_permutation(text, name) ? 1 : 0;
  return edit_distance(text, name) <= text.size() / 3 + for_a_swap;
}

Field number(Member<double> member, double low, double high) {
  const std::string values = fmt::format("a number from {} to {}", low, high);
  return {member.key, values,
          [=](Settings& settings, std::string_view text) {
            member.in(settings) = parse_number(text, low, high, values);
          },
          [=](const Settings& settings) { return fmt::to_string(member.of(settings)); }};
}

Field boolean(Member<bool> member) {
  static constexpr std::array<std::string_view, 2> kNames{"true", "false"};
  return {member.key, list_of(kNames),
          [=](Settings& settings, std::string_view text) {
            member.in(settings) = parse_choice(text, kNames) == 0;
          },
          [=](const Settings& settings) { return fmt::to_string(member.of(settings)); }};
}

Field boolean(Member<Switch> member) {
  static constexpr std::array<std::string_view, 3> kNames{"false", "true", "auto"};
  return {member.key, "true, false or auto",
          [=](Settings& settings, std::string_view text) {
            member.in(settings) = static_cast<Switch>(parse_choice(text, kNames));
          },
          [=](const Settings& settings) {
            const Switch value = member.of(settings);
            return value == Switch::automatic ? "\"auto\"" : fmt::to_string(value == Switch::on);
          }};
}

Field path(Member<std::string> member) {
  return {member.key, "a path",
          [=](Settings& settings, std::string_view text) {
            // Absolute, so that a run's config works from any folder.
            const std::string given = text.empty() ? "" : fs::absolute(text).string();
            if (!fits_in_toml(given)) refuse(text, "a path in UTF-8");
            member.in(settings) = given;
          },
          [=](const Settings& settings) { return toml_string(member.of(settings)); }};
}

Field bytes(Member<size_t> member) {
  static constexpr std::string_view kValues = "a size such as 512MiB or 2GiB, or auto";
  const auto parse = [](std::string_view text) -> size_t {
    if (text == "auto") return 0;
    const size_t unit = std::min(text.find_first_of("MmGg "), text.size());
    std::string suffix;
    for (const unsigned char letter : text.substr(unit)) {
      if (letter != ' ') suffix += static_cast<char>(std::tolower(letter));
    }
    const bool giga = suffix == "g" || suffix == "gb" || suffix == "gib";
    const bool mega = suffix == "m" || suffix == "mb" || suffix == "mib";
    const double mebibytes = number_in(text.substr(0, unit)) * (giga ? 1024 : 1);
    const bool sensible = (giga || mega) && mebibytes >= 1 && mebibytes <= 1e9;
    if (!sensible) refuse(text, kValues);
    return static_cast<size_t>(mebibytes) * kMebibyte;
  };
  return {member.key, std::string(kValues),
          [=](Settings& settings, std::string_view text) { member.in(settings) = parse(text); },
          [=](const Settings& settings) {
            const size_t size = member.of(settings);
            return size == 0 ? "\"auto\"" : fmt::format("\"{}MiB\"", size / kMebibyte);
          }};
}

Field counts(Member<std::vector<uint32_t>> member) {
  const std::string values = "a list of whole numbers, such as [30, 20]";
  return {member.key, values,
          [=](Settings& settings, std::string_view text) {
            if (!text.starts_with('[') || !text.ends_with(']')) refuse(text, values);
            std::string items(text.substr(1, text.size() - 2));
            std::erase(items, ' ');
            std::vector<uint32_t> list;
            for (size_t begin = 0; begin < items.size();) {
              const size_t end = std::min(items.find(',', begin), items.size());
              list.push_back(parse_whole(items.substr(begin, end - begin), 0, 100'000'000, values));
              begin = end + 1;
            }
            member.in(settings) = list;
          },
          [=](const Settings& settings) {
            return fmt::format("[{}]", fmt::join(member.of(settings), ", "));
          }};
}

Field word(Member<std::string> member, const std::vector<std::string_view>& names) {
  return {member.key, list_of(names),
          [=](Settings& settings, std::string_view text) {
            member.in(settings) = names[parse_choice(text, names)];
          },
          [=](const Settings& settings) { return fmt::format("\"{}\"", member.of(settings)); }};
}

Field among(Member<int> member, const std::vector<std::string_view>& numbers) {
  return {member.key, list_of(numbers),
          [=](Settings& settings, std::string_view text) {
            if (std::ranges::count(numbers, text) == 0) refuse(text, list_of(numbers));
            member.in(settings) = text == "auto" ? 0 : static_cast<int>(number_in(text));
          },
          [=](const Settings& settings) {
            return member.of(settings) == 0 ? "\"auto\"" : std::to_string(member.of(settings));
          }};
}

Field device_choice() {
  static constexpr std::array<std::string_view, 5> kNames{"auto", "cuda", "vulkan", "cpu",
                                                          "reference"};
  return {"device", list_of(kNames),
          [](Settings& settings, std::string_view text) {
            const size_t colon = text.find(':');
            const auto device =
                static_cast<DeviceChoice>(parse_choice(text.substr(0, colon), kNames));
            std::optional<int> index;
            if (colon != std::string_view::npos) {
              const std::string_view digits = text.substr(colon + 1);
              const bool has_index = device == DeviceChoice::cuda || device == DeviceChoice::vulkan;
              if (!has_index || digits.empty() || digits.size() > 3 ||
                  digits.find_first_not_of("0123456789") != std::string_view::npos) {
                refuse(text, "a name alone, or cuda or vulkan with an index, such as vulkan:1");
              }
              index = static_cast<int>(number_in(digits));
            }
            settings.device = device;
            settings.device_index = index;
          },
          [](const Settings& settings) {
            const std::string_view name = kNames[static_cast<size_t>(settings.device)];
            return settings.device_index ? fmt::format("\"{}:{}\"", name, *settings.device_index)
                                         : fmt::format("\"{}\"", name);
          }};
}

Field backend_option(std::string_view key, const Option& option) {
  std::vector<std::string_view> names{"auto"};
  for (const Variant& variant : option.variants) names.push_back(variant.name);
  const std::string name(option.name);
  return {key, list_of(names),
          [=](Settings& settings, std::string_view text) {
            if (parse_choice(text, names) == 0) {
              settings.backend.erase(name);
            } else {
              settings.backend[name] = text;
            }
          },
          [=](const Settings& settings) {
            const auto found = settings.backend.find(name);
            const std::string value = found == settings.backend.end() ? "auto" : found->second;
            return value == "true" || value == "false" ? value : fmt::format("\"{}\"", value);
          }};
}

}  // namespace splat::setting_types
