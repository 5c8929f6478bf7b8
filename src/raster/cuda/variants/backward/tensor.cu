// Sums on tensor cores: over segments if the forward pass left any, and otherwise over whole lists.
#include "raster/cuda/step/segments.cuh"
#include "raster/cuda/step/tensor_sums.cuh"

namespace splat::cuda {
namespace {

// In product p, lane (n, t) = (lane / 4, lane % 4) supplies pixels 16p + 4t to 16p + 4t + 3 of
// splats 2n and 2n + 1.
class TensorReducer {
  // Sixteen for G and for W; the rest keep two rows in different banks.
  static constexpr uint32_t kRowCells = 36;

 public:
  struct Shared {
    // For each pair of splats: G of each lane's two pixels for both splats, and then W likewise.
    uint4 terms[kPatchesPerTile][kReduceGroup / 2][kRowCells];
    SumList batches[kPatchesPerTile][kWarp];
  };
  static constexpr bool kWholeBlock = false;

  __device__ TensorReducer(Shared& shared, const Reduction& reduction)
      : terms_(shared.terms[warp()][0]),
        batch_(shared.batches[warp()]),
        reduction_(reduction),
        columns_(
            reduction.pixels, reinterpret_cast<uint2*>(terms_),
            [](uint32_t product, uint32_t half) { return 8 * product + 2 * (lane() % 4) + half; }) {
  }

  __device__ void add(uint32_t j, const Entry& /*entry*/, const Terms& terms) {
    keep(j, {pack_bfloats(terms.g[0], terms.g[1]), pack_bfloats(terms.weight[0], terms.weight[1])});
  }
  __device__ void skip(uint32_t j) { keep(j, {}); }

  // Rows past the batch's end hold stale terms, whose sums nobody reads.
  __device__ void end_group(uint32_t first) const {
    const size_t n = lane() / 4;
    const uint4* cells = terms_ + n * kRowCells + lane() % 4;
    std::array<uint4, kProducts> g{};
    std::array<uint4, kProducts> weights{};
    __syncwarp();
#pragma unroll
    for (size_t p = 0; p < kProducts; ++p) {
      g[p] = cells[4 * p];
      weights[p] = cells[4 * (kProducts + p)];
    }
    columns_.sum(g, weights, reduction_.pixels.observed)
        .store(batch_[first + 2 * n], batch_[first + 2 * n + 1]);
    __syncwarp();
  }

  __device__ void end_batch(uint32_t count) const {
    centre_batch(batch_, reduction_, count);
    commit_batch(batch_, reduction_, count);
  }

 private:
  __device__ void keep(uint32_t j, uint2 terms) {
    if (j % 2 == 0) {
      even_ = terms;
      return;
    }
    auto* pair = reinterpret_cast<uint2*>(terms_ + size_t{j} % kReduceGroup / 2 * kRowCells);
    pair[lane()] = {even_.x, terms.x};
    pair[kWarp + lane()] = {even_.y, terms.y};
  }

  uint4* terms_;
  SumList* batch_;
  Reduction reduction_;
  PixelColumns columns_;
  uint2 even_{};
};

void sum_on_tensor_cores(Pipeline& pipeline) {
  if (pipeline.is_segmented(pipeline.layer_in_hand)) {
    launch_segments_backward(pipeline);
  } else {
    launch_blend_backward<TensorReducer>(pipeline);
  }
}

const Registration<StageCode> kBackwardTensor{"backward", "tensor", sum_on_tensor_cores};

}  // namespace
}  // namespace splat::cuda
