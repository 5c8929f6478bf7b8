#include "base/threads.h"

#include <gtest/gtest.h>

#include <future>
#include <latch>
#include <mutex>
#include <set>
#include <thread>

#include "base/parallel.h"
#include "base/system.h"

namespace splat {
namespace {

// Each task waits for all the others, so this returns only if `count` threads take part.
size_t threads_that_meet(int count) {
  std::latch all_there(count);
  std::mutex mutex;
  std::set<std::thread::id> seen;
  parallel_each(count, 1, [&](size_t /*task*/) {
    all_there.arrive_and_wait();
    const std::scoped_lock lock(mutex);
    seen.insert(std::this_thread::get_id());
  });
  return seen.size();
}

TEST(Threads, MayBeMoreThanTheCores) {
  const int count = platform::usable_cores() + 2;
  EXPECT_EQ(with_threads(count, [&] { return threads_that_meet(count); }), count);
}

TEST(Threads, OneIsTheCaller) {
  std::vector<std::thread::id> workers(200);
  with_threads(1, [&] {
    parallel_each(workers.size(), 1, [&](size_t i) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
      workers[i] = std::this_thread::get_id();
    });
  });
  EXPECT_EQ(std::set(workers.begin(), workers.end()), std::set{std::this_thread::get_id()});
}

#ifdef __SSE__
TEST(ParallelLoop, FlushesSubnormalsOnlyWhereAsked) {
  const volatile float least = std::numeric_limits<float>::min();
  float half = 0;
  const auto halve = [&](size_t /*task*/) { half = least / 2; };
  parallel_each(1, 1, halve, Subnormals::flushed);
  EXPECT_EQ(half, 0);
  parallel_each(1, halve);
  EXPECT_GT(half, 0);
}
#endif

TEST(Threads, LimitNeitherOtherThreadsNorCallbacksNorLaterWork) {
  const int before = thread_count();
  const auto callback = keeping_threads(std::function(thread_count));
  with_threads(1, [&] {
    EXPECT_EQ(thread_count(), 1);
    EXPECT_EQ(std::async(std::launch::async, thread_count).get(), before);
    EXPECT_EQ(callback(), before);
  });
  EXPECT_THROW(with_threads(before + 1, [] { throw std::range_error("abandoned"); }),
               std::range_error);
  EXPECT_EQ(thread_count(), before);
}

TEST(Threads, AutoIsTheUsableCoresWithinTheCallersLimit) {
  const int cores = platform::usable_cores();
  EXPECT_EQ(with_threads(cores + 1, [] { return with_threads(0, thread_count); }), cores);
  EXPECT_EQ(with_threads(1, [] { return with_threads(0, thread_count); }), 1);
}

}  // namespace
}  // namespace splat
