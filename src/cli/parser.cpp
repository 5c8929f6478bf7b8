// The only file that includes CLI11, which is slow to compile.
#include "cli/parser.h"

#include <CLI/CLI.hpp>

#include "cli/console.h"
#include "splat/error.h"
#include "train/setting_types.h"

namespace splat::cli {
namespace {

std::vector<Parameter> parameters_of(const Command& command) {
  std::vector<Parameter> parameters = command.parameters;
  parameters.push_back({.name = "--json",
                        .help = "Print the result as one JSON object.",
                        .kind = Parameter::Kind::flag});
  return parameters;
}

void declare(CLI::App& app, const Parameter& parameter) {
  const std::string names =
      parameter.alias.empty() ? parameter.name : parameter.alias + "," + parameter.name;
  if (parameter.kind == Parameter::Kind::flag) {
    app.add_flag(names)->description(parameter.help)->disable_flag_override();
    return;
  }
  CLI::Option* option = app.add_option(names)->description(parameter.help);
  option->required(parameter.required);
  option->type_name(parameter.choices.empty() ? parameter.value_name
                                              : fmt::to_string(fmt::join(parameter.choices, "|")));
  if (parameter.kind == Parameter::Kind::list) option->take_all();
}

void check(const Parameter& parameter, const std::string& value) {
  if (value.empty()) throw UsageError(parameter.name + " needs a value");
  if (parameter.choices.empty()) return;
  try {
    const std::vector<std::string_view> names(parameter.choices.begin(), parameter.choices.end());
    setting_types::parse_choice(value, names);
  } catch (const UsageError& cause) {
    throw UsageError(parameter.name + " " + cause.what());
  }
}

Arguments collect(const CLI::App& app, const Command& command) {
  Arguments arguments;
  for (const Parameter& parameter : parameters_of(command)) {
    const bool is_flag = parameter.kind == Parameter::Kind::flag;
    for (const std::string& value : app.get_option(parameter.name)->results()) {
      if (!is_flag) check(parameter, value);
      arguments.values[parameter.name].push_back(value);
      if (parameter.name == "--config") arguments.sources.config = value;
      if (parameter.name == "--set") arguments.sources.sets.push_back(parse_set(value));
      if (!parameter.setting.empty()) {
        arguments.sources.flags.push_back(
            {parameter.setting, is_flag ? "true" : value, parameter.name});
      }
    }
  }
  return arguments;
}

// CLI11 would report an unknown word only after whatever else it left missing.
void refuse_unknown_words(const CLI::App& app, const std::vector<Command>& commands) {
  const std::vector<std::string> unknown = app.remaining(true);
  if (unknown.empty()) return;
  std::vector<std::string> known;
  for (const Command& command : commands) {
    if (app.get_subcommands().empty()) known.push_back(command.name);
    if (!app.got_subcommand(command.name)) continue;
    for (const Parameter& parameter : parameters_of(command)) {
      if (unknown[0].starts_with('-')) known.push_back(parameter.name);
    }
  }
  if (known.empty()) throw UsageError(fmt::format("unexpected argument '{}'", unknown[0]));
  const std::vector<std::string_view> names(known.begin(), known.end());
  throw UsageError(fmt::format("there is no {} '{}'; the nearest is '{}'",
                               app.get_subcommands().empty() ? "command" : "option", unknown[0],
                               setting_types::nearest(unknown[0], names)));
}

}  // namespace

int run_command_line(const std::vector<Command>& commands, const std::string& version,
                     std::span<char*> words) {
  CLI::App app("Trains 3D Gaussian splat scenes from posed photos.", "splat");
  app.set_version_flag("--version", "splat " + version);
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App& sub = *app.add_subcommand(command.name, command.summary);
    for (const Parameter& parameter : parameters_of(command)) declare(sub, parameter);
    if (sub.get_option_no_throw("--set") != nullptr) {
      sub.add_flag_callback(
          "--help-settings",
          [] { throw CLI::CallForVersion(settings_manual(), CLI::ExitCodes::Success); },
          "List the keys of --set and --config, and exit.");
    }
  }
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    refuse_unknown_words(app, commands);
    throw UsageError(fmt::format("{}; see --help", error.what()));
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) {
      return command.run(collect(*app.get_subcommand(command.name), command));
    }
  }
  note(app.help());
  return 2;
}

}  // namespace splat::cli
