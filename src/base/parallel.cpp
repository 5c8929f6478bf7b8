#include "base/parallel.h"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>

namespace splat {

void parallel_ranges(size_t count, size_t grain, const std::function<void(size_t, size_t)>& work) {
  using Range = tbb::blocked_range<size_t>;
  tbb::parallel_for(Range(0, count, grain),
                    [&](const Range& range) { work(range.begin(), range.end()); });
}

}  // namespace splat
