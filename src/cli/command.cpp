#include "cli/command.h"

#include "base/ranges.h"
#include "cli/console.h"
#include "config/setting_types.h"
#include "run/job.h"
#include "viewer/server.h"

namespace splat::cli {
namespace {

struct NamedFlag {
  std::string_view name, key, value_name;
};

constexpr std::array kNamedFlags{
    NamedFlag{"--preset", "preset", "NAME"},
    NamedFlag{"--device", "device", "NAME"},
    NamedFlag{"--threads", "threads", "N"},
    NamedFlag{"--steps", "steps", "N"},
    NamedFlag{"--seconds", "seconds", "S"},
    NamedFlag{"--max-splats", "max_splats", "N"},
    NamedFlag{"--max-memory", "max_memory", "SIZE"},
    NamedFlag{"--max-host-memory", "max_host_memory", "SIZE"},
    NamedFlag{"--sh-degree", "sh_degree", "D"},
    NamedFlag{"--downscale", "data.downscale", "N"},
    NamedFlag{"--background", "background", "COLOUR"},
    NamedFlag{"--eval", "data.eval", ""},
    NamedFlag{"--masks", "data.masks", "MEANING"},
    NamedFlag{"--exposure", "refine.exposure", ""},
    NamedFlag{"--refine-poses", "refine.poses", ""},
    NamedFlag{"--antialiased", "antialiased", ""},
    NamedFlag{"--surface", "surface", ""},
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

}  // namespace

std::string Arguments::text(std::string_view name) const {
  return has(name) ? list(name).back() : "";
}

std::vector<std::string> Arguments::list(std::string_view name) const {
  return has(name) ? values.find(name)->second : std::vector<std::string>();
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

Parameter named_flag(std::string_view name) {
  return parameter_of(*find_by(kNamedFlags, name, &NamedFlag::name));
}

Parameter export_parameter() {
  return {.name = "--export",
          .help = "Also write the model in this format. May be repeated.",
          .kind = Parameter::Kind::list,
          .choices = export_endings()};
}

Parameter sfm_parameter() {
  return choice("--sfm",
                "What finds the poses. colmap needs that program.\n"
                "The default is splat, unless the poses of either are kept.",
                kSolverNames);
}

Parameter lpips_parameter() {
  return flag("--lpips", "Also measure LPIPS. The first use downloads 553 MB of weights.");
}

Parameter lpips_weights_parameter() {
  return {"--lpips-weights", "Read model.safetensors and vgg.pth here, and download nothing.",
          "DIR"};
}

Parameter port_parameter() {
  return {"--port",
          fmt::format("The viewer's port, or 0 for any. The default is the first free one from {}.",
                      viewer::kDefaultPort),
          "N"};
}

Parameter host_parameter() {
  return {"--host", "The viewer's address. The default is loopback.", "ADDRESS"};
}

int deliver(const Arguments& given, const Report& report) {
  print_result(given.has("--json") ? report.json : report.text);
  return report.passed ? 0 : 1;
}

}  // namespace splat::cli
