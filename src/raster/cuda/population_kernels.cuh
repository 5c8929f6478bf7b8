// The kernels of the density primitives. Most have a thread for each of `count` splats.
#pragma once

#include "math/density.h"
#include "raster/cuda/store/store.cuh"

namespace splat::cuda {
namespace {

constexpr uint32_t kUnranked = 0xffffffffU;

struct Values {
  const float* array;
  float constant;

  __device__ float operator[](uint32_t i) const { return array != nullptr ? array[i] : constant; }
};

struct Fates {
  Values drop, clone, split, bisect, share;

  [[nodiscard]] __device__ Family family(uint32_t i) const {
    return family_of({drop[i], clone[i], split[i], bisect[i], share[i]});
  }
};

__global__ void measure_splats(uint32_t count, Quantity quantity, Table parameters,
                               const StatisticsRow* statistics, float* out) {
  if (thread() >= count) return;
  out[thread()] =
      quantity_of(quantity, geometry_of(load_core(parameters.row(thread()))), statistics[thread()]);
}

__global__ void measure_distances(uint32_t count, Table parameters, Vec3f from, float* out) {
  if (thread() >= count) return;
  out[thread()] = length(geometry_of(load_core(parameters.row(thread()))).mean - from);
}

__global__ void combine_values(uint32_t count, Operation operation, Values a, Values b,
                               float* out) {
  if (thread() < count) out[thread()] = operate(operation, a[thread()], b[thread()]);
}

__global__ void draw_uniform(uint32_t count, Random random, float* out) {
  if (thread() < count) out[thread()] = random.at(thread()).uniform();
}

// A fixed grid: each block sums its share.
__global__ void sum_values(uint32_t count, Values values, double* shares) {
  const Range range = block_share(count);
  double sum = 0;
  for (uint32_t i = range.begin + threadIdx.x; i < range.end; i += blockDim.x) sum += values[i];
  const double total = block_prefix(sum).total;
  if (threadIdx.x == 0) shares[blockIdx.x] = total;
}

__global__ void count_up(uint32_t count, uint32_t* out) {
  if (thread() < count) out[thread()] = thread();
}

__global__ void key_by_score(uint32_t count, Values scores, uint32_t* keys) {
  if (thread() >= count) return;
  keys[thread()] = scores[thread()] > 0 ? ~__float_as_uint(scores[thread()]) : kUnranked;
}

__global__ void mark_best(uint32_t count, const uint32_t* keys, const uint32_t* order, size_t k,
                          float* out) {
  if (thread() < count) out[order[thread()]] = thread() < k && keys[thread()] != kUnranked ? 1 : 0;
}

__global__ void issue_tickets(uint32_t count, Values weights, Word64* tickets) {
  if (thread() < count) tickets[thread()] = sampling_tickets(weights[thread()]);
}

// A thread per draw. Small whole numbers add exactly, in any order.
__global__ void draw_tickets(size_t draws, Random random, const Word64* starts, uint32_t count,
                             float* out) {
  if (thread() >= draws || starts[count] == 0) return;
  const Word64 ticket = drawn_ticket(random, thread(), starts[count]);
  uint32_t low = 0;
  for (uint32_t high = count; high - low > 1;) {
    const uint32_t middle = (low + high) / 2;
    (starts[middle] <= ticket ? low : high) = middle;
  }
  atomicAdd(&out[low], 1.0F);
}

__global__ void size_families(uint32_t count, Fates fates, uint32_t* sizes) {
  if (thread() < count) sizes[thread()] = lesser(fates.family(thread()).size, kCountCeiling);
}

__global__ void name_parents(uint32_t count, Fates fates, const uint32_t* starts,
                             uint32_t* parents) {
  if (thread() >= count) return;
  const Family family = fates.family(thread());
  for (uint32_t child = 0; child < family.size; ++child) {
    parents[starts[thread()] + child] =
        thread() | (inherits_moments(family, child) ? 0 : kFreshMoments);
  }
}

__device__ __forceinline__ void set_geometry(Row row, const Core& core,
                                             const Geometry<float>& geometry) {
  const Core changed = core_of(geometry, constant_band_of(core));
  FullLayout::set_core(row, 0, changed[0]);
  FullLayout::set_core(row, 1, changed[1]);
}

// Over the new splats, each so far a copy of its parent.
__global__ void shape_children(uint32_t count, Fates fates, Random random, const uint32_t* starts,
                               const uint32_t* parents, Table parameters) {
  if (thread() >= count || (parents[thread()] & kFreshMoments) == 0) return;
  const uint32_t parent = parents[thread()] & ~kFreshMoments;
  const Row row = parameters.row(thread());
  const Core core = load_core(row);
  set_geometry(row, core,
               child_of(geometry_of(core), fates.family(parent), thread() - starts[parent],
                        random.at(parent)));
}

template <class Moments>
__global__ void fade_splats(uint32_t count, Tables tables, float factor, float ceiling,
                            Values spared) {
  if (thread() >= count || spared[thread()] > 0) return;
  const Row row = tables.parameters.row(thread());
  Group values = FullLayout::core(row, 0).values();
  values[kOpacityValue] = faded_logit(values[kOpacityValue], factor, ceiling);
  FullLayout::set_core(row, 0, values);
  for (const Table& table : {tables.first_moments, tables.second_moments}) {
    Group moments = Moments::core(table.row(thread()), 0).values();
    moments[kOpacityValue] = 0;
    Moments::set_core(table.row(thread()), 0, moments);
  }
}

__global__ void key_by_position(uint32_t count, Table parameters, Vec3f centre, float radius,
                                uint32_t* keys) {
  if (thread() >= count) return;
  keys[thread()] =
      morton_code(geometry_of(load_core(parameters.row(thread()))).mean, centre, radius);
}

}  // namespace
}  // namespace splat::cuda
