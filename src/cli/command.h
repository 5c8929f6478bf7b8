// To add a command, write a file that defines `Command name_command()` and list it in commands.h.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"

namespace splat::cli {

struct Parameter {
  enum class Kind : uint8_t { value, flag, list };

  std::string name;  // "MODEL" or "--output".
  std::string help;
  std::string value_name;  // "FILE", in the help of an option.
  Kind kind = Kind::value;
  bool required = false;
  std::string alias;  // "-o"
  std::vector<std::string> choices;
  std::string setting;  // The key that this flag sets, if any.
};

// What was typed, by Parameter::name.
struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> values;
  SettingSources sources;  // From --config, --set and the flags that name a setting.

  [[nodiscard]] bool has(std::string_view name) const { return values.contains(name); }
  [[nodiscard]] std::string text(std::string_view name, std::string_view fallback = {}) const;
  // These throw UsageError for anything but a number from `low` to `high`.
  [[nodiscard]] double number(std::string_view name, double fallback, double low,
                              double high) const;
  [[nodiscard]] int integer(std::string_view name, int fallback, int low, int high) const;
};

// Every command also takes --json.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  std::function<int(const Arguments&)> run;  // Gives the exit status, or throws.
};

// `own`, then --config, --set, --device and the other named flags that serve the purpose.
std::vector<Parameter> with_settings(std::vector<Parameter> own, Purpose purpose);
// --threads, for a command that takes no other settings.
Parameter threads_parameter();

}  // namespace splat::cli
