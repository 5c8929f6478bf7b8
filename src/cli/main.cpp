#include <csignal>
#include <exception>
#include <new>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/parser.h"
#include "splat/error.h"

int main(int argc, char** argv) {
  using namespace splat::cli;
  // A write past a file size limit then fails like any other, with a message.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  prepare_console();
  tidy_on_interrupts();
  try {
    const int status =
        run_command_line(commands(), SPLAT_VERSION, {argv, static_cast<size_t>(argc)});
    finish_console();
    return status;
  } catch (const splat::UsageError& error) {
    print_error(error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    print_error(
        "out of memory; try fewer photos or --threads, or in training --downscale or --max-splats");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return 1;
}
