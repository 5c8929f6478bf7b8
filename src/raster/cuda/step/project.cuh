// Projection and colour, a thread per splat.
#pragma once

#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {

inline constexpr uint32_t kProjectThreads = 128;

template <class State>
__device__ __forceinline__ Vec3f colour_of(Row row, const Core& core, const Frame& frame) {
  const int degree = frame.step.sh_degree;
  std::array<typename State::Parameters::BandGroup, kMaxBandGroups> stored{};
#pragma unroll
  for (int group = 0; group < kMaxBandGroups; ++group) {
    if (group < band_groups(degree)) stored[group] = State::Parameters::band(row, group);
  }
  const ShBasis<float> basis = sh_basis(geometry_of(core).mean - frame.eye, degree);
  const Vec3f constant = basis[0] * constant_band_of(core);
  std::array<float, 3> sum{constant.x, constant.y, constant.z};
#pragma unroll
  for (int group = 0; group < kMaxBandGroups; ++group) {
    const Group values = stored[group].values();
#pragma unroll
    for (int k = 0; k < kGroupSize; ++k) {
      const int index = group * kGroupSize + k;
      if (index < band_values(kMaxShDegree)) sum[index % 3] += basis[1 + index / 3] * values[k];
    }
  }
  const auto channel = [&](int i) {
    return fmaxf(sum[i] + static_cast<float>(kColourOffset), 0.0F);
  };
  return {channel(0), channel(1), channel(2)};
}

__device__ __forceinline__ TileBox box_of(const Footprint<float>& footprint,
                                          const Pinhole<float>& camera) {
  const auto tile = [](float position, int size) {
    return static_cast<uint16_t>(
        static_cast<int>(fminf(fmaxf(position, 0.0F), static_cast<float>(size - 1))) / kTileSize);
  };
  const uint16_t left = tile(footprint.centre.x - footprint.reach.x, camera.width);
  const uint16_t top = tile(footprint.centre.y - footprint.reach.y, camera.height);
  return {
      left, top,
      static_cast<uint16_t>(tile(footprint.centre.x + footprint.reach.x, camera.width) + 1 - left),
      static_cast<uint16_t>(tile(footprint.centre.y + footprint.reach.y, camera.height) + 1 - top)};
}

template <class State>
__device__ __forceinline__ TileBox project_splat(const Frame& frame, Totals& totals, Row row,
                                                 const Projected& out, uint32_t splat) {
  const Footprint<float> footprint =
      project(geometry_of(load_core(row)), frame.camera, frame.antialiased);
  if (!footprint.visible) return {};
  const Conic<float> conic = footprint.conic;
  const Ellipse ellipse{{footprint.centre.x, footprint.centre.y},
                        0.5F * kLog2e * conic.xx,
                        kLog2e * conic.xy,
                        0.5F * kLog2e * conic.yy,
                        log2f(footprint.opacity)};
  const Vec3f colour = colour_of<State>(row, load_core(row), frame);
  out.store(splat, {ellipse, colour});
  const TileBox box = box_of(footprint, frame.camera);
  out.depths[splat] =
      __float_as_uint(footprint.depth) | out.large.offer(splat, box.area(), totals.spans);
  return box;
}

// `culler.rejects(frame, splat)` may rule a splat out before it is read.
template <class State, class Culler>
__global__ void __launch_bounds__(kProjectThreads)
    project_splats(Context context, Table parameters, Projected out, Culler culler,
                   bool count_visible) {
  const Frame& frame = context.frame();
  const uint32_t splat = thread();
  TileBox box{};
  if (splat < frame.splats) {
    if (!culler.rejects(frame, splat))
      box =
          project_splat<State>(frame, context.control->outcome, parameters.row(splat), out, splat);
    out.boxes[splat] = box;
  }
  if (!count_visible) return;
  const auto visible = static_cast<uint32_t>(__syncthreads_count(box.width));
  if (threadIdx.x == 0 && visible > 0) atomicAdd(&context.control->outcome.visible, visible);
}

template <class Culler>
void launch_projection(Pipeline& pipeline, Culler culler) {
  pipeline.store.with_state([&]<class State>(State) {
    pipeline.launch(
        project_splats<State, Culler>, cover(pipeline.store.capacity(), kProjectThreads),
        pipeline.store.tables().parameters, pipeline.projected(), culler, pipeline.queue.timed());
  });
}

}  // namespace splat::cuda
