// Exclusive prefix sums whose length is on the device.
#pragma once

#include "gpu/cuda/queue.cuh"
#include "gpu/cuda/warp.cuh"

namespace splat::cuda {

// A count in device memory or, if `on_device` is null, `limit` itself. One past the limit has
// overflowed its buffer, and reads as zero.
struct Count {
  const uint32_t* on_device;
  uint32_t limit;

  [[nodiscard]] __device__ uint32_t get() const {
    const uint32_t count = on_device != nullptr ? *on_device : limit;
    return count <= limit ? count : 0;
  }
};

// `sums` gets count + 1 entries, the last being the total. It may be `values`.
template <class T>
struct Scan {
  const T* values;
  T* sums;
  Count count;
  T* total;             // A second place for the total; may be null.
  uint32_t stride = 1;  // Of `values`.

  [[nodiscard]] __device__ T value(uint32_t i) const { return values[i * stride]; }
};

// One block scans a range, starting from `carry`. The grid's last block writes the total.
template <class T>
__device__ __forceinline__ void scan_range(const Scan<T>& scan, Range range, T carry) {
  constexpr uint32_t kItems = 4;
  for (uint32_t base = range.begin; base < range.end; base += blockDim.x * kItems) {
    const uint32_t first = base + threadIdx.x * kItems;
    std::array<T, kItems> items{};
    T sum{};
#pragma unroll
    for (uint32_t i = 0; i < kItems; ++i) {
      if (first + i < range.end) items[i] = scan.value(first + i);
      sum = plus(sum, items[i]);
    }
    const Prefix<T> prefix = block_prefix(sum);
    T running = plus(carry, prefix.before);
#pragma unroll
    for (uint32_t i = 0; i < kItems; ++i) {
      if (first + i < range.end) scan.sums[first + i] = running;
      running = plus(running, items[i]);
    }
    carry = plus(carry, prefix.total);
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
    scan.sums[range.end] = carry;
    if (scan.total != nullptr) *scan.total = carry;
  }
}

// By many blocks: each sums its share, then scans it from the sum of the shares before.
template <class T>
void scan_in_two_passes(Queue& queue, Workspace& workspace, const Scan<T>& scan);

}  // namespace splat::cuda
