// A command turns its arguments into a job. To add one, list its `name_command()` in commands.h.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"
#include "run/allowed.h"
#include "splat/jobs.h"

namespace splat::cli {

struct Parameter {
  enum class Kind : uint8_t { value, flag, list };

  std::string name;  // "MODEL" or "--output".
  std::string help;
  std::string value_name;  // "FILE", in the help of an option.
  Kind kind = Kind::value;
  bool required = false;
  std::string alias;  // "-o"
  std::span<const std::string_view> choices;
  std::string setting;  // The key that this flag sets, if any.
};

inline Parameter required(const std::string& name, const std::string& help) {
  return {.name = name, .help = help, .required = true};
}
inline Parameter flag(const std::string& name, const std::string& help) {
  return {.name = name, .help = help, .kind = Parameter::Kind::flag};
}
inline Parameter choice(const std::string& name, const std::string& help,
                        std::span<const std::string_view> choices) {
  return {.name = name, .help = help, .choices = choices};
}
inline Parameter output(const std::string& help, const std::string& value_name) {
  return {.name = "--output", .help = help, .value_name = value_name, .alias = "-o"};
}

// What was typed, by Parameter::name.
struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> values;
  SettingSources sources;  // From --config, --set and the flags that name a setting.

  [[nodiscard]] bool has(std::string_view name) const { return values.contains(name); }
  // These are empty for what was not given.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> list(std::string_view name) const;
  template <class Number>
  [[nodiscard]] std::optional<Number> number(const Allowed<Number>& allowed) const {
    if (!has(allowed.option)) return std::nullopt;
    return allowed.parse(text(allowed.option));
  }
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
// One of those, for a command that takes no --set.
Parameter named_flag(std::string_view name);
Parameter export_parameter();
Parameter sfm_parameter();
Parameter lpips_parameter();
Parameter lpips_weights_parameter();
Parameter port_parameter();
Parameter host_parameter();

// Prints the result, and gives the exit status.
int deliver(const Arguments& given, const v1::Report& report);

}  // namespace splat::cli
