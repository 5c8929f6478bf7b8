#include "base/parallel.h"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>

#include <optional>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace splat {
namespace {

struct FlushToZero {
#ifdef __SSE__
  FlushToZero() { _mm_setcsr(before | _MM_FLUSH_ZERO_ON); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;
  ~FlushToZero() { _mm_setcsr(before); }

  unsigned before = _mm_getcsr();
#endif
};

}  // namespace

void parallel_ranges(size_t count, size_t grain, const std::function<void(size_t, size_t)>& work,
                     Subnormals subnormals) {
  using Range = tbb::blocked_range<size_t>;
  tbb::parallel_for(Range(0, count, grain), [&](const Range& range) {
    std::optional<FlushToZero> flush;
    if (subnormals == Subnormals::flushed) flush.emplace();
    work(range.begin(), range.end());
  });
}

}  // namespace splat
