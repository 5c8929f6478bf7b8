#include "base/threads.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "base/system.h"

namespace splat {
namespace {

constexpr auto kProcessLimit = tbb::global_control::max_allowed_parallelism;

int process_limit() { return static_cast<int>(tbb::global_control::active_value(kProcessLimit)); }

}  // namespace

int thread_count() { return std::min(tbb::this_task_arena::max_concurrency(), process_limit()); }

int resolve_threads(int threads) {
  return threads > 0 ? threads : std::min(platform::usable_cores(), thread_count());
}

void run_on_threads(int threads, const std::function<void()>& work) {
  const int count = resolve_threads(threads);
  // oneTBB starts no more threads than there are cores unless it is allowed to. The least of all
  // such allowances holds, so this one neither lowers nor lifts a limit that a host program has
  // set.
  std::optional<tbb::global_control> allowance;
  if (count > process_limit()) allowance.emplace(kProcessLimit, count);
  if (count == tbb::this_task_arena::max_concurrency()) {
    work();
  } else {
    // A new arena has a place free for this thread, so `work` is never handed to another.
    tbb::task_arena(count).execute(work);
  }
}

}  // namespace splat
