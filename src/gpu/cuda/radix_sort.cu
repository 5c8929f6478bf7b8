#include <utility>

#include "gpu/cuda/radix_sort.cuh"

namespace splat::cuda {
namespace {

constexpr uint32_t kDigits = 1U << kRadixBits;  // Also the threads of a block.
constexpr uint32_t kWarps = kDigits / kWarp;
constexpr uint32_t kItems = 8;
constexpr uint32_t kMaxBlocks = 512;

template <class Key>
struct Pass {
  Pairs<Key> from, to;
  Count count;
  int shift;
  uint32_t* starts;  // [digit][block]: first counts, then their prefix sums within the digit.
  uint32_t* totals;  // [digit]

  [[nodiscard]] __device__ uint32_t digit(Key key) const {
    return static_cast<uint32_t>(key >> shift) % kDigits;
  }
};

template <class Key>
__global__ void count_digits(Pass<Key> pass) {
  __shared__ uint32_t counts[kDigits];
  counts[threadIdx.x] = 0;
  __syncthreads();
  const Range range = block_share(pass.count.get());
#pragma unroll 4
  for (uint32_t i = range.begin + threadIdx.x; i < range.end; i += kDigits) {
    atomicAdd(&counts[pass.digit(pass.from.keys[i])], 1U);
  }
  __syncthreads();
  pass.starts[threadIdx.x * gridDim.x + blockIdx.x] = counts[threadIdx.x];
}

// A block per digit, a thread per block of the other two kernels.
__global__ void scan_digits(uint32_t* starts, uint32_t* totals) {
  const Prefix<uint32_t> prefix = block_prefix(starts[thread()]);
  starts[thread()] = prefix.before;
  if (threadIdx.x == 0) totals[blockIdx.x] = prefix.total;
}

// Each round, a warp ranks a contiguous run of keys by digit; thread d then places digit d's runs.
template <class Key>
__global__ void scatter_digits(Pass<Key> pass) {
  __shared__ uint32_t places[kWarps][kDigits];
  const Range range = block_share(pass.count.get());
  uint32_t cursor = block_prefix(pass.totals[threadIdx.x]).before +
                    pass.starts[threadIdx.x * gridDim.x + blockIdx.x];

  for (uint32_t base = range.begin; base < range.end; base += kDigits * kItems) {
    for (auto& row : places) row[threadIdx.x] = 0;
    __syncthreads();
    const uint32_t first = base + warp() * kWarp * kItems + lane();
    std::array<Key, kItems> keys{};
    std::array<uint32_t, kItems> ranks{};
#pragma unroll
    for (uint32_t i = 0; i < kItems; ++i) {
      if (first + i * kWarp < range.end) keys[i] = pass.from.keys[first + i * kWarp];
    }
#pragma unroll
    for (uint32_t i = 0; i < kItems; ++i) {
      const bool present = first + i * kWarp < range.end;
      const uint32_t peers = __match_any_sync(kAllLanes, present ? pass.digit(keys[i]) : kDigits);
      uint32_t& seen = places[warp()][pass.digit(keys[i])];
      ranks[i] = seen + rank_in(peers);
      __syncwarp();
      if (present && rank_in(peers) == 0) seen += __popc(peers);
      __syncwarp();
    }
    __syncthreads();
    for (auto& row : places) cursor += std::exchange(row[threadIdx.x], cursor);
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < kItems; ++i) {
      if (first + i * kWarp >= range.end) continue;
      const uint32_t place = places[warp()][pass.digit(keys[i])] + ranks[i];
      pass.to.keys[place] = keys[i];
      pass.to.values[place] = pass.from.values[first + i * kWarp];
    }
    __syncthreads();
  }
}

}  // namespace

template <class Key>
void radix_sort(Queue& queue, Workspace& workspace, Pairs<Key> result, Pairs<Key> spare,
                Count count, int bits) {
  const uint32_t blocks =
      clamped(divide_up(count.limit, kDigits * kItems * kWarp) * kWarp, kWarp, kMaxBlocks);
  Pass<Key> pass{result,
                 spare,
                 count,
                 0,
                 workspace.get<uint32_t>("radix_starts", size_t{kDigits} * kMaxBlocks),
                 workspace.get<uint32_t>("radix_totals", kDigits)};
  if (radix_input(result, spare, bits).keys == spare.keys) std::swap(pass.from, pass.to);
  for (; pass.shift < bits; pass.shift += kRadixBits) {
    queue.launch(count_digits<Key>, {blocks, kDigits}, pass);
    queue.launch(scan_digits, {kDigits, blocks}, pass.starts, pass.totals);
    queue.launch(scatter_digits<Key>, {blocks, kDigits}, pass);
    std::swap(pass.from, pass.to);
  }
}

template void radix_sort(Queue&, Workspace&, Pairs<uint32_t>, Pairs<uint32_t>, Count, int);
template void radix_sort(Queue&, Workspace&, Pairs<Word64>, Pairs<Word64>, Count, int);

}  // namespace splat::cuda
