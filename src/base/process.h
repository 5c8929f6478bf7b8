// Runs other programs from argument lists. No shell is involved.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fs.h"
#include "splat/error.h"

namespace splat::capture {

// Asked several times a second, from any thread, whether to give up.
using Stop = std::function<bool()>;

class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

// The message ends with the program's last lines.
class ProgramFailed : public Error {
 public:
  using Error::Error;
};

// Throws unless every program is on the PATH, saying how to install those that `purpose` lacks.
void require_programs(const std::vector<std::string>& names, std::string_view purpose);

// The path in a form that ffmpeg cannot take for an option or a protocol.
std::string file_url(const fs::path& path);

struct Job {
  std::vector<std::string> words;      // The program's name, then its arguments.
  fs::path folder;                     // To run in. Empty for ours.
  std::vector<std::string> variables;  // As NAME=VALUE. They override those of our environment.
  // Gives the next piece of standard input, or nothing at its end.
  std::function<std::string()> input;
  // Takes standard output in pieces of any size. Without it, that is treated as messages.
  std::function<void(std::string_view)> output;
  // Takes each line of standard error, before any output that was written after it.
  std::function<void(std::string_view)> message;
  Stop stop;
};

// Throws ProgramFailed or Interrupted. However this ends, the program does not outlive it.
void run(const Job& job);

}  // namespace splat::capture
