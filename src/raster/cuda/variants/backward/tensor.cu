// The sums over a patch are matrix products, made on tensor cores for 16 splats at a time:
//
//   G[splat, pixel] · monomials[pixel, 6]                        the moments
//   W[splat, pixel] · (gradient RGB, 1, error)[pixel] + |G| · 1  the other six sums
//
// The terms are rounded to bfloat16 and summed in single precision. The monomials are exact, so all
// six moments are those of the same rounded G, and moving them to the splat's centre loses nothing.
#include "raster/cuda/step/reduce.cuh"

namespace splat::cuda {
namespace {

constexpr uint32_t kProducts = 4;   // Each covers 16 pixels.
constexpr uint32_t kRowCells = 20;  // Sixteen are used; the rest keep two rows in different banks.

// In product p, lane (n, t) = (lane / 4, lane % 4) supplies pixels 16p + 4t to 16p + 4t + 3: of
// splats n and n + 8 on the left, and of column n on the right.
class TensorReducer {
 public:
  struct Shared {
    // For each splat and lane: G of its two pixels, then W.
    uint4 terms[kPatchesPerTile][kReduceGroup][kRowCells];
    SumList batches[kPatchesPerTile][kWarp];
  };
  static constexpr bool kWholeBlock = false;

  __device__ TensorReducer(Shared& shared, const Reduction& reduction)
      : terms_(shared.terms[warp()][0]), batch_(shared.batches[warp()]), reduction_(reduction) {
    // The pixels' columns pass through the rows that will hold terms.
    const auto& [offset, g, error, observed] = reduction.pixels;
    const float x = offset.x;
    const float y = offset.y;
    row(0)[lane()] = {pack_bfloats(1, 1), pack_bfloats(g[0].x, g[1].x)};
    row(1)[lane()] = {pack_bfloats(x, x + 1), pack_bfloats(g[0].y, g[1].y)};
    row(2)[lane()] = {pack_bfloats(y, y), pack_bfloats(g[0].z, g[1].z)};
    row(3)[lane()] = {pack_bfloats(x * x, (x + 1) * (x + 1)), pack_bfloats(1, 1)};
    row(4)[lane()] = {pack_bfloats(x * y, (x + 1) * y), pack_bfloats(error[0], error[1])};
    row(5)[lane()] = {pack_bfloats(y * y, y * y), 0};
    __syncwarp();
#pragma unroll
    for (uint32_t p = 0; p < kProducts; ++p) {
      const uint4 columns = lane() / 4 < 6 ? cell(lane() / 4, p) : uint4{};
      monomials_[p] = {columns.x, columns.z};
      pixel_columns_[p] = {columns.y, columns.w};
    }
    __syncwarp();
  }

  __device__ void add(uint32_t j, const Entry& /*entry*/, const Terms& terms) const {
    row(j % kReduceGroup)[lane()] = {pack_bfloats(terms.g[0], terms.g[1]),
                                     pack_bfloats(terms.weight[0], terms.weight[1])};
  }
  __device__ void skip(uint32_t j) const { row(j % kReduceGroup)[lane()] = {}; }

  // Rows past the batch's end hold stale terms, whose sums nobody reads.
  __device__ void end_group(uint32_t first) const {
    constexpr uint32_t kMagnitudes = 0x7fff7fffU;
    const uint32_t n = lane() / 4;
    const uint32_t last_column = n == 5 ? pack_bfloats(1, 1) : 0;
    float4 moments{};
    float4 others{};
    __syncwarp();
#pragma unroll
    for (uint32_t p = 0; p < kProducts; ++p) {
      const uint4 upper = cell(n, p);
      const uint4 lower = cell(n + 8, p);
      multiply_add_bfloat_tiles(moments, {upper.x, lower.x, upper.z, lower.z}, monomials_[p]);
      multiply_add_bfloat_tiles(others, {upper.y, lower.y, upper.w, lower.w}, pixel_columns_[p]);
      if (!reduction_.pixels.observed) continue;
      multiply_add_bfloat_tiles(others,
                                {upper.x & kMagnitudes, lower.x & kMagnitudes,
                                 upper.z & kMagnitudes, lower.z & kMagnitudes},
                                {last_column, last_column});
    }
    if (const uint32_t t = lane() % 4; t < 3) {
      auto* upper = reinterpret_cast<float2*>(batch_ + first + n);
      auto* lower = reinterpret_cast<float2*>(batch_ + first + n + 8);
      upper[t] = {moments.x, moments.y};
      lower[t] = {moments.z, moments.w};
      upper[3 + t] = {others.x, others.y};
      lower[3 + t] = {others.z, others.w};
    }
    __syncwarp();
  }

  __device__ void end_batch(uint32_t count) const {
    centre_batch(batch_, reduction_, count);
    commit_batch(batch_, reduction_, count);
  }

 private:
  [[nodiscard]] __device__ uint2* row(size_t splat) const {
    return reinterpret_cast<uint2*>(terms_ + splat * kRowCells);
  }
  [[nodiscard]] __device__ uint4 cell(uint32_t splat, uint32_t product) const {
    return terms_[splat * kRowCells + product * 4 + lane() % 4];
  }

  uint4* terms_;
  SumList* batch_;
  Reduction reduction_;
  std::array<uint2, kProducts> monomials_{};
  std::array<uint2, kProducts> pixel_columns_{};
};

const Registration<StageCode> kBackwardTensor{"backward", "tensor",
                                              launch_blend_backward<TensorReducer>};

}  // namespace
}  // namespace splat::cuda
