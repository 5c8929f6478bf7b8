// Completion scripts, written from the table of commands.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text_reader.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/parser.h"
#include "config/effect.h"
#include "config/setting_table.h"

namespace splat::cli {
namespace {

using Words = std::vector<std::string>;

std::string quote(const std::string& text) { return "'" + replaced(text, "'", R"('\'')") + "'"; }

// What a shell needs to know about a parameter.
struct Offer {
  Words names;  // None for a positional one.
  std::string help;
  bool takes_value = false;
  bool repeats = false;
  bool takes_path = false;
  std::string values;  // Separated by spaces.
};

// "a, b or c" as "a b c", and nothing for a description such as "a number from 0 to 1".
std::string values_of(const Setting& setting) {
  const std::string listed = replaced(replaced(setting.field.values, " or ", ","), ", ", ",");
  return listed.find(' ') == std::string::npos ? replaced(listed, ",", " ") : "";
}

Offer offer_of(const Parameter& parameter) {
  Offer offer{.help = parameter.help.substr(0, parameter.help.find('\n')),
              .takes_value = parameter.kind != Parameter::Kind::flag,
              .repeats = parameter.kind == Parameter::Kind::list,
              .values = fmt::to_string(fmt::join(parameter.choices, " "))};
  offer.help = offer.help.substr(0, offer.help.find(". "));
  if (offer.help.ends_with('.')) offer.help.pop_back();
  if (parameter.name.starts_with('-')) offer.names.push_back(parameter.name);
  if (!parameter.alias.empty()) offer.names.push_back(parameter.alias);
  const Setting* named = find_setting(parameter.setting);
  if (named != nullptr) offer.values = values_of(*named);
  if (parameter.name == "--set") {
    for (const Setting& setting : setting_table()) {
      offer.values += fmt::format("{}{}=", offer.values.empty() ? "" : " ", setting.field.key);
    }
  }
  offer.takes_path = named != nullptr ? named->field.values == "a path"
                                      : offer.takes_value && offer.values.empty();
  return offer;
}

std::vector<Offer> offers_of(const Command& command) {
  std::vector<Offer> offers;
  for (const auto& parameters : {parameters_of(command), help_flags_of(command)}) {
    std::ranges::transform(parameters, std::back_inserter(offers), offer_of);
  }
  return offers;
}

std::string bash_script(const std::vector<Command>& all) {
  std::string names;
  std::string cases;
  for (const Command& command : all) {
    names += command.name + " ";
    Words flags;
    std::string positional = "return";
    for (const Offer& offer : offers_of(command)) {
      const std::string action = offer.takes_path ? "return" : "words=" + quote(offer.values);
      if (offer.names.empty()) positional = action;
      for (const std::string& name : offer.names) {
        flags.push_back(name);
        if (offer.takes_value)
          cases += fmt::format("    {},{},*) {} ;;\n", command.name, name, action);
      }
    }
    cases += fmt::format("    {0},*,-*) words='{1}' ;;\n    {0},*) {2} ;;\n", command.name,
                         fmt::join(flags, " "), positional);
  }
  return fmt::format(R"sh(_splat() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  # Bash splits --flag=value into three words.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  # Returning with nothing offers file names.
  case ${{COMP_WORDS[*]:1:COMP_CWORD > 1}},$previous,$current in
    ,*) words='{}--help --version' ;;
{}  esac
  compopt +o default 2>/dev/null
  local IFS=$' \n'
  COMPREPLY=($(compgen -W "$words" -- "$current"))
  if [[ ${{COMPREPLY[0]-}} == *= ]]; then compopt -o nospace 2>/dev/null; fi
}}
complete -o default -F _splat splat
)sh",
                     names, cases);
}

std::string zsh_action(const Offer& offer) {
  if (offer.takes_path) return "_files";
  if (offer.values.empty()) return " ";
  return offer.values.ends_with('=') ? fmt::format("compadd -S \"\" -- {}", offer.values)
                                     : fmt::format("({})", offer.values);
}

std::string zsh_script(const std::vector<Command>& all) {
  std::string names;
  std::string cases;
  for (const Command& command : all) {
    names += "    " + quote(command.name + ":" + command.summary) + "\n";
    cases += fmt::format("    {}) _arguments", command.name);
    for (const Offer& offer : offers_of(command)) {
      const std::string help =
          replaced(replaced(replaced(offer.help, "[", "\\["), "]", "\\]"), ":", "\\:");
      const auto add = [&](const std::string& specification) {
        cases += " \\\n      " + quote(specification);
      };
      if (offer.names.empty())
        add(fmt::format("{}:{}:{}", offer.repeats ? "*" : "", help, zsh_action(offer)));
      for (const std::string& name : offer.names) {
        const bool joins = offer.takes_value && name.starts_with("--");
        add(fmt::format("{}{}{}[{}]{}", offer.repeats ? "*" : "", name, joins ? "=" : "", help,
                        offer.takes_value ? ":value:" + zsh_action(offer) : ""));
      }
    }
    cases += " ;;\n";
  }
  return fmt::format(R"sh(#compdef splat
_splat() {{
  local -a names=(
{}  )
  if ((CURRENT == 2)); then
    _describe command names || compadd -- --help --version
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
# Either loaded from $fpath, or sourced.
if [[ $funcstack[1] == _splat ]]; then _splat "$@"; else compdef _splat splat; fi
)sh",
                     names, cases);
}

std::string fish_script(const std::vector<Command>& all) {
  std::string script = R"sh(function __splat_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
complete -c splat -n __splat_command_is -f -l help -l version
)sh";
  for (const Command& command : all) {
    script += fmt::format("complete -c splat -n __splat_command_is -f -a {} -d {}\n", command.name,
                          quote(command.summary));
    for (const Offer& offer : offers_of(command)) {
      if (offer.names.empty() && offer.takes_path) continue;
      script += fmt::format("complete -c splat -n '__splat_command_is {}'", command.name);
      for (const std::string& name : offer.names) {
        script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (offer.takes_value && !offer.names.empty()) script += " -r";
      if (offer.takes_value && !offer.takes_path) script += " -f -a " + quote(offer.values);
      script += " -d " + quote(offer.help) + "\n";
    }
  }
  return script;
}

int run_completion(const Arguments& arguments) {
  require_effect(!arguments.has("--json"), "--json", ": this is a script");
  const std::string shell = arguments.text("SHELL");
  const auto script = shell == "bash" ? bash_script : shell == "zsh" ? zsh_script : fish_script;
  print_result(script(commands()));
  return 0;
}

}  // namespace

Command completion_command() {
  static constexpr std::array<std::string_view, 3> kShells{"bash", "zsh", "fish"};
  return {"completion",
          "Print a script that lets a shell complete these commands.",
          {{.name = "SHELL",
            .help = "The shell to source it in.",
            .required = true,
            .choices = kShells}},
          run_completion};
}

}  // namespace splat::cli
