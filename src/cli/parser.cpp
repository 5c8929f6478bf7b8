// The only file that includes CLI11, which is slow to compile.
#include "cli/parser.h"

#include <fmt/ranges.h>
#include <oneapi/tbb/global_control.h>

#include <CLI/CLI.hpp>

#include "base/errors.h"
#include "base/ranges.h"
#include "base/threads.h"
#include "cli/console.h"
#include "config/setting_types.h"

namespace splat::cli {
namespace {

void declare(CLI::App& app, const Parameter& parameter) {
  const std::string names =
      parameter.alias.empty() ? parameter.name : parameter.alias + "," + parameter.name;
  if (parameter.kind == Parameter::Kind::flag) {
    app.add_flag(names)->description(parameter.help);
    return;
  }
  CLI::Option* option = app.add_option(names)->description(parameter.help);
  option->required(parameter.required);
  option->type_name(parameter.choices.empty() ? parameter.value_name
                                              : fmt::to_string(fmt::join(parameter.choices, "|")));
  if (parameter.kind != Parameter::Kind::list) return;
  option->take_all();
  if (option->get_positional()) option->allow_extra_args();
}

Arguments collect(const CLI::App& app, const Command& command) {
  Arguments arguments;
  for (const Parameter& parameter : parameters_of(command)) {
    const bool is_flag = parameter.kind == Parameter::Kind::flag;
    for (const std::string& value : app.get_option(parameter.name)->results()) {
      if (is_flag && value != "true") throw UsageError(parameter.name + " takes no value");
      require_given(!value.empty(), parameter.name);
      arguments.values[parameter.name].push_back(
          parameter.choices.empty() ? value : one_of(parameter.name, value, parameter.choices));
      if (parameter.name == "--config") arguments.sources.config = value;
      if (parameter.name == "--set") arguments.sources.sets.push_back(parse_set(value));
      if (!parameter.setting.empty()) {
        arguments.sources.flags.push_back({parameter.setting, value, parameter.name});
      }
    }
  }
  read_config(arguments.sources);
  return arguments;
}

std::string_view without_dashes(std::string_view word) {
  return word.substr(std::min(word.find_first_not_of('-'), word.size()));
}

// Points to the name that `word` resembles, or else to `help`.
std::string advice(std::string_view word, const std::vector<std::string>& known,
                   std::string_view help) {
  std::vector<std::string_view> alike;
  std::ranges::copy_if(known, std::back_inserter(alike), [&](std::string_view name) {
    return setting_types::resembles(without_dashes(word), without_dashes(name));
  });
  if (alike.empty()) return fmt::format("see {}", help);
  return fmt::format("the nearest is '{}'", setting_types::nearest(word, alike));
}

[[noreturn]] void refuse_command(const std::string& word, const std::vector<Command>& commands) {
  if (word.starts_with('-')) {
    throw usage_error("a command must come before '{}'; see splat --help", word);
  }
  const std::vector<std::string> known = mapped(commands, &Command::name);
  throw usage_error("there is no command '{}'; {}", word, advice(word, known, "splat --help"));
}

[[noreturn]] void refuse_argument(const std::string& word, const Command& command) {
  const std::string help = fmt::format("splat {} --help", command.name);
  if (!word.starts_with('-')) {
    throw usage_error("unexpected argument '{}'; see {}", word, help);
  }
  std::vector<std::string> known{"--help"};
  for (const Parameter& parameter : parameters_of(command)) {
    if (parameter.name.starts_with('-')) known.push_back(parameter.name);
  }
  const std::string name = word.substr(0, word.find('='));
  throw usage_error("{} has no option '{}'; {}", command.name, name, advice(name, known, help));
}

// CLI11 would report an unknown word only after whatever else it left missing, and words the rest
// of these in its own terms.
void explain_refusal(const CLI::App& app, const std::vector<Command>& commands) {
  if (const auto unknown = app.remaining(); !unknown.empty()) {
    if (app.get_subcommands().empty()) refuse_command(unknown[0], commands);
    throw usage_error("unexpected argument '{}'; give the command first, then its options",
                      unknown[0]);
  }
  for (const Command& command : commands) {
    const CLI::App& sub = *app.get_subcommand(command.name);
    if (const auto unknown = sub.remaining(); !unknown.empty())
      refuse_argument(unknown[0], command);
    for (const Parameter& parameter : command.parameters) {
      if (parameter.kind == Parameter::Kind::value && sub.count(parameter.name) > 1) {
        throw UsageError(parameter.name + " is given more than once");
      }
    }
  }
}

}  // namespace

std::vector<Parameter> parameters_of(const Command& command) {
  std::vector<Parameter> parameters = command.parameters;
  parameters.push_back(flag("--json", "Print the result as one JSON object."));
  return parameters;
}

std::vector<Parameter> help_flags_of(const Command& command) {
  std::vector<Parameter> flags{flag("--help", "Describe the command.")};
  if (std::ranges::count(command.parameters, "--set", &Parameter::name) > 0) {
    flags.push_back(flag("--help-settings", "List the keys of --set and --config, and exit."));
  }
  return flags;
}

int run_command_line(const std::vector<Command>& commands, const std::string& version,
                     std::span<char*> words) {
  CLI::App app("Trains 3D Gaussian splat scenes from videos and photos.", "splat");
  app.set_version_flag("--version", "splat " + version);
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App& sub = *app.add_subcommand(command.name, command.summary);
    for (const Parameter& parameter : parameters_of(command)) declare(sub, parameter);
    const std::vector<Parameter> help = help_flags_of(command);
    if (help.size() == 1) continue;
    sub.add_flag_callback(
        help[1].name, [] { throw CLI::CallForVersion(settings_manual(), CLI::ExitCodes::Success); },
        help[1].help);
  }
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ArgumentMismatch& error) {
    explain_refusal(app, commands);
    const std::string_view cause = error.what();
    throw usage_error("{} needs a value", cause.substr(0, cause.find(':')));
  } catch (const CLI::ParseError& error) {
    explain_refusal(app, commands);
    throw usage_error("{}; see --help", error.what());
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) {
      const Arguments arguments = collect(*app.get_subcommand(command.name), command);
      return on_threads(threads_of(arguments.sources), [&] { return command.run(arguments); });
    }
  }
  console().note(app.help());
  return 2;
}

int on_threads(int threads, const std::function<int()>& work) {
  static std::optional<tbb::global_control> limit;
  const int count = resolve_threads(threads);
  limit.emplace(tbb::global_control::max_allowed_parallelism, count);
  return with_threads(count, work);
}

}  // namespace splat::cli
