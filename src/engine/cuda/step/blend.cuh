// Blending, front to back. See patch.cuh for the thread mapping.
//
// A warp tests 32 of its tile's splats at once against its patch, and queues those that touch it.
// A variant of `forward` is the accumulator of a lane's two colours.
#pragma once

#include <limits>

#include "engine/cuda/step/patch.cuh"

namespace splat::cuda {

inline constexpr uint32_t kRingSize = 2 * kWarp;

template <class Accumulator, bool kFast>
struct BlendedPixels {
  static constexpr float kFinished = std::numeric_limits<float>::infinity();

  Accumulator colour;
  std::array<float, 2> transmittance{1, 1};
  std::array<float, 2> cut;  // The least log2(alpha) that counts.
  std::array<uint32_t, 2> depth_used{};

  // Gives which of the two pixels the entry coloured.
  __device__ std::array<bool, 2> add(const Entry& entry, float2 offset) {
    const std::array<float, 2> exponents = entry.log2_alphas(offset);
    std::array<float, 2> weights{};
    std::array<bool, 2> coloured{};
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const float weight = transmittance[i] *
                           fminf(power_of_two<kFast>(exponents[i]), static_cast<float>(kMaxAlpha));
      const float left = transmittance[i] - weight;
      const bool counts = exponents[i] >= cut[i];
      const bool room = left > static_cast<float>(kMinTransmittance);
      coloured[i] = counts && room;
      cut[i] = counts && !room ? kFinished : cut[i];
      weights[i] = coloured[i] ? weight : 0.0F;
      transmittance[i] = coloured[i] ? left : transmittance[i];
    }
    colour.add(entry.colour, weights);
    return coloured;
  }

  [[nodiscard]] __device__ bool finished() const {
    return cut[0] == kFinished && cut[1] == kFinished;
  }
};

// With kListed, depth_used counts within the patch's contributors; otherwise within the tile's
// list.
template <class Accumulator, bool kFast, bool kListed>
__global__ void __launch_bounds__(kBlendThreads)
    blend_tiles(Context context, Projected projected, Tiles tiles, Canvas canvas,
                Contributors contributors) {
  __shared__ Entry rings[kPatchesPerTile][kRingSize];
  const Frame& frame = context.frame();
  if (blockIdx.x >= frame.tiles || context.overflowed()) return;
  const Patch patch(frame, tiles);
  const Range list = tiles.list(patch.tile);
  const uint32_t count = list.end - list.begin;
  const float2 offset = patch_offset(2 * lane());
  Entry* ring = rings[warp()];

  using Pixels = BlendedPixels<Accumulator, kFast>;
  Pixels pixels{.cut = {frame.contains(patch.x, patch.y) ? kLog2MinAlpha : Pixels::kFinished,
                        frame.contains(patch.x + 1, patch.y) ? kLog2MinAlpha : Pixels::kFinished}};
  ListReader reader(projected, tiles.splats + list.begin, count, false);
  uint32_t head = 0;  // A multiple of kBlendUnroll.
  uint32_t tail = 0;
  uint32_t listed = 0;

  // One round past the list blends what is left in the queue.
  for (uint32_t first = 0; first < count || head != tail; first += kWarp) {
    if (__all_sync(kAllLanes, pixels.finished())) break;
    auto [splat, sprite] = reader.take(first);
    const bool touches =
        first + lane() < count && sprite.ellipse.touches(patch.left, patch.top, kPatchSize);
    const uint32_t touching = __ballot_sync(kAllLanes, touches);
    sprite.colour = Accumulator::prepare(sprite.colour);
    if (touches)
      ring[(tail + rank_in(touching)) % kRingSize] =
          Entry::of(sprite, patch, kListed ? splat : first + lane() + 1);
    tail += __popc(touching);
    if (first >= count) {
      if (lane() < kBlendUnroll) ring[(tail + lane()) % kRingSize] = Entry::invisible();
      tail = head + kBlendUnroll;
    }
    __syncwarp();

    const uint32_t round_head = head;
    const uint32_t round_listed = listed;
    uint32_t contributing = 0;
    for (; tail - head >= kBlendUnroll; head += kBlendUnroll) {
      uint32_t group = 0;
#pragma unroll
      for (uint32_t i = 0; i < kBlendUnroll; ++i) {
        const Entry& entry = ring[head % kRingSize + i];
        const std::array<bool, 2> coloured = pixels.add(entry, offset);
        if (kListed && __any_sync(kAllLanes, coloured[0] || coloured[1])) {
          ++listed;
          group |= 1U << i;
        }
        if (coloured[0]) pixels.depth_used[0] = kListed ? listed : entry.tag;
        if (coloured[1]) pixels.depth_used[1] = kListed ? listed : entry.tag;
      }
      contributing |= group << (head - round_head);
    }
    if ((contributing >> lane() & 1) != 0) {
      contributors.list(list, warp())[round_listed + rank_in(contributing)] =
          ring[(round_head + lane()) % kRingSize].tag;
    }
    __syncwarp();
  }

  if (kListed && lane() == 0) contributors.counts[patch.number()] = listed;
  const uint32_t pixel = frame.pixel(patch.x, patch.y);
  const Vec3f left = pixels.colour.get(0) + pixels.transmittance[0] * frame.objective.background;
  const Vec3f right = pixels.colour.get(1) + pixels.transmittance[1] * frame.objective.background;
  twin_at(canvas.colour, pixel) = {{left.x, right.x}};
  twin_at(canvas.colour, canvas.plane + pixel) = {{left.y, right.y}};
  twin_at(canvas.colour, 2 * canvas.plane + pixel) = {{left.z, right.z}};
  twin_at(canvas.transmittance, pixel) = {pixels.transmittance};
  twin_at(canvas.depth_used, pixel) = {pixels.depth_used};
}

template <class Accumulator>
void launch_blend(Pipeline& pipeline) {
  with_flag(pipeline.options->is("fast_math", "true"), [&]<class Fast>(Fast) {
    with_flag(pipeline.options->is("raster_backward_range", "contributors"),
              [&]<class Listed>(Listed) {
                pipeline.launch(blend_tiles<Accumulator, Fast::value, Listed::value>,
                                {pipeline.limits.tiles, kBlendThreads}, pipeline.projected(),
                                pipeline.tiles(), pipeline.canvas(), pipeline.contributors());
              });
  });
}

}  // namespace splat::cuda
