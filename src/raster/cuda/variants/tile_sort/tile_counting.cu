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
constexpr uint32_t kMaxSamples = 128;
constexpr uint32_t kListsEach = 4;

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

// A block's threads form kTeams, each with a list and with kSamples and kBuckets of its own.
template <uint32_t kTeams, uint32_t kSamples, uint32_t kBuckets>
class Distribution {
 public:
  static constexpr uint32_t kThreads = kSortThreads / kTeams;
  static __device__ uint32_t team() { return threadIdx.x / kThreads; }
  static __device__ uint32_t member() { return threadIdx.x % kThreads; }

  // `sample` is shared memory for all teams' samples; `starts` for their counts, and one more.
  __device__ Distribution(const Word64* keys, uint32_t count, Word64* sample, Splitters& splitters,
                          uint32_t* starts)
      : splitters_(splitters.keys + team() * kSamples),
        slopes_(splitters.slopes + team() * kSamples),
        starts_(starts) {
    sample += team() * kSamples;
    if (member() < kSamples && count > 0)
      sample[member()] = keys[static_cast<Word64>(member()) * count / kSamples];
#pragma unroll
    for (uint32_t i = 0; i < kBuckets / kThreads; ++i) starts[i * kSortThreads + threadIdx.x] = 0;
    __syncthreads();

    // A short list's sample repeats keys.
    constexpr uint32_t kHelpers = kThreads / kSamples;
    const uint32_t own = member() / kHelpers;
    const Word64 key = sample[own];
    uint32_t rank = 0;
#pragma unroll 8
    for (uint32_t i = member() % kHelpers; i < kSamples; i += kHelpers)
      rank += sample[i] < key + (i < own ? 1 : 0) ? 1 : 0;
#pragma unroll
    for (int step = kHelpers / 2; step > 0; step /= 2)
      rank += __shfl_xor_sync(kAllLanes, rank, step);
    if (member() % kHelpers == 0 && count > 0) splitters_[rank] = key;
    __syncthreads();

    if (member() < kSamples) {
      const uint32_t low = lesser(member(), kSamples - 2);
      slopes_[member()] =
          kPerSample *
          approximate_reciprocal(static_cast<float>(splitters_[low + 1] - splitters_[low]));
    }
    __syncthreads();
  }

  // Among all teams' buckets. Never decreases as the key grows.
  [[nodiscard]] __device__ uint32_t bucket(Word64 key) const {
    uint32_t below = 0;
#pragma unroll
    for (uint32_t step = kSamples / 2; step > 0; step /= 2) {
      if (splitters_[below + step] <= key) below += step;
    }
    const Word64 base = splitters_[below];
    const float along = key > base ? static_cast<float>(key - base) * slopes_[below] : 0.0F;
    return team() * kBuckets + below * kPerSample +
           static_cast<uint32_t>(fminf(along, kPerSample - 1));
  }

  // Turns the buckets' counts into their starts.
  __device__ void scan() const {
    constexpr uint32_t kEach = kBuckets / kThreads;
    __syncthreads();
    auto& own = reinterpret_cast<Counts<kEach>*>(starts_)[threadIdx.x];
    Counts<kEach> counts = own;
    int sum = 0;
#pragma unroll
    for (const uint32_t count : counts.values) sum += static_cast<int>(count);
    uint32_t running = block_prefix(sum).before;
#pragma unroll
    for (uint32_t& count : counts.values) running += std::exchange(count, running);
    own = counts;
    if (threadIdx.x == kSortThreads - 1) starts_[kTeams * kBuckets] = running;
    __syncthreads();
  }

 private:
  static constexpr uint32_t kPerSample = kBuckets / kSamples;
  template <size_t kCount>
  struct alignas(kCount < 4 ? 8 : 16) Counts {
    std::array<uint32_t, kCount> values;
  };

  Word64* splitters_;
  float* slopes_;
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
      alignas(16) uint32_t starts[kOnChipBuckets + 1];
    } on_chip;
    struct {
      Word64 sample[kMaxSamples];
      alignas(16) uint32_t starts[kLongBuckets + 1];
    } long_list;
  };
};

// Each team brings a list of up to kOnChipKeys / kTeams.
template <uint32_t kTeams, uint32_t kSamples>
__device__ __forceinline__ void sort_on_chip(Shared& shared, const Word64* keys, uint32_t count,
                                             uint32_t* out) {
  constexpr uint32_t kBuckets = kOnChipBuckets / kTeams;
  using Map = Distribution<kTeams, kSamples, kBuckets>;
  auto& [staged, buckets, starts] = shared.on_chip;
  std::array<Word64, kKeysPerThread> own{};
#pragma unroll
  for (uint32_t i = 0; i < kKeysPerThread; ++i) {
    if (i * Map::kThreads + Map::member() < count) own[i] = keys[i * Map::kThreads + Map::member()];
  }
  const Map map(keys, count, staged, shared.splitters, starts);
  std::array<uint32_t, kKeysPerThread> tickets{};  // The bucket, and the key's turn in it.
#pragma unroll
  for (uint32_t i = 0; i < kKeysPerThread; i += 2) {
    if (i * Map::kThreads + Map::member() >= count) break;
    const std::array found{map.bucket(own[i]), map.bucket(own[i + 1])};
    tickets[i] = found[0] << 16 | atomicAdd(&starts[found[0]], 1U);
    if ((i + 1) * Map::kThreads + Map::member() >= count) break;
    tickets[i + 1] = found[1] << 16 | atomicAdd(&starts[found[1]], 1U);
  }
  map.scan();
#pragma unroll
  for (uint32_t i = 0; i < kKeysPerThread; ++i) {
    if (i * Map::kThreads + Map::member() >= count) break;
    const uint32_t slot = starts[tickets[i] >> 16] + (tickets[i] & 0xffff);
    staged[slot] = own[i];
    buckets[slot] = static_cast<uint16_t>(tickets[i] >> 16);
  }
  __syncthreads();
  const uint32_t first = starts[Map::team() * kBuckets];
  for (uint32_t i = first + Map::member(); i < first + count; i += Map::kThreads) {
    const Range bucket{starts[buckets[i]], starts[buckets[i] + 1]};
    out[bucket.begin - first + count_below(staged, bucket, staged[i])] =
        static_cast<uint32_t>(staged[i]);
  }
}

// Calls `visit(key, bucket)` for the thread's share of the keys, with several searches in flight.
template <class Map, class Visit>
__device__ __forceinline__ void for_own_keys(const Map& map, const Word64* keys, uint32_t count,
                                             const Visit& visit) {
  constexpr uint32_t kInFlight = 4;
#pragma unroll 1
  for (uint32_t first = threadIdx.x; first < count; first += kInFlight * kSortThreads) {
    std::array<Word64, kInFlight> own{};
    std::array<uint32_t, kInFlight> buckets{};
#pragma unroll
    for (uint32_t i = 0; i < kInFlight; ++i)
      own[i] = keys[lesser(first + i * kSortThreads, count - 1)];
#pragma unroll
    for (uint32_t i = 0; i < kInFlight; ++i) buckets[i] = map.bucket(own[i]);
#pragma unroll
    for (uint32_t i = 0; i < kInFlight; ++i) {
      if (first + i * kSortThreads < count) visit(own[i], buckets[i]);
    }
  }
}

// The same with the keys staged in device memory.
__device__ __forceinline__ void sort_long_list(Shared& shared, const Word64* keys, Word64* staged,
                                               uint32_t count, uint32_t* out) {
  uint32_t* starts = shared.long_list.starts;
  const Distribution<1, kMaxSamples, kLongBuckets> map(keys, count, shared.long_list.sample,
                                                       shared.splitters, starts);
  for_own_keys(map, keys, count,
               [&](Word64 /*key*/, uint32_t bucket) { atomicAdd(&starts[bucket], 1U); });
  map.scan();
  for_own_keys(map, keys, count,
               [&](Word64 key, uint32_t bucket) { staged[atomicAdd(&starts[bucket], 1U)] = key; });
  __syncthreads();  // Each start has moved to its bucket's end.
  for_own_keys(map, staged, count, [&](Word64 key, uint32_t index) {
    const Range bucket{index > 0 ? starts[index - 1] : 0, starts[index]};
    out[bucket.begin + count_below(staged, bucket, key)] = static_cast<uint32_t>(key);
  });
}

// A block takes kListsEach turns from far apart: the long lists one by one, then the short at once.
__global__ void __launch_bounds__(kSortThreads, 2)
    sort_tiles(Context context, Tiles tiles, uint32_t turns, Word64* scratch) {
  constexpr uint32_t kShortKeys = kOnChipKeys / kListsEach;
  __shared__ Shared shared;
  const uint32_t turn = lane() % kListsEach * gridDim.x + blockIdx.x;
  const Range held = turn < turns ? tiles.in_turn(context, turn).list : Range{};
  const uint32_t held_count = held.end - held.begin;
  const auto list = [&](uint32_t i) {
    return std::pair{__shfl_sync(kAllLanes, held.begin, static_cast<int>(i)),
                     __shfl_sync(kAllLanes, held_count, static_cast<int>(i))};
  };
#pragma unroll 1
  for (uint32_t i = 0; i < kListsEach; ++i) {
    const auto [begin, count] = list(i);
    if (count <= kShortKeys) continue;
    if (count <= kOnChipKeys) {
      sort_on_chip<1, 64>(shared, scratch + begin, count, tiles.listings + begin);
    } else {
      sort_long_list(shared, scratch + begin, scratch + context.pair_capacity + begin, count,
                     tiles.listings + begin);
    }
    __syncthreads();
  }
  if (!__any_sync(kAllLanes, held_count > 0 && held_count <= kShortKeys)) return;
  const auto [begin, count] = list(threadIdx.x / (kSortThreads / kListsEach));
  sort_on_chip<kListsEach, 32>(shared, scratch + begin, count <= kShortKeys ? count : 0,
                               tiles.listings + begin);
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
  pipeline.launch(sort_tiles, {divide_up(pipeline.limits.tiles, kListsEach), kSortThreads},
                  pipeline.tiles(), pipeline.limits.tiles, pipeline.pair_scratch());
}

const Registration<StageCode> kTileSortTileCounting{"tile_sort", "tile_counting", count_and_sort};

}  // namespace
}  // namespace splat::cuda
