#include "raster/cpu/tasks.h"

#include "base/parallel.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace splat::cpu {
namespace {

#ifdef __SSE__
class FlushToZero {
 public:
  FlushToZero() { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;
  ~FlushToZero() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
};
#else
struct FlushToZero {};
#endif

}  // namespace

void run_tasks(size_t count, const std::function<void(size_t)>& work) {
  parallel_ranges(count, 1, [&](size_t begin, size_t end) {
    [[maybe_unused]] const FlushToZero flush;
    for (size_t i = begin; i < end; ++i) work(i);
  });
}

}  // namespace splat::cpu
