// See math/trust.h. A block takes a cell, and each of its warps a corner.
#include "math/trust.h"
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

constexpr int kCorners = 4;
static_assert(kCornerSamples == kWarp);

__global__ void weigh_cells(Context context, Canvas canvas) {
  __shared__ float trusts[kCorners];
  const Frame& frame = context.frame();
  const int width = frame.camera.width;
  const int height = frame.camera.height;
  const int side = trust_cell_side(width, height);
  const auto column = static_cast<int>(blockIdx.x);
  const auto row = static_cast<int>(blockIdx.y);
  if (!frame.contains(column * side, row * side)) return;

  const auto corner = static_cast<int>(warp());
  const int x = sample_column(column + corner % 2, static_cast<int>(lane()), side, width);
  const int y = sample_row(row + corner / 2, static_cast<int>(lane()), side, height);
  const Vec3f error = canvas.load(canvas.colour, frame.pixel(x, y)) -
                      composite(frame.photo[y * width + x], frame.objective.background);
  const Vec3f sum{warp_sum(error.x), warp_sum(error.y), warp_sum(error.z)};
  const float usual = static_cast<float>(context.control->outcome.sums[kLossTotals]) *
                      static_cast<float>(kLossUnit) * frame.mean_factor();
  if (lane() == 0) trusts[corner] = trust_of(sum, usual);
  __syncthreads();
  const float trust = fminf(fminf(trusts[0], trusts[1]), fminf(trusts[2], trusts[3]));
  if (trust == 1) return;
  for (auto i = static_cast<int>(threadIdx.x); i < side * side; i += kCorners * kCornerSamples) {
    const Vec2<int> at{column * side + i % side, row * side + i / side};
    if (!frame.contains(at.x, at.y)) continue;
    const uint32_t place = frame.pixel(at.x, at.y);
    canvas.store(canvas.gradient, place, trust * canvas.load(canvas.gradient, place));
  }
}

}  // namespace

void Pipeline::weigh_by_trust() {
  launch(weigh_cells, {dim3(kTrustCells, kTrustCells), kCorners * kCornerSamples}, canvas());
}

}  // namespace splat::cuda
