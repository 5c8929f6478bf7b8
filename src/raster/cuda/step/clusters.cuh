// Bounds on each run of 32 splats, for the variant culling = cluster.
#pragma once

#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {

// Upper bounds on mean.xyz, on -mean.xyz and on the log scale, as integers in the floats' order.
struct alignas(16) Cluster {
  std::array<uint32_t, 8> bounds;

  static __device__ uint32_t encode(float value) {
    const uint32_t bits = __float_as_uint(value);
    return (bits >> 31) != 0 ? ~bits : bits | 0x80000000U;
  }
  [[nodiscard]] __device__ float bound(int i) const {
    return __uint_as_float((bounds[i] >> 31) != 0 ? bounds[i] & 0x7fffffffU : ~bounds[i]);
  }
  static __device__ Cluster around(const Geometry<float>& splat) {
    const Vec3f m = splat.mean;
    return {{encode(m.x), encode(m.y), encode(m.z), encode(-m.x), encode(-m.y), encode(-m.z),
             encode(largest(splat.log_scale)), 0}};
  }
};

// Bounds only widen as splats move, until they are measured again.
__device__ __forceinline__ void widen_cluster(Cluster* clusters, uint32_t splat,
                                              const Geometry<float>& geometry) {
  const Cluster own = Cluster::around(geometry);
  const Cluster seen = clusters[splat / kWarp];
#pragma unroll
  for (int i = 0; i < 7; ++i) {
    if (own.bounds[i] > seen.bounds[i])
      atomicMax(&clusters[splat / kWarp].bounds[i], own.bounds[i]);
  }
}

// Null unless that variant is chosen.
Cluster* clusters_of(Pipeline& pipeline);
// Call before each run of steps.
void measure_clusters(Pipeline& pipeline);

}  // namespace splat::cuda
