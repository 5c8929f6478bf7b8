#include "base/programs.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#ifndef __APPLE__
#include <sys/prctl.h>
#endif

namespace splat::platform {

std::string install_advice(std::string_view packages) {
#ifdef __APPLE__
  return std::string("With Homebrew, run: brew install ").append(packages);
#else
  return std::string("On Debian or Ubuntu, run: sudo apt install ").append(packages);
#endif
}

std::optional<std::array<int, 2>> socket_pair() {
  std::array<int, 2> ends{};
#ifdef __APPLE__
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return std::nullopt;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
#else
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return std::nullopt;
#endif
  fcntl(ends[0], F_SETFL, O_NONBLOCK);  // POSIX does not promise MSG_DONTWAIT for sending.
  return ends;
}

void end_with([[maybe_unused]] pid_t parent) {
#ifdef __APPLE__
  end_with_by_watching(parent);
#else
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
}

void end_with_by_watching(pid_t parent) {
  constexpr int kPollMilliseconds = 100;
  const pid_t child = getpid();
  if (fork() != 0) return;
  // The watcher must keep no stream open, and no file locked.
  for (int descriptor = 0, end = getdtablesize(); descriptor < end; ++descriptor) close(descriptor);
  while (getppid() == child) {
    if (kill(parent, 0) != 0) kill(child, SIGKILL);
    poll(nullptr, 0, kPollMilliseconds);
  }
  _exit(0);
}

}  // namespace splat::platform
