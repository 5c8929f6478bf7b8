// A warp first tests the box around its 32 splats, and reads none of them if it is out of view.
#include "raster/cuda/step/clusters.cuh"
#include "raster/cuda/step/project.cuh"

namespace splat::cuda {
namespace {

// A splat of largest scale s at (X, Y, Z) reaches at most kSigmas · (s·f·k / Z + sqrt(blur))
// pixels, where k = sqrt(1 + slope²) at the frustum's margin. Times Z, being off one side of the
// image is then linear in the position, so the box's farthest corner decides. A NaN rejects
// nothing.
struct ClusterCuller {
  const Cluster* clusters;

  [[nodiscard]] __device__ bool rejects(const Frame& frame, uint32_t splat) const {
    constexpr float kSigmas = 3.34F;
    constexpr float kBlurPixels = 2;
    const Cluster cluster = clusters[splat / kWarp];
    const Pinhole<float>& camera = frame.camera;
    const Vec3f high{cluster.bound(0), cluster.bound(1), cluster.bound(2)};
    const Vec3f low{-cluster.bound(3), -cluster.bound(4), -cluster.bound(5)};
    const float radius = kSigmas * expf(cluster.bound(6));

    const auto outside = [&](Vec3f normal, float margin) {
      const Vec3f n = normal * camera.rotation;
      const Vec3f corner{n.x > 0 ? high.x : low.x, n.y > 0 ? high.y : low.y,
                         n.z > 0 ? high.z : low.z};
      return dot(n, corner) + dot(normal, camera.translation) + margin < 0;
    };
    const auto off_either_side = [&](Vec3f axis, float focal, float centre, int pixels) {
      const auto size = static_cast<float>(pixels);
      const float side =
          fmaxf(fabsf(centre), fabsf(size - centre)) + static_cast<float>(kFrustumMargin) * size;
      const float margin = radius * sqrtf(focal * focal + side * side);
      return outside(focal * axis + Vec3f{0, 0, centre + kBlurPixels}, margin) ||
             outside(-focal * axis + Vec3f{0, 0, size - centre + kBlurPixels}, margin);
    };
    return outside({0, 0, 1}, 0) ||
           off_either_side({1, 0, 0}, camera.fx, camera.cx, camera.width) ||
           off_either_side({0, 1, 0}, camera.fy, camera.cy, camera.height);
  }
};

__global__ void bound_clusters(Table parameters, uint32_t count, Cluster* clusters) {
  Cluster cluster{};
  if (thread() < count) cluster = Cluster::around(geometry_of(load_core(parameters.row(thread()))));
#pragma unroll
  for (uint32_t& bound : cluster.bounds) bound = warp_max(bound);
  if (lane() == 0 && thread() < count) clusters[thread() / kWarp] = cluster;
}

void project_clusters(Pipeline& pipeline) {
  launch_projection(pipeline, ClusterCuller{clusters_of(pipeline)});
}

const Registration<StageCode> kCullingCluster{"culling", "cluster", project_clusters};

}  // namespace

Cluster* clusters_of(Pipeline& pipeline) {
  if (!pipeline.options->is("culling", "cluster")) return nullptr;
  return pipeline.workspace.get<Cluster>("clusters", pipeline.store.capacity() / kWarp);
}

void measure_clusters(Pipeline& pipeline) {
  if (Cluster* clusters = clusters_of(pipeline)) {
    const Store& store = pipeline.store;
    pipeline.queue.launch(bound_clusters, cover(store.count()), store.tables().parameters,
                          store.count(), clusters);
  }
}

}  // namespace splat::cuda
