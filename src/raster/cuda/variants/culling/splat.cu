// Every splat is projected, and judged by its own footprint.
#include "raster/cuda/step/project.cuh"

namespace splat::cuda {
namespace {

struct NoCuller {
  static __device__ bool rejects(const Frame& /*frame*/, uint32_t /*splat*/) { return false; }
};

void project_all(Pipeline& pipeline) { launch_projection(pipeline, NoCuller{}); }

const Registration<StageCode> kCullingSplat{"culling", "splat", project_all};

}  // namespace
}  // namespace splat::cuda
