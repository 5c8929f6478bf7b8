// The kernels that choose among the blobs, and orient and describe those chosen.
#pragma once

#include "sfm/features/cuda/scale_space.cuh"

namespace splat::sfm::sift {

using cuda::kWarp, cuda::lane, cuda::warp, cuda::warp_sum;

inline constexpr uint32_t kPatchWarps = 4;  // In a block.

// A block for each cell. Puts its blobs in order, the best first, with their merits spread.
static __global__ void rank_in_cells(Cells cells, Blob* ranked) {
  __shared__ uint64_t keys[kCellRoom];
  const uint32_t size = cells.size(blockIdx.x);
  const Blob* blobs = cells.blobs + blockIdx.x * kCellRoom;
  for (uint32_t i = threadIdx.x; i < size; i += blockDim.x) keys[i] = blobs[i].key();
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < size; i += blockDim.x) {
    Blob blob = blobs[i];
    int rank = 0;
    for (uint32_t other = 0; other < size; ++other) rank += keys[other] > blob.key() ? 1 : 0;
    blob.merit = spread_merit(blob.merit, rank);
    ranked[blockIdx.x * kCellRoom + rank] = blob;
  }
}

// The warp counts the blobs of all cells that are preferred to one.
__device__ __forceinline__ uint32_t count_better(Cells ranked, uint32_t cells, uint64_t key) {
  uint32_t better = 0;
  for (uint32_t cell = lane(); cell < cells; cell += kWarp) {
    uint32_t low = 0;
    for (uint32_t high = ranked.size(cell); low < high;) {
      const uint32_t middle = (low + high) / 2;
      const bool beaten = ranked.blobs[cell * kCellRoom + middle].key() > key;
      low = beaten ? middle + 1 : low;
      high = beaten ? high : middle;
    }
    better += low;
  }
  return warp_sum(better);
}

// A warp's own. Rows of gradients are kPatch apart, so the last of each means nothing.
struct Patch {
  float samples[kPatch * kPatch + 1];
  Gradient gradients[kGradients * kPatch];

  __device__ __forceinline__ void cut(Plane plane, Frame frame) {
#pragma unroll
    for (int i = 0; i < kPatch * kPatch; i += kWarp) {
      samples[i + lane()] = resampled(plane, footprint(plane, frame, i + lane()));
    }
    if (lane() == 0) samples[kPatch * kPatch] = 0;
    __syncwarp();
    for (int i = lane(); i < kGradients * kPatch; i += kWarp)
      gradients[i] = gradient_at(samples, i);
    __syncwarp();
  }
};

struct Choice {
  Blob blob;
  Orientations peaks;
};

// All of it starts as zeros.
struct Chosen {
  uint32_t room;
  Choice* choices;    // The best first.
  uint32_t* seconds;  // A bit for each choice that has two orientations.
};

// A column of blocks for each cell, whose warps take its blobs in turn until one misses the cut.
// Votes are whole numbers, so that their order does not matter.
static __global__ void __launch_bounds__(kPatchWarps* kWarp)
    choose_and_orient(Pyramid pyramid, Cells ranked, const Weights* weights, Chosen chosen) {
  static_assert(kDirections == kWarp);
  constexpr float kUnit = 65536;
  __shared__ Patch patches[kPatchWarps];
  __shared__ uint32_t all_votes[kPatchWarps][kDirections];
  Patch& patch = patches[warp()];
  uint32_t* votes = all_votes[warp()];
  const uint32_t size = ranked.size(blockIdx.x);
  for (uint32_t i = blockIdx.y * kPatchWarps + warp(); i < size; i += gridDim.y * kPatchWarps) {
    const Blob blob = ranked.blobs[blockIdx.x * kCellRoom + i];
    const uint32_t rank = count_better(ranked, gridDim.x, blob.key());
    if (rank >= chosen.room) return;
    votes[lane()] = 0;
    patch.cut(pyramid.plane(blob.site.octave, blob.site.level), orienting_frame(blob));
    for (int at = lane(); at < kGradients * kPatch; at += kWarp) {
      const Vote vote = vote_of(patch.gradients[at], kUnit * weights->orienting[at]);
      atomicAdd(&votes[vote.bin % kDirections], static_cast<uint32_t>(vote.here));
      atomicAdd(&votes[(vote.bin + 1) % kDirections], static_cast<uint32_t>(vote.next));
    }
    __syncwarp();
    patch.samples[lane()] = smoothed_votes(votes, lane());
    __syncwarp();
    const Orientations peaks = peaks_of(patch.samples);
    if (lane() == 0) {
      chosen.choices[rank] = {blob, peaks};
      if (peaks.count == 2) atomicAdd(&chosen.seconds[rank / 32], 1U << rank % 32);
    }
    __syncwarp();
  }
}

// A lane takes one direction of one column of bins.
__device__ __forceinline__ void describe_patch(const Patch& patch, const Weights& weights,
                                               Descriptor& descriptor) {
  const int column = lane() / 8;
  const std::array<float, kBinSpan> across = weights.bins[column];
  float rows[kGradients] = {};
#pragma unroll
  for (int y = 0; y < kGradients; ++y) {
#pragma unroll
    for (int i = 0; i < kBinSpan; ++i) {
      rows[y] +=
          across[i] * share_of(patch.gradients[y * kPatch + kBinStep * column + i], lane() % 8);
    }
  }
  float sums[4] = {};
  float squares = 0;
#pragma unroll
  for (int bin = 0; bin < 4; ++bin) {
#pragma unroll
    for (int i = 0; i < kBinSpan; ++i) sums[bin] += weights.bins[bin][i] * rows[kBinStep * bin + i];
    squares += sums[bin] * sums[bin];
  }
  const float most = kMostShare * sqrt(warp_sum(squares));
  for (float& sum : sums) sum = lesser(sum, most);
  const float total = warp_sum(sums[0] + sums[1] + sums[2] + sums[3]);
#pragma unroll
  for (int bin = 0; bin < 4; ++bin)
    descriptor[bin * kWarp + lane()] = descriptor_byte(sums[bin], total);
}

// A warp for each choice. Second orientations push the last choices out.
static __global__ void __launch_bounds__(kPatchWarps* kWarp)
    describe_chosen(Pyramid pyramid, Chosen chosen, const Weights* weights, Feature* features) {
  __shared__ Patch patches[kPatchWarps];
  const uint32_t rank = cuda::thread() / kWarp;
  if (rank >= chosen.room) return;
  uint32_t seconds = 0;
  for (uint32_t word = lane(); word * 32 < rank; word += kWarp) {
    seconds += __popc(chosen.seconds[word] << (32 - lesser(rank - word * 32, 32U)));
  }
  const uint32_t first = rank + warp_sum(seconds);
  const Choice& choice = chosen.choices[rank];
  const Blob blob = choice.blob;
  for (int i = 0; i < choice.peaks.count && first + i < chosen.room; ++i) {
    patches[warp()].cut(pyramid.plane(blob.site.octave, blob.site.level),
                        describing_frame(blob, choice.peaks.turns[i]));
    describe_patch(patches[warp()], *weights, features[first + i].descriptor);
    if (lane() == 0)
      features[first + i].keypoint = coloured_keypoint(blob, pyramid.photo, pyramid.layout);
  }
}

}  // namespace splat::sfm::sift
