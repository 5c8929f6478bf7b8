#pragma once

#include <algorithm>
#include <cstddef>

#include "base/parallel.h"
#include "math/vec.h"

namespace splat::cpu {

// A task for each number below `count`. All of the CPU's kernels run so.
template <class Work>
void run_tasks(size_t count, const Work& work) {
  parallel_each(count, 1, work, Subnormals::flushed);
}

// Neighbouring splats that one task takes. The number of threads has no say in it.
struct Batch {
  size_t index, begin, end;
};

inline constexpr size_t kBatchSize = 512;  // Any other size is a multiple, so vectors line up.

inline size_t batch_count(size_t splats, size_t size = kBatchSize) {
  return divide_up(splats, size);
}

template <class Work>
void run_batches(size_t splats, const Work& work, size_t size = kBatchSize) {
  run_tasks(batch_count(splats, size),
            [&](size_t i) { work(Batch{i, i * size, std::min(splats, (i + 1) * size)}); });
}

}  // namespace splat::cpu
