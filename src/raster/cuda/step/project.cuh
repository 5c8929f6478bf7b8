// Projection and colour, a thread per splat.
#pragma once

#include "raster/cuda/step/arrears.cuh"

namespace splat::cuda {

inline constexpr uint32_t kProjectThreads = 128;

struct ProjectionInput {
  Tables tables;
  Arrears arrears;  // Set only if bands are deferred.
};

// Adds the colour of one group of a splat's higher bands.
__device__ __forceinline__ void add_band(std::array<float, 3>& sum, const ShBasis<float>& basis,
                                         int group, const Group& values) {
#pragma unroll
  for (int k = 0; k < kGroupSize; ++k) {
    const int index = group * kGroupSize + k;
    if (index < band_values(kMaxShDegree)) sum[index % 3] += basis[1 + index / 3] * values[k];
  }
}

// Adds the colour that the bands would have gained in the steps that they missed.
template <class State>
__device__ __forceinline__ void add_arrears(std::array<float, 3>& sum, const ShBasis<float>& basis,
                                            const Control& control, const ProjectionInput& in,
                                            uint32_t splat) {
  using Moments = typename State::Moments;
  const CatchUp catch_up(in.arrears, control.frame.adam, splat, control.steps_done);
  if (!catch_up.is_due()) return;
  const Row first_row = in.tables.first_moments.row(splat);
  const Row second_row = in.tables.second_moments.row(splat);
  for_each_band_group<3>(
      control.frame.step.sh_degree,
      [&](int group) {
        return std::pair{Moments::band(first_row, group), Moments::band(second_row, group)};
      },
      [&](int group, const auto& fetched) {
        const Group first = fetched.first.values();
        Group drifts = fetched.second.values();
#pragma unroll
        for (int k = 0; k < kGroupSize; ++k) drifts[k] = catch_up.drift(first[k], drifts[k]);
        add_band(sum, basis, group, drifts);
      });
}

template <class State, bool kDeferred>
__device__ __forceinline__ Vec3f colour_of(const Control& control, const ProjectionInput& in,
                                           uint32_t splat) {
  const Frame& frame = control.frame;
  const Row row = in.tables.parameters.row(splat);
  const Core core = load_core(row);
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
  for (int group = 0; group < kMaxBandGroups; ++group)
    add_band(sum, basis, group, stored[group].values());
  if constexpr (kDeferred) add_arrears<State>(sum, basis, control, in, splat);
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

template <class State, bool kDeferred>
__device__ __forceinline__ TileBox project_splat(Control& control, const ProjectionInput& in,
                                                 const Projected& out, uint32_t splat) {
  const Frame& frame = control.frame;
  const Row row = in.tables.parameters.row(splat);
  const Footprint<float> footprint =
      project(geometry_of(load_core(row)), frame.camera, frame.antialiased);
  if (!footprint.visible) return {};
  const Conic<float> conic = footprint.conic;
  const Ellipse ellipse{{footprint.centre.x, footprint.centre.y},
                        0.5F * kLog2e * conic.xx,
                        kLog2e * conic.xy,
                        0.5F * kLog2e * conic.yy,
                        log2f(footprint.opacity)};
  const Vec3f colour = colour_of<State, kDeferred>(control, in, splat);
  out.store(splat, {ellipse, colour});
  const TileBox box = box_of(footprint, frame.camera);
  out.depths[splat] =
      __float_as_uint(footprint.depth) | out.large.offer(splat, box.area(), control.outcome.spans);
  return box;
}

// `culler.rejects(frame, splat)` may rule a splat out before it is read.
template <class State, bool kDeferred, class Culler>
__global__ void __launch_bounds__(kProjectThreads)
    project_splats(Context context, ProjectionInput in, Projected out, Culler culler,
                   bool count_visible) {
  const Frame& frame = context.frame();
  const uint32_t splat = thread();
  TileBox box{};
  if (splat < frame.splats) {
    if (!culler.rejects(frame, splat))
      box = project_splat<State, kDeferred>(*context.control, in, out, splat);
    out.boxes[splat] = box;
  }
  if (!count_visible) return;
  const auto visible = static_cast<uint32_t>(__syncthreads_count(box.width));
  if (threadIdx.x == 0 && visible > 0) atomicAdd(&context.control->outcome.visible, visible);
}

template <class Culler>
void launch_projection(Pipeline& pipeline, Culler culler) {
  const bool defers = pipeline.defers_bands();
  const ProjectionInput in{pipeline.store.tables(), arrears_of(pipeline)};
  pipeline.store.with_state([&]<class State>(State) {
    pipeline.launch(
        defers ? project_splats<State, true, Culler> : project_splats<State, false, Culler>,
        cover(pipeline.store.capacity(), kProjectThreads), in, pipeline.projected(), culler,
        pipeline.queue.timed());
  });
}

}  // namespace splat::cuda
