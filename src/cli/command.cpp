#include "cli/command.h"

#include "config/setting_types.h"
#include "splat/error.h"

namespace splat::cli {
namespace {

struct NamedFlag {
  std::string_view name, key, value_name;
};

constexpr NamedFlag kThreadsFlag{"--threads", "threads", "N"};

constexpr std::array kNamedFlags{
    NamedFlag{"--preset", "preset", "NAME"},
    NamedFlag{"--device", "device", "NAME"},
    kThreadsFlag,
    NamedFlag{"--steps", "steps", "N"},
    NamedFlag{"--seconds", "seconds", "S"},
    NamedFlag{"--max-splats", "max_splats", "N"},
    NamedFlag{"--max-memory", "max_memory", "SIZE"},
    NamedFlag{"--sh-degree", "sh_degree", "D"},
    NamedFlag{"--downscale", "data.downscale", "N"},
    NamedFlag{"--background", "background", "COLOUR"},
    NamedFlag{"--eval", "data.eval", ""},
    NamedFlag{"--masks", "data.masks", "MEANING"},
    NamedFlag{"--exposure", "refine.exposure", ""},
    NamedFlag{"--refine-poses", "refine.poses", ""},
    NamedFlag{"--antialiased", "antialiased", ""},
    NamedFlag{"--from", "seeding.model", "MODEL"},
    NamedFlag{"--seed", "seed", "N"},
    NamedFlag{"--checkpoint", "checkpoint", ""},
};

Parameter parameter_of(const NamedFlag& flag) {
  const Setting& setting = *find_setting(flag.key);
  const bool is_switch = flag.value_name.empty();
  return {.name = std::string(flag.name),
          .help = is_switch || setting.initial.empty()
                      ? std::string(setting.help)
                      : fmt::format("{}\nTakes {}; the default is {}.", setting.help,
                                    setting.field.values, setting.initial),
          .value_name = std::string(flag.value_name),
          .kind = is_switch ? Parameter::Kind::flag : Parameter::Kind::value,
          .setting = std::string(flag.key)};
}

template <class Parse>
auto parsed(std::string_view name, const Parse& parse) {
  try {
    return parse();
  } catch (const UsageError& cause) {
    throw UsageError(fmt::format("{} {}", name, cause.what()));
  }
}

}  // namespace

std::string Arguments::text(std::string_view name, std::string_view fallback) const {
  const auto found = values.find(name);
  return found == values.end() ? std::string(fallback) : found->second.back();
}

double Arguments::number(std::string_view name, double fallback, double low, double high) const {
  if (!has(name)) return fallback;
  const std::string allowed = fmt::format("a number from {} to {}", low, high);
  return parsed(name, [&] { return setting_types::parse_number(text(name), low, high, allowed); });
}

int Arguments::integer(std::string_view name, int fallback, int low, int high) const {
  if (!has(name)) return fallback;
  const std::string allowed = fmt::format("a whole number from {} to {}", low, high);
  return static_cast<int>(
      parsed(name, [&] { return setting_types::parse_whole(text(name), low, high, allowed); }));
}

std::vector<Parameter> with_settings(std::vector<Parameter> own, Purpose purpose) {
  own.push_back({"--config", "Read settings from a TOML file.", "FILE"});
  own.push_back(
      {"--set", "Change one setting. May be repeated.", "KEY=VALUE", Parameter::Kind::list});
  for (const NamedFlag& flag : kNamedFlags) {
    if (purpose <= find_setting(flag.key)->reach) own.push_back(parameter_of(flag));
  }
  return own;
}

Parameter threads_parameter() { return parameter_of(kThreadsFlag); }

}  // namespace splat::cli
