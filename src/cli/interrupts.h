#pragma once

#include <atomic>
#include <csignal>

namespace splat::cli {

inline std::atomic<bool>& interrupted() {
  static std::atomic<bool> flag = false;
  return flag;
}

// From now on Ctrl-C, SIGTERM and SIGHUP only set interrupted().
// Some launchers pass a signal on as well as letting the terminal send it, so a repeat is harmless.
inline void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interrupted() = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // Under nohup a hang-up is ignored, and must stay so.
  struct sigaction before{};
  sigaction(SIGHUP, nullptr, &before);
  if (before.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

}  // namespace splat::cli
