#include "cli/interrupts.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <thread>

#include "base/scratch.h"

namespace splat::cli {
namespace {

std::atomic<bool> was_interrupted = false;
std::array<int, 2> signal_pipe{};

// One that is ignored, as a hang-up is under nohup, stays so unless `always`.
void handle(int signal, void (*handler)(int), bool always) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  if (action.sa_handler == SIG_IGN && !always) return;
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void tidy_on_interrupts() {
  if (pipe(signal_pipe.data()) != 0) return;
  for (const int end : signal_pipe) fcntl(end, F_SETFD, FD_CLOEXEC);
  // A handler may not take locks, so a thread does the work.
  std::thread([] {
    int signal = 0;
    if (read(signal_pipe[0], &signal, sizeof signal) != sizeof signal) return;
    abandon_scratch();
    static_cast<void>(std::signal(signal, SIG_DFL));
    static_cast<void>(std::raise(signal));
  }).detach();
  const auto pass_on = [](int signal) {
    if (write(signal_pipe[1], &signal, sizeof signal) < 0) _exit(1);
  };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) handle(signal, pass_on, false);
}

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    handle(signal, [](int /*signal*/) { was_interrupted = true; }, signal != SIGHUP);
  }
}

bool interrupted() { return was_interrupted; }

}  // namespace splat::cli
