// A warp's search for the nearest neighbours of 64 descriptors.
#pragma once

#include "gpu/cuda/warp.cuh"
#include "sfm/matching/rule.h"

namespace splat::sfm {

inline constexpr uint32_t kQueriesPerLane = 2;
inline constexpr uint32_t kNoNeighbour = 0xffff;

// Some descriptors on the card.
struct DescriptorList {
  const Descriptor* first;
  uint32_t count;
};

// Four lanes share a descriptor. A dot product does not mind which bytes each takes.
struct DescriptorQuarter {
  uint4 low, high;
};

// Zeros past the end, whose products change nothing.
__device__ __forceinline__ DescriptorQuarter load_quarter(DescriptorList list, uint32_t index) {
  if (index >= list.count) return {};
  const uint4* words = reinterpret_cast<const uint4*>(list.first + index) + cuda::lane() % 4;
  return {cuda::load_read_only(words), cuda::load_read_only(words + 4)};
}

// The same from a list that is not empty. Masking gives each word a register of its own: were they
// left in the fours that a load fills, each product would first have to move them.
__device__ __forceinline__ DescriptorQuarter load_query(DescriptorList list, uint32_t index) {
  const DescriptorQuarter loaded = load_quarter(list, lesser(index, list.count - 1));
  const uint32_t mask = index < list.count ? ~0U : 0;
  const auto masked = [&](uint4 v) {
    return uint4{v.x & mask, v.y & mask, v.z & mask, v.w & mask};
  };
  return {masked(loaded.low), masked(loaded.high)};
}

// A key is a dot product above the index of its descriptor, so one maximum finds both.
struct BestKeys {
  uint32_t best, second;

  __device__ __forceinline__ void take(uint32_t larger, uint32_t smaller) {
    second = greater(greater(second, smaller), lesser(best, larger));
    best = greater(best, larger);
  }
  __device__ __forceinline__ void take_dots(uint32_t left, uint32_t right, uint32_t index) {
    const uint32_t x = left * 0x10000 + index;
    const uint32_t y = right * 0x10000 + (index + 1);
    take(greater(x, y), lesser(x, y));
  }
  __device__ __forceinline__ void take_from_lane(int flip) {
    const uint32_t larger = __shfl_xor_sync(cuda::kAllLanes, best, flip);
    take(larger, __shfl_xor_sync(cuda::kAllLanes, second, flip));
  }
};

// Replaces each of a lane's indices into `queries` by that of the target which stands out, or by
// kNoNeighbour. The queries stay in registers, each four lanes sharing their eight, while the
// targets stream past through the cache, eight at a time.
__device__ __forceinline__ void find_nearest(DescriptorList queries, DescriptorList targets,
                                             uint32_t (&indices)[kQueriesPerLane]) {
  constexpr uint32_t kRows = 4 * kQueriesPerLane;
  const uint32_t quad = cuda::lane() / 4;
  DescriptorQuarter rows[kRows];
#pragma unroll
  for (uint32_t r = 0; r < kRows; ++r) {
    const auto owner = static_cast<int>(4 * quad + r % 4);
    rows[r] = load_query(queries, __shfl_sync(cuda::kAllLanes, indices[r / 4], owner));
  }

  BestKeys keys[kRows] = {};
  DescriptorQuarter next = load_quarter(targets, quad);
#pragma unroll 2
  for (uint32_t first = 0; first < targets.count; first += 8) {
    const DescriptorQuarter column = next;
    next = load_quarter(targets, first + 8 + quad);
#pragma unroll
    for (uint32_t r = 0; r < kRows; r += 2) {
      uint4 dots{};
      const auto add = [&](uint4 upper, uint4 lower, uint4 b) {
        cuda::multiply_add_byte_tiles(dots, {upper.x, lower.x, upper.y, lower.y}, {b.x, b.y});
        cuda::multiply_add_byte_tiles(dots, {upper.z, lower.z, upper.w, lower.w}, {b.z, b.w});
      };
      add(rows[r].low, rows[r + 1].low, column.low);
      add(rows[r].high, rows[r + 1].high, column.high);
      keys[r].take_dots(dots.x, dots.y, first + cuda::lane() % 4 * 2);
      keys[r + 1].take_dots(dots.z, dots.w, first + cuda::lane() % 4 * 2);
    }
  }

#pragma unroll
  for (uint32_t r = 0; r < kRows; ++r) {
    keys[r].take_from_lane(1);
    keys[r].take_from_lane(2);
    const bool found = stands_out(keys[r].best >> 16, keys[r].second >> 16);
    if (r % 4 == cuda::lane() % 4) indices[r / 4] = found ? keys[r].best & 0xffff : kNoNeighbour;
  }
}

}  // namespace splat::sfm
