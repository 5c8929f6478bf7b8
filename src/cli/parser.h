#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace splat::cli {

// Runs the command that `words` name, or prints the help, and gives the exit status.
int run_command_line(const std::vector<Command>& commands, const std::string& version,
                     std::span<char*> words);

}  // namespace splat::cli
