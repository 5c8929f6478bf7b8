// Splats are sorted by depth, so that their pairs only need a stable sort on the tile bits.
#include "raster/cuda/step/binning.cuh"

namespace splat::cuda {
namespace {

constexpr int kDepthBits = 32;

__global__ void key_by_depth(Context context, Projected projected, Pairs<uint32_t> out) {
  const uint32_t splat = thread();
  if (splat >= context.frame().splats) return;
  out.keys[splat] = projected.boxes[splat].width > 0 ? projected.depths[splat] : 0xffffffffU;
  out.values[splat] = splat;
}

void sort_twice(Pipeline& pipeline) {
  const size_t splats = pipeline.store.capacity();
  auto* words = pipeline.workspace.get<uint32_t>("depth_order", 4 * splats);
  const Pairs<uint32_t> result{words, words + splats};
  const Pairs<uint32_t> spare{words + 2 * splats, words + 3 * splats};
  pipeline.queue.enter(Stage::sort);
  pipeline.launch(key_by_depth, cover(splats), pipeline.projected(),
                  radix_input(result, spare, kDepthBits));
  radix_sort(pipeline.queue, pipeline.workspace, result, spare, splat_count(pipeline), kDepthBits);
  pipeline.queue.enter(Stage::bin);
  emit_and_sort<uint32_t>(pipeline, result.values, tile_bits(pipeline));
}

const Registration<StageCode> kTileSortDepthThenTile{"tile_sort", "depth_then_tile", sort_twice};

}  // namespace
}  // namespace splat::cuda
