// A block per brick, and a thread per voxel, which hears every view before it writes anything.
#include "base/ranges.h"
#include "gpu/cuda/queue.cuh"
#include "mesh/fusion.h"

namespace splat::mesh {
namespace {

__global__ void __launch_bounds__(kBrickVoxels)
    fuse_bricks(const Witness<float>* witnesses, uint32_t count, const BrickKey* keys, float voxel,
                Brick* bricks) {
  __shared__ bool may_see[kBrickVoxels];
  const Place brick = place_of(keys[blockIdx.x]);
  const Vec3f point = voxel * voxel_in(brick, static_cast<int>(threadIdx.x)).as<float>();
  Votes<float> votes;
  for (uint32_t first = 0; first < count; first += kBrickVoxels) {
    const auto size = lesser<uint32_t>(count - first, kBrickVoxels);
    __syncthreads();
    if (threadIdx.x < size)
      may_see[threadIdx.x] = witnesses[first + threadIdx.x].may_see_brick(brick, voxel);
    __syncthreads();
    for (uint32_t i = 0; i < size; ++i) {
      const Witness<float>& witness = witnesses[first + i];
      if (!may_see[i]) continue;
      const Vec3f seen = witness.camera.from_world(point);
      const Footing<float> footing = witness.footing_of(seen);
      votes.add(witness, seen, footing, witness.quad_at(footing.first), voxel);
    }
  }
  bricks[blockIdx.x].distances[threadIdx.x] = votes.outcome();
}

}  // namespace

Field fuse_on_card(std::span<const DepthView> views, std::vector<BrickKey> keys, float voxel) {
  constexpr size_t kBricksALaunch = 16384;
  cuda::Card card(0, "give a larger --voxel");
  cuda::Queue& queue = card.queue;
  size_t pixels = 0;
  for (const DepthView& view : views) pixels += view.depths.pixels.size();
  auto* depths = card.workspace.get<float>("depths", pixels);
  std::vector<Witness<float>> witnesses = mapped(views, &DepthView::witness<float>);
  for (size_t i = 0; i < views.size(); ++i) {
    const std::vector<float>& own = views[i].depths.pixels;
    queue.upload(depths, own.data(), own.size());
    witnesses[i].depths = std::exchange(depths, depths + own.size());
  }
  auto* on_card = card.workspace.get<Witness<float>>("witnesses", views.size());
  queue.upload(on_card, witnesses.data(), views.size());

  Field field{voxel, std::move(keys), {}};
  field.bricks.resize(field.keys.size());
  auto* some = card.workspace.get<BrickKey>("keys", kBricksALaunch);
  auto* bricks = card.workspace.get<Brick>("bricks", kBricksALaunch);
  for (size_t first = 0; first < field.keys.size(); first += kBricksALaunch) {
    const size_t count = lesser(field.keys.size() - first, kBricksALaunch);
    queue.upload(some, &field.keys[first], count);
    queue.launch(fuse_bricks, {static_cast<uint32_t>(count), kBrickVoxels}, on_card,
                 static_cast<uint32_t>(views.size()), some, voxel, bricks);
    queue.download(&field.bricks[first], bricks, count);
  }
  return field;
}

}  // namespace splat::mesh
