// A queue of tiles with the longest lists first and the empty ones last. The GPU hands out blocks
// in order, so no long tile starts late and keeps the others waiting.
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

constexpr uint32_t kQueueThreads = 1024;
constexpr uint32_t kClasses = 256;

// Eight classes to each doubling of the length, read from its bits as a float.
__device__ __forceinline__ uint32_t class_of(const uint32_t* offsets, uint32_t tile) {
  const auto length = static_cast<float>(offsets[tile + 1] - offsets[tile]);
  return kClasses - 1 - ((__float_as_uint(length + 1) - __float_as_uint(1.0F)) >> 20);
}

// One block makes a counting sort by class.
__global__ void order_tiles(Context context, const uint32_t* offsets, Turn* order) {
  __shared__ uint32_t cursors[kQueueThreads];
  const uint32_t tiles = context.frame().tiles;
  cursors[threadIdx.x] = 0;
  __syncthreads();
  for (uint32_t tile = threadIdx.x; tile < tiles; tile += kQueueThreads)
    atomicAdd(&cursors[class_of(offsets, tile)], 1U);
  __syncthreads();
  cursors[threadIdx.x] = block_prefix(cursors[threadIdx.x]).before;
  __syncthreads();
  for (uint32_t tile = threadIdx.x; tile < tiles; tile += kQueueThreads)
    order[atomicAdd(&cursors[class_of(offsets, tile)], 1U)] = {tile,
                                                               {offsets[tile], offsets[tile + 1]}};
}

void queue_tiles(Pipeline& pipeline) {
  auto* order = pipeline.workspace.get<Turn>("tile_order", pipeline.limits.tiles);
  pipeline.launch(order_tiles, {1, kQueueThreads}, pipeline.tile_offsets(), order);
  pipeline.tile_order = order;
}

const Registration<StageCode> kTileOrderLongestFirst{"tile_order", "longest_first", queue_tiles};

}  // namespace
}  // namespace splat::cuda
