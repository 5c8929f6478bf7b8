#pragma once

#include <functional>
#include <span>
#include <string>

#include "cli/command.h"

namespace splat::cli {

// Its own, and --json.
std::vector<Parameter> parameters_of(const Command& command);
// --help, and then --help-settings if it takes settings.
std::vector<Parameter> help_flags_of(const Command& command);

// Runs the command that `words` name, or prints the help, and gives the exit status.
int run_command_line(const std::vector<Command>& commands, const std::string& version,
                     std::span<char*> words);

// As with_threads(), but it also limits the loops of the program's background threads, until the
// next call.
int on_threads(int threads, const std::function<int()>& work);

}  // namespace splat::cli
