#include "cli/threads.h"

#include <oneapi/tbb/global_control.h>

#include "base/threads.h"

namespace splat::cli {

int on_threads(int threads, const std::function<int()>& work) {
  static std::optional<tbb::global_control> limit;
  const int count = resolve_threads(threads);
  limit.emplace(tbb::global_control::max_allowed_parallelism, count);
  return with_threads(count, work);
}

}  // namespace splat::cli
