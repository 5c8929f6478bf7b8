// The parallel loop. See threads.h for how many threads it takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace splat {

// Whether results too small for a normal float are kept or become zero. x86 processors take a
// hundred times as long over them; elsewhere they are always kept.
enum class Subnormals : uint8_t { kept, flushed };

// Calls `work(begin, end)` on the worker threads for ranges that cover [0, count). A range of
// `grain` items or fewer is not divided.
void parallel_ranges(size_t count, size_t grain, const std::function<void(size_t, size_t)>& work,
                     Subnormals subnormals = Subnormals::kept);

template <class Work>
void parallel_each(size_t count, size_t grain, const Work& work,
                   Subnormals subnormals = Subnormals::kept) {
  const auto each = [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) work(i);
  };
  parallel_ranges(count, grain, each, subnormals);
}

template <class Work>
void parallel_each(size_t count, const Work& work) {
  parallel_each(count, 1, work);
}

inline constexpr size_t kSplatGrain = 512;

}  // namespace splat
