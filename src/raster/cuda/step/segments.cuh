// A tile's list cut into segments, which the backward pass takes side by side.
//
// For each segment that a patch reaches, the forward pass notes the pixels' state at its start and
// which of its splats painted. That is all that the backward pass needs to take it alone.
#pragma once

#include "raster/cuda/step/patch.cuh"

namespace splat::cuda {

inline constexpr uint32_t kSegmentLength = 256;
inline constexpr uint32_t kQuarters = 4;  // Of a patch, in rows.
inline constexpr uint32_t kPatchPixels = kPatchSize * kPatchSize;

// As one patch sees it.
struct alignas(16) Segment {
  uint16_t column, row;  // In patches.
  uint32_t first_listing;
  uint32_t notes, first_notes;  // The places of its own, and of those of its list's first segment.
};

struct alignas(32) SegmentNotes {
  // The colour so far, and the transmittance. Nothing lies before a list's first segment, which has
  // the finished colour instead.
  std::array<float4, kPatchPixels> pixels;
  // The place in the segment, plus kSegmentLength times a bit for each quarter that it painted.
  std::array<uint16_t, kSegmentLength> painters;
  uint32_t painter_count;
};

// Each further segment's are kPatchesPerTile later.
__device__ __forceinline__ uint32_t first_notes_of(uint32_t tile, Range list, uint32_t patch) {
  return (list.begin / kSegmentLength + tile) * kPatchesPerTile + patch;
}

// Those with many painters are queued from one end and taken first, so that the pass ends evenly.
struct Segments {
  SegmentNotes* notes;
  Segment* queue;
  uint32_t capacity;

  [[nodiscard]] __device__ Segment& full(uint32_t turn) const { return queue[turn]; }
  [[nodiscard]] __device__ Segment& sparse(uint32_t turn) const {
    return queue[capacity - 1 - turn];
  }
};

inline Segments segments_of(Pipeline& pipeline) {
  const Limits& limits = pipeline.limits;
  const uint32_t slots = (limits.pairs / kSegmentLength + limits.tiles) * kPatchesPerTile;
  const bool scratch_is_free = pipeline.recipe.layers == bit(kColourLayer);
  return {pipeline.workspace.get<SegmentNotes>(scratch_is_free ? kScratch : "segment_notes", slots),
          pipeline.workspace.get<Segment>("segment_queue", slots), slots};
}

void launch_segments_backward(Pipeline& pipeline);

// A fragment's alpha over kMaxAlpha, from log2(alpha) + kBias.
template <bool kFast>
struct Coverage {
  static constexpr float kBias = 0;
  static __device__ float of(float exponent) {
    return exponent >= kLog2MinAlpha ? fminf(exp2f(exponent) / kMaxAlphaF, 1.0F) : 0.0F;
  }
};

// With this bias, a fragment under kMinAlpha is denormal, and the exponential flushes it to zero.
template <>
struct Coverage<true> {
  static constexpr float kBias = -126 - kLog2MinAlpha;
  static __device__ float of(float exponent) {
    return __saturatef(approximate_exp2(exponent) *
                       static_cast<float>(0x1p126 * kMinAlpha / kMaxAlpha));
  }
};

}  // namespace splat::cuda
