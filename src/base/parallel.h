#pragma once

#include <cstddef>
#include <functional>

namespace splat {

// Calls `work(begin, end)` on the worker threads for ranges that cover [0, count). A range of
// `grain` items or fewer is not divided.
void parallel_ranges(size_t count, size_t grain, const std::function<void(size_t, size_t)>& work);

template <class Work>
void parallel_each(size_t count, size_t grain, const Work& work) {
  parallel_ranges(count, grain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) work(i);
  });
}

inline constexpr size_t kSplatGrain = 512;

}  // namespace splat
