// Results go to standard output; progress and warnings go to standard error.
#pragma once

#include <string_view>

#include "run/observer.h"

namespace splat::cli {

// Call first. A stream that is closed, or that nobody reads, then cannot stop or spoil the work.
void prepare_console();
// Call last. Throws if any of the result was lost.
void finish_console();

// These end the line, and show control characters other than line ends as '?'.
void print_result(std::string_view text);
void print_error(std::string_view text);

// Prints what a job says, and stops it on an interrupt. Its progress is a bar on a terminal, and a
// plain line now and then otherwise.
Observer& console();

}  // namespace splat::cli
