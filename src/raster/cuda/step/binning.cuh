// What the variants of `tile_sort` share.
#pragma once

#include <bit>

#include "gpu/cuda/radix_sort.cuh"
#include "raster/cuda/step/emit.cuh"

namespace splat::cuda {

using ScanCode = void (*)(Pipeline&, const Scan<uint32_t>&);

// Scans counts of pairs, which gives the step's total, and has room made for that many.
inline void lay_out_pairs(Pipeline& pipeline, const uint32_t* counts, uint32_t* offsets,
                          Count count, uint32_t stride = 1) {
  pipeline.options->code<ScanCode>("scan")(
      pipeline, {counts, offsets, count, &pipeline.control->outcome.pairs, stride});
  pipeline.run("binning");
}

inline Count splat_count(Pipeline& pipeline) {
  return {&pipeline.control->frame.splats, pipeline.store.capacity()};
}

inline int tile_bits(const Pipeline& pipeline) {
  return static_cast<int>(std::bit_width(pipeline.limits.tiles - 1));
}

// A thread per tile, and one more, finds where the tile starts among keys sorted by their top 32
// bits.
template <class Key>
__global__ void find_tile_offsets(Context context, const Key* keys, uint32_t* offsets) {
  if (thread() > context.frame().tiles) return;
  uint32_t low = 0;
  uint32_t high = context.overflowed() ? 0 : context.control->outcome.pairs;
  while (low < high) {
    const uint32_t middle = (low + high) / 2;
    if (keys[middle] >> (8 * sizeof(Key) - 32) < thread()) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  offsets[thread()] = low;
}

// Emits pairs in the order of `splats` and radix-sorts them by `bits` of their keys.
template <class Key>
void emit_and_sort(Pipeline& pipeline, const uint32_t* splats, int bits) {
  const auto& emitter = pipeline.options->code<EmitterCode>("emit_pairs");
  OrderedPairs out{
      splats, pipeline.workspace.get<uint32_t>("splat_offsets", pipeline.store.capacity() + 1)};
  emitter.count_by_splat(pipeline, out);
  lay_out_pairs(pipeline, out.offsets, out.offsets, splat_count(pipeline));

  const uint32_t capacity = pipeline.limits.pairs;
  auto* keys = reinterpret_cast<Key*>(pipeline.pair_scratch());
  const Pairs<Key> result{keys, pipeline.tiles().listings};
  const Pairs<Key> spare{keys + capacity,
                         pipeline.workspace.get<uint32_t>("spare_splats", capacity)};
  const Pairs<Key> input = radix_input(result, spare, bits);
  out.values = input.values;
  if constexpr (sizeof(Key) == sizeof(uint32_t)) {
    out.tiles = input.keys;
  } else {
    out.tiles_and_depths = input.keys;
  }
  emitter.write_in_order(pipeline, out);

  pipeline.queue.enter(Stage::sort);
  radix_sort(pipeline.queue, pipeline.workspace, result, spare,
             {&pipeline.control->outcome.pairs, capacity}, bits);
  pipeline.launch(find_tile_offsets<Key>, cover(pipeline.limits.tiles + 1), result.keys,
                  pipeline.tile_offsets());
  pipeline.run("tile_order");
}

}  // namespace splat::cuda
