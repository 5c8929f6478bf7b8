// Count each tile's pairs, scan, scatter, then give each tile's list to one block.
//
// The block sorts by distribution. A sorted sample of its keys, interpolated, maps a key to one of
// about as many buckets as there are keys, however the depths cluster. A key's place is then its
// bucket's start plus the number of smaller keys in that bucket. Keys are distinct.
#include "raster/cuda/step/binning.cuh"

namespace splat::cuda {
namespace {

constexpr uint32_t kSortThreads = 512;
constexpr uint32_t kKeysPerThread = 8;
constexpr uint32_t kOnChipKeys = kSortThreads * kKeysPerThread;
constexpr uint32_t kMaxSamples = 256;
constexpr uint32_t kFewKeys = 64;  // Up to this many are ranked directly.

__device__ __forceinline__ uint32_t count_below(const Word64* keys, Range range, Word64 key) {
  uint32_t count = 0;
#pragma unroll 4
  for (uint32_t i = range.begin; i < range.end; ++i) count += keys[i] < key ? 1 : 0;
  return count;
}

struct Splitters {
  Word64 keys[kMaxSamples];
  float slopes[kMaxSamples];
};

template <uint32_t kSamples, uint32_t kBuckets>
class Distribution {
 public:
  // `sample` is shared memory for kSamples keys; `starts` for kBuckets + 1 counts.
  __device__ Distribution(const Word64* keys, uint32_t count, Word64* sample, Splitters& splitters,
                          uint32_t* starts)
      : splitters_(splitters), starts_(starts) {
    if (threadIdx.x < kSamples)
      sample[threadIdx.x] = keys[static_cast<Word64>(threadIdx.x) * count / kSamples];
    for (uint32_t i = threadIdx.x; i < kBuckets; i += kSortThreads) starts[i] = 0;
    __syncthreads();

    constexpr uint32_t kHelpers = kSortThreads / kSamples;
    const Word64 key = sample[threadIdx.x / kHelpers];
    uint32_t rank = 0;
#pragma unroll 8
    for (uint32_t i = threadIdx.x % kHelpers; i < kSamples; i += kHelpers)
      rank += sample[i] < key ? 1 : 0;
#pragma unroll
    for (int step = kHelpers / 2; step > 0; step /= 2)
      rank += __shfl_xor_sync(kAllLanes, rank, step);
    if (threadIdx.x % kHelpers == 0) splitters.keys[rank] = key;
    __syncthreads();

    if (threadIdx.x < kSamples) {
      const uint32_t low = lesser(threadIdx.x, kSamples - 2);
      splitters.slopes[threadIdx.x] =
          kPerSample *
          approximate_reciprocal(static_cast<float>(splitters.keys[low + 1] - splitters.keys[low]));
    }
    __syncthreads();
  }

  // Never decreases as the key grows.
  [[nodiscard]] __device__ uint32_t bucket(Word64 key) const {
    uint32_t below = 0;
#pragma unroll
    for (uint32_t step = kSamples / 2; step > 0; step /= 2) {
      if (splitters_.keys[below + step] <= key) below += step;
    }
    const Word64 base = splitters_.keys[below];
    const float along =
        key > base ? static_cast<float>(key - base) * splitters_.slopes[below] : 0.0F;
    return below * kPerSample + static_cast<uint32_t>(fminf(along, kPerSample - 1));
  }

  // Turns the buckets' counts into their starts.
  __device__ void scan() const {
    constexpr uint32_t kEach = kBuckets / kSortThreads;
    __syncthreads();
    uint32_t* own = starts_ + static_cast<size_t>(threadIdx.x) * kEach;
    uint32_t sum = 0;
    for (uint32_t i = 0; i < kEach; ++i) sum += own[i];
    uint32_t running = block_prefix(sum).before;
    for (uint32_t i = 0; i < kEach; ++i) running += std::exchange(own[i], running);
    if (threadIdx.x == kSortThreads - 1) starts_[kBuckets] = running;
    __syncthreads();
  }

 private:
  static constexpr uint32_t kPerSample = kBuckets / kSamples;

  const Splitters& splitters_;
  uint32_t* starts_;
};

constexpr uint32_t kOnChipBuckets = 1024;
constexpr uint32_t kLongBuckets = 8192;

struct Shared {
  Splitters splitters;
  union {
    struct {
      Word64 keys[kOnChipKeys];
      uint16_t buckets[kOnChipKeys];
      uint32_t starts[kOnChipBuckets + 1];
    } on_chip;
    struct {
      Word64 sample[kMaxSamples];
      uint32_t starts[kLongBuckets + 1];
    } long_list;
  };
};

template <uint32_t kSamples, uint32_t kEach>
__device__ __forceinline__ void sort_on_chip(Shared& shared, const Word64* keys, uint32_t count,
                                             uint32_t* out) {
  auto& [staged, buckets, starts] = shared.on_chip;
  std::array<Word64, kEach> own{};
#pragma unroll
  for (uint32_t i = 0; i < kEach; ++i) {
    if (i * kSortThreads + threadIdx.x < count) own[i] = keys[i * kSortThreads + threadIdx.x];
  }
  const Distribution<kSamples, kOnChipBuckets> distribution(keys, count, staged, shared.splitters,
                                                            starts);
  std::array<uint32_t, kEach> tickets{};  // The bucket, and the key's turn in it.
#pragma unroll
  for (uint32_t i = 0; i < kEach; ++i) {
    if (i * kSortThreads + threadIdx.x >= count) break;
    const uint32_t bucket = distribution.bucket(own[i]);
    tickets[i] = bucket << 16 | atomicAdd(&starts[bucket], 1U);
  }
  distribution.scan();
#pragma unroll
  for (uint32_t i = 0; i < kEach; ++i) {
    if (i * kSortThreads + threadIdx.x >= count) break;
    const uint32_t slot = starts[tickets[i] >> 16] + (tickets[i] & 0xffff);
    staged[slot] = own[i];
    buckets[slot] = static_cast<uint16_t>(tickets[i] >> 16);
  }
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < count; i += kSortThreads) {
    const Range bucket{starts[buckets[i]], starts[buckets[i] + 1]};
    out[bucket.begin + count_below(staged, bucket, staged[i])] = static_cast<uint32_t>(staged[i]);
  }
}

// The same with the keys staged in device memory.
__device__ __forceinline__ void sort_long_list(Shared& shared, const Word64* keys, Word64* staged,
                                               uint32_t count, uint32_t* out) {
  auto& [sample, starts] = shared.long_list;
  const Distribution<kMaxSamples, kLongBuckets> distribution(keys, count, sample, shared.splitters,
                                                             starts);
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < count; i += kSortThreads)
    atomicAdd(&starts[distribution.bucket(keys[i])], 1U);
  distribution.scan();
  for (uint32_t i = threadIdx.x; i < count; i += kSortThreads) {
    const Word64 key = keys[i];
    staged[atomicAdd(&starts[distribution.bucket(key)], 1U)] = key;
  }
  __syncthreads();  // Each start has moved to its bucket's end.
  for (uint32_t i = threadIdx.x; i < count; i += kSortThreads) {
    const Word64 key = staged[i];
    const uint32_t index = distribution.bucket(key);
    const Range bucket{index > 0 ? starts[index - 1] : 0, starts[index]};
    out[bucket.begin + count_below(staged, bucket, key)] = static_cast<uint32_t>(key);
  }
}

__global__ void __launch_bounds__(kSortThreads, 2)
    sort_tiles(Context context, Tiles tiles, Word64* scratch) {
  __shared__ Shared shared;
  if (blockIdx.x >= context.frame().tiles || context.overflowed()) return;
  const Range list = tiles.list(tiles.of_block());
  const uint32_t count = list.end - list.begin;
  const Word64* keys = scratch + list.begin;
  uint32_t* out = tiles.listings + list.begin;
  if (count <= kFewKeys) {
    if (threadIdx.x >= count) return;
    const Word64 key = keys[threadIdx.x];
    out[count_below(keys, {0, count}, key)] = static_cast<uint32_t>(key);
  } else if (count <= 2 * kSortThreads) {
    sort_on_chip<32, 2>(shared, keys, count, out);
  } else if (count <= kOnChipKeys) {
    sort_on_chip<128, kKeysPerThread>(shared, keys, count, out);
  } else {
    sort_long_list(shared, keys, scratch + context.pair_capacity + list.begin, count, out);
  }
}

void count_and_sort(Pipeline& pipeline) {
  const auto& emitter = pipeline.options->code<EmitterCode>("emit_pairs");
  auto* counts = pipeline.workspace.get<uint32_t>("tile_counts",
                                                  size_t{kCounterStride} * pipeline.limits.tiles);
  emitter.count_by_tile(pipeline, counts);
  lay_out_pairs(pipeline, counts, pipeline.tile_offsets(),
                {&pipeline.control->frame.tiles, pipeline.limits.tiles}, kCounterStride);
  pipeline.run("tile_order");
  emitter.scatter_to_tiles(pipeline, counts, pipeline.pair_scratch());
  pipeline.queue.enter(Stage::sort);
  pipeline.launch(sort_tiles, {pipeline.limits.tiles, kSortThreads}, pipeline.tiles(),
                  pipeline.pair_scratch());
}

const Registration<StageCode> kTileSortTileCounting{"tile_sort", "tile_counting", count_and_sort};

}  // namespace
}  // namespace splat::cuda
