#include "base/programs.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace splat::platform {
namespace {

bool has_news(int socket, int milliseconds) {
  pollfd waiting{socket, POLLIN, 0};
  return poll(&waiting, 1, milliseconds) == 1;
}

TEST(SocketPair, ClosesOnExecAndBlocksOnlyAtTheSecondEnd) {
  const std::array<int, 2> ends = socket_pair().value();
  for (const int end : ends) {
    EXPECT_EQ(fcntl(end, F_GETFD), FD_CLOEXEC);
    EXPECT_EQ((fcntl(end, F_GETFL) & O_NONBLOCK) != 0, end == ends[0]);
    close(end);
  }
}

TEST(EndWith, KillsAChildOnceItsParentIsKilled) {
  for (const auto tie : {end_with, end_with_by_watching}) {
    const auto [ours, theirs] = socket_pair().value();
    const pid_t parent = fork();
    ASSERT_GE(parent, 0);
    if (parent == 0) {
      if (const pid_t self = getpid(); fork() == 0) {
        tie(self);
        if (write(theirs, "!", 1) != 1) _exit(1);
      } else {
        close(theirs);
      }
      sleep(60);
      _exit(0);
    }
    close(theirs);

    // Only the child holds the other end, so the stream ends when it does.
    char byte = 0;
    EXPECT_TRUE(has_news(ours, 20'000));
    EXPECT_EQ(read(ours, &byte, 1), 1);
    EXPECT_FALSE(has_news(ours, 150));
    kill(parent, SIGKILL);
    waitpid(parent, nullptr, 0);
    EXPECT_TRUE(has_news(ours, 20'000));
    EXPECT_EQ(read(ours, &byte, 1), 0);
    close(ours);
  }
}

}  // namespace
}  // namespace splat::platform
