// Turning splats into pairs of a splat and a tile.
//
// A variant of `emit_pairs` is a walker. Its `walk(frame, projected, splat, visit)` is called by
// every thread of a block, with kNoSplat for none, and calls `visit(Pair)` with whole warps until
// every pair of the block's splats has been seen once. The sorts use it through the four kernels
// here.
#pragma once

#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {

inline constexpr uint32_t kEmitThreads = 256;
inline constexpr uint32_t kNoSplat = 0xffffffffU;
// From one tile's count to the next. Packed, the busy ones would queue for a few lines of the
// cache, for longer or shorter as the buffer happened to be placed.
inline constexpr uint32_t kCounterStride = 8;

struct Pair {
  uint32_t tile = kNoTile;  // In a lane that has no pair.
  uint32_t column, row;
  uint32_t splat;
  uint32_t depth;
  Ellipse ellipse;
  uint32_t owner;  // The thread that brought the splat.

  [[nodiscard]] __device__ uint32_t listing() const {
    uint32_t bits = splat << kPatchesPerTile;
#pragma unroll
    for (uint32_t patch = 0; patch < kPatchesPerTile; ++patch) {
      const uint32_t left = column * kTileSize + patch % 2 * kPatchSize;
      const uint32_t top = row * kTileSize + patch / 2 * kPatchSize;
      if (ellipse.touches(left, top, kPatchSize)) bits |= 1U << patch;
    }
    return bits;
  }
};

struct Candidate {
  TileBox box;
  Ellipse ellipse;
  uint32_t splat, depth;
};

// Pairs in the order of `splats`, or of the splats' indices if that is null.
struct OrderedPairs {
  const uint32_t* splats;
  uint32_t* offsets;  // For each place in that order: first its count, then the prefix sum.
  uint32_t* tiles;    // One of these two kinds of key is written.
  Word64* tiles_and_depths;
  uint32_t* values;
};

struct EmitterCode {
  void (*count_by_tile)(Pipeline&, uint32_t* counts);
  // Writes depth · 2³² + listing into each tile's list, in any order, and returns `counts` to zero.
  void (*scatter_to_tiles)(Pipeline&, uint32_t* counts, Word64* keys);
  void (*count_by_splat)(Pipeline&, const OrderedPairs&);
  void (*write_in_order)(Pipeline&, const OrderedPairs&);
};

// A block takes short runs of splats from far apart. Neighbours tend to be all large or all out of
// view, and this spreads them over blocks.
__device__ __forceinline__ uint32_t emit_place(uint32_t skipped = 0) {
  constexpr uint32_t kRun = 8;
  return (threadIdx.x / kRun * (gridDim.x - skipped) + blockIdx.x - skipped) * kRun +
         threadIdx.x % kRun;
}

// The pair of a splat and the tile at that place in its box, if they touch.
__device__ __forceinline__ Pair pair_in_box(const Frame& frame, const Candidate& candidate,
                                            uint32_t place) {
  const auto& [box, ellipse, splat, depth] = candidate;
  const uint32_t down = place / box.width;
  const uint32_t column = box.left + place - down * box.width;
  const uint32_t row = box.top + down;
  const bool kept = ellipse.touches(column * kTileSize, row * kTileSize, kTileSize);
  return {kept ? row * frame.tiles_across + column : kNoTile, column, row, splat, depth, ellipse};
}

// The grid's first blocks take the spans of large boxes, a warp each.
SPLAT_HOST_DEVICE uint32_t span_blocks(const LargeBoxes& large) {
  return lesser(large.capacity / (kEmitThreads / kWarp), 512U);
}

template <class Visit>
__device__ __forceinline__ void walk_spans(Context context, const Projected& projected,
                                           const Visit& visit) {
  const Frame& frame = context.frame();
  const LargeBoxes& large = projected.large;
  const uint32_t count = lesser(context.control->outcome.spans, large.capacity);
  for (uint32_t i = thread() / kWarp; i < count; i += span_blocks(large) * (kEmitThreads / kWarp)) {
    const auto [splat, first] = large.spans[i];
    const Candidate candidate{projected.boxes[splat], projected.ellipse(splat), splat,
                              projected.depths[splat] - LargeBoxes::kCut};
    const uint32_t end = lesser(first + LargeBoxes::kSpanTiles, candidate.box.area());
#pragma unroll 1
    for (uint32_t place = first + lane(); place - lane() < end; place += kWarp)
      visit(place < end ? pair_in_box(frame, candidate, place) : Pair{});
  }
}

template <class Walker, class Visit>
__device__ __forceinline__ void walk_pairs(Context context, const Projected& projected,
                                           const uint32_t* order, const Visit& visit) {
  const uint32_t leaders = span_blocks(projected.large);
  if (blockIdx.x < leaders) {
    walk_spans(context, projected, visit);
    return;
  }
  const uint32_t place = emit_place(leaders);
  uint32_t splat = kNoSplat;
  if (place < context.frame().splats) splat = order != nullptr ? order[place] : place;
  Walker::walk(context.frame(), projected, splat, visit);
}

// Neighbours share tiles, so one lane makes the atomic addition for all with the same tile.
template <class Walker>
__global__ void __launch_bounds__(kEmitThreads)
    count_by_tile(Context context, Projected projected, uint32_t* counts) {
  walk_pairs<Walker>(context, projected, nullptr, [&](const Pair& pair) {
    const uint32_t peers = __match_any_sync(kAllLanes, pair.tile);
    if (pair.tile != kNoTile && rank_in(peers) == 0)
      atomicAdd(&counts[kCounterStride * pair.tile], static_cast<uint32_t>(__popc(peers)));
  });
}

template <class Walker>
__global__ void __launch_bounds__(kEmitThreads)
    scatter_to_tiles(Context context, Projected projected, const uint32_t* offsets,
                     uint32_t* counts, Word64* keys) {
  if (context.overflowed()) {
    for (uint32_t i = thread(); i < context.frame().tiles; i += gridDim.x * blockDim.x)
      counts[kCounterStride * i] = 0;
    return;
  }
  walk_pairs<Walker>(context, projected, nullptr, [&](const Pair& pair) {
    const uint32_t peers = __match_any_sync(kAllLanes, pair.tile);
    const uint32_t begin = pair.tile != kNoTile ? offsets[pair.tile] : 0;
    uint32_t end = 0;
    if (pair.tile != kNoTile && rank_in(peers) == 0)
      end = atomicSub(&counts[kCounterStride * pair.tile], static_cast<uint32_t>(__popc(peers)));
    const uint32_t listing = pair.listing();  // While the atomic is on its way.
    end = __shfl_sync(kAllLanes, end, __ffs(static_cast<int>(peers)) - 1);
    if (pair.tile != kNoTile)
      keys[begin + end - 1 - rank_in(peers)] = static_cast<Word64>(pair.depth) << 32 | listing;
  });
}

template <class Walker, bool kWrite>
__global__ void __launch_bounds__(kEmitThreads)
    emit_in_order(Context context, Projected projected, OrderedPairs out) {
  if (kWrite && context.overflowed()) return;
  __shared__ uint32_t cursors[kEmitThreads];
  const bool present = emit_place() < context.frame().splats;
  cursors[threadIdx.x] = kWrite && present ? out.offsets[emit_place()] : 0;
  __syncthreads();
  walk_pairs<Walker>(context, projected, out.splats, [&](const Pair& pair) {
    if (pair.tile == kNoTile) return;
    const uint32_t slot = atomicAdd(&cursors[pair.owner], 1U);
    if (!kWrite) return;
    out.values[slot] = pair.listing();
    if (out.tiles != nullptr) {
      out.tiles[slot] = pair.tile;
    } else {
      out.tiles_and_depths[slot] = static_cast<Word64>(pair.tile) << 32 | pair.depth;
    }
  });
  __syncthreads();
  if (!kWrite && present) out.offsets[emit_place()] = cursors[threadIdx.x];
}

template <class Walker>
struct Emitter {
  static constexpr EmitterCode code() noexcept {
    return {count, scatter, in_order<false>, in_order<true>};
  }

 private:
  static Grid grid(Pipeline& pipeline) {
    return cover(
        pipeline.store.capacity() + size_t{kEmitThreads} * span_blocks(pipeline.projected().large),
        kEmitThreads);
  }
  static void count(Pipeline& pipeline, uint32_t* counts) {
    pipeline.launch(count_by_tile<Walker>, grid(pipeline), pipeline.projected(), counts);
  }
  static void scatter(Pipeline& pipeline, uint32_t* counts, Word64* keys) {
    pipeline.launch(scatter_to_tiles<Walker>, grid(pipeline), pipeline.projected(),
                    pipeline.tile_offsets(), counts, keys);
  }
  template <bool kWrite>
  static void in_order(Pipeline& pipeline, const OrderedPairs& out) {
    pipeline.launch(emit_in_order<Walker, kWrite>, grid(pipeline), pipeline.projected(), out);
  }
};

// A walker in which each thread goes through its own splat's box, keeping the tiles for which
// `Test::keeps(ellipse, column, row)`.
template <class Test>
struct ThreadWalker {
  template <class Visit>
  static __device__ void walk(const Frame& frame, const Projected& projected, uint32_t splat,
                              const Visit& visit) {
    const TileBox box = splat != kNoSplat ? projected.boxes[splat] : TileBox{};
    const Ellipse ellipse = box.width > 0 ? projected.ellipse(splat) : Ellipse{};
    const uint32_t depth = box.width > 0 ? projected.depths[splat] : 0;
    uint32_t x = 0;
    uint32_t y = 0;
    while (__any_sync(kAllLanes, y < box.height)) {
      const uint32_t column = box.left + x;
      const uint32_t row = box.top + y;
      const bool kept = y < box.height && Test::keeps(ellipse, column, row);
      visit(Pair{kept ? row * frame.tiles_across + column : kNoTile, column, row, splat, depth,
                 ellipse, threadIdx.x});
      if (++x >= box.width) {
        x = 0;
        ++y;
      }
    }
  }
};

}  // namespace splat::cuda
