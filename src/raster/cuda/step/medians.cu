// Median depth: a block per tile, and a thread per pixel.
#include "raster/cuda/step/patch.cuh"

namespace splat::cuda {
namespace {

__global__ void __launch_bounds__(kTilePixels)
    find_medians(Frame frame, Table parameters, Projected projected, Tiles tiles, Medians out) {
  __shared__ Ellipse ellipses[kTilePixels];
  __shared__ Vec3f planes[kTilePixels];
  const uint32_t tile = blockIdx.x;
  const auto x = static_cast<int>(tile % frame.tiles_across * kTileSize + threadIdx.x % kTileSize);
  const auto y = static_cast<int>(tile / frame.tiles_across * kTileSize + threadIdx.x / kTileSize);
  const Vec3f place{static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F, 1};
  const uint32_t end = tiles.offsets[tile + 1];
  MedianRay<float> ray{frame.contains(x, y) ? 1.0F : 0.0F, 0, 0};
  uint32_t median = 0;  // Its place in the lists.
  for (uint32_t first = tiles.offsets[tile];
       first < end && __syncthreads_or(ray.light > kLastLight) != 0; first += kTilePixels) {
    const uint32_t count = lesser(end - first, kTilePixels);
    if (threadIdx.x < count) {
      const uint32_t splat = splat_of(tiles.listings[first + threadIdx.x]);
      ellipses[threadIdx.x] = projected.ellipse(splat);
      planes[threadIdx.x] =
          nearness_plane(geometry_of(load_core(parameters.row(splat))), frame.camera, out.lead);
    }
    __syncthreads();
    for (uint32_t i = 0; i < count && ray.light > kLastLight; ++i) {
      const Ellipse e = ellipses[i];
      const float exponent = e.log2_alpha(place.x - e.centre.x, place.y - e.centre.y);
      if (exponent < kLog2MinAlpha) continue;
      const float nearness = dot(planes[i], place);
      if (ray.light > kMedianLight) {
        ray.median = nearness;
        median = first + i;
      }
      ray.add(power_of_two<true>(exponent), nearness);
    }
  }
  if (!frame.contains(x, y)) return;
  const size_t pixel = static_cast<size_t>(y) * frame.camera.width + x;
  out.splats[pixel] = ray.light > kMedianLight ? kNoSplat : splat_of(tiles.listings[median]);
  out.depths[pixel] = depth_of(ray, frame.camera.fx);
}

}  // namespace

void read_medians(Pipeline& pipeline, const Frame& frame, const Medians& out) {
  float* spare = pipeline.spare_planes();
  const Medians planes{spare, reinterpret_cast<uint32_t*>(spare + pipeline.plane()), out.lead};
  pipeline.queue.launch(find_medians, {frame.tiles, kTilePixels}, frame,
                        pipeline.store.tables().parameters, pipeline.projected(), pipeline.tiles(),
                        planes);
  pipeline.queue.download(out.depths, planes.depths, frame.pixels());
  if (out.splats != nullptr) pipeline.queue.download(out.splats, planes.splats, frame.pixels());
}

}  // namespace splat::cuda
