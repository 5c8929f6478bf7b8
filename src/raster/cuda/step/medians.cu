// Median depth: a block per tile, and a thread per pixel.
#include "math/densest.h"
#include "raster/cuda/step/patch.cuh"

namespace splat::cuda {
namespace {

struct MedianPlanes {
  float* depths;
  uint32_t* splats;
  float kk;
};

__global__ void __launch_bounds__(kTilePixels)
    find_medians(Frame frame, Table parameters, Projected projected, Tiles tiles,
                 MedianPlanes out) {
  __shared__ Ellipse batch[kTilePixels];
  const uint32_t tile = blockIdx.x;
  const auto x = static_cast<int>(tile % frame.tiles_across * kTileSize + threadIdx.x % kTileSize);
  const auto y = static_cast<int>(tile / frame.tiles_across * kTileSize + threadIdx.x / kTileSize);
  const uint32_t end = tiles.offsets[tile + 1];
  float light = frame.contains(x, y) ? 1 : 0;
  uint32_t median = kNoSplat;
  for (uint32_t first = tiles.offsets[tile];
       first < end && __syncthreads_or(light > kMedianTransmittance) != 0; first += kTilePixels) {
    const uint32_t count = lesser(end - first, kTilePixels);
    if (threadIdx.x < count)
      batch[threadIdx.x] = projected.ellipse(splat_of(tiles.listings[first + threadIdx.x]));
    __syncthreads();
    for (uint32_t i = 0; i < count && light > kMedianTransmittance; ++i) {
      const Ellipse e = batch[i];
      const float exponent = e.log2_alpha(static_cast<float>(x) + 0.5F - e.centre.x,
                                          static_cast<float>(y) + 0.5F - e.centre.y);
      if (exponent >= kLog2MinAlpha) light *= 1 - power_of_two<true>(exponent);
      if (light <= kMedianTransmittance) median = splat_of(tiles.listings[first + i]);
    }
  }
  if (!frame.contains(x, y)) return;
  const size_t pixel = static_cast<size_t>(y) * frame.camera.width + x;
  out.splats[pixel] = median;
  out.depths[pixel] =
      median == kNoSplat
          ? INFINITY
          : DensestPoints(geometry_of(load_core(parameters.row(median))), frame.camera)
                .depth_at(frame.camera, x, y, out.kk);
}

}  // namespace

void read_medians(Pipeline& pipeline, const Frame& frame, float* depths, uint32_t* splats) {
  float* spare = pipeline.spare_planes();
  const MedianPlanes planes{
      spare, reinterpret_cast<uint32_t*>(spare + pipeline.plane()),
      std::getenv("KK") ? static_cast<float>(std::atof(std::getenv("KK"))) : 0};
  pipeline.queue.launch(find_medians, {frame.tiles, kTilePixels}, frame,
                        pipeline.store.tables().parameters, pipeline.projected(), pipeline.tiles(),
                        planes);
  pipeline.queue.download(depths, planes.depths, frame.pixels());
  if (splats != nullptr) pipeline.queue.download(splats, planes.splats, frame.pixels());
}

}  // namespace splat::cuda
