#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "base/fs.h"

namespace splat::platform {

// While it exists, a crash of the process first leaves a file and prints a message. Ctrl-C and
// other signals from outside are no crash. There may be only one at a time.
class CrashWitness {
 public:
  struct Testimony {
    fs::path path;
    std::string contents;
    std::string message;
    std::string once_written;  // Follows the message, if the file could be written.
  };

  explicit CrashWitness(Testimony testimony);
  CrashWitness(const CrashWitness&) = delete;
  CrashWitness& operator=(const CrashWitness&) = delete;
  ~CrashWitness();

 private:
  Testimony testimony_;
  std::vector<char> stack_;  // For when this thread overflows its own.
  stack_t earlier_stack_{};
};

}  // namespace splat::platform
