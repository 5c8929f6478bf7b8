// Blending, front to back. See patch.cuh for the thread mapping.
//
// A warp picks its patch's splats out of the tile's list, and blends them 32 at a time. The longest
// list sets the kernel's time, so the loop is written to keep one warp busy by itself.
// A variant of `forward` is the accumulator of a lane's two colours.
#pragma once

#include "raster/cuda/step/patch.cuh"

namespace splat::cuda {

inline constexpr uint32_t kEntriesInFlight = 8;

// Finds the listings that touch the warp's patch, and fetches their sprites a batch ahead.
class PatchReader {
  static constexpr uint32_t kLoads = 4;
  static constexpr uint32_t kRingSize = 2 * kLoads * kWarp;

 public:
  struct alignas(8) Found {
    uint32_t listing;
    uint32_t depth;  // Its place in the tile's list, counting from 1.
  };
  using Ring = std::array<Found, kRingSize>;

  // Lanes below `size` hold a splat.
  struct Batch {
    uint32_t size;
    Found found;
    Projected::Raw sprite;
  };

  __device__ PatchReader(const Projected& projected, const uint32_t* list, uint32_t count,
                         Ring& ring)
      : projected_(projected), list_(list), count_(count), ring_(ring) {
    load_ahead();
  }

  __device__ Batch next() {
    while (tail_ - head_ < kWarp && first_ < count_) {
#pragma unroll
      for (uint32_t i = 0; i < kLoads; ++i) {
        const bool touches = (ahead_[i] >> warp() & 1) != 0;
        const uint32_t touching = __ballot_sync(kAllLanes, touches);
        if (touches)
          ring_[(tail_ + rank_in(touching)) % kRingSize] = {ahead_[i],
                                                            first_ + i * kWarp + lane() + 1};
        tail_ += __popc(touching);
      }
      first_ += kLoads * kWarp;
      load_ahead();
    }
    __syncwarp();
    Batch batch{lesser(tail_ - head_, kWarp)};
    if (lane() < batch.size) {
      batch.found = ring_[(head_ + lane()) % kRingSize];
      batch.sprite = projected_.load(splat_of(batch.found.listing));
    }
    head_ += batch.size;
    return batch;
  }

 private:
  __device__ void load_ahead() {
#pragma unroll
    for (uint32_t i = 0; i < kLoads; ++i) {
      const uint32_t place = first_ + i * kWarp + lane();
      ahead_[i] = place < count_ ? list_[place] : 0;
    }
  }

  const Projected& projected_;
  const uint32_t* list_;
  uint32_t count_;
  Ring& ring_;
  uint32_t first_ = 0;  // The place in the list of ahead_[0].
  uint32_t head_ = 0;
  uint32_t tail_ = 0;
  std::array<uint32_t, kLoads> ahead_{};
};

template <class Accumulator, bool kFast>
struct BlendedPixels {
  static constexpr auto kFloor = static_cast<float>(kMinTransmittance);

  // The transmittance had the pixel never stopped. It only falls, so a pixel stays stopped, and the
  // next entry need not wait for this one's comparison.
  std::array<float, 2> unstopped;
  std::array<float, 2> transmittance{1, 1};
  Accumulator colour;

  // Gives, for each pixel, a bit for each entry that coloured it.
  __device__ std::array<uint32_t, 2> add(const Entry* entries, float2 offset) {
    std::array<uint32_t, 2> coloured{};
#pragma unroll
    for (uint32_t j = 0; j < kEntriesInFlight; ++j) {
      const Entry entry = entries[j];
      const std::array<float, 2> exponents = entry.log2_alphas(offset);
      std::array<float, 2> weights{};
      std::array<bool, 2> counts{};
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        weights[i] = unstopped[i] * fminf(power_of_two<kFast>(exponents[i]), kMaxAlphaF);
        const bool reached = exponents[i] >= kLog2MinAlpha;
        if (reached) unstopped[i] -= weights[i];
        counts[i] = reached && unstopped[i] > kFloor;
        if (counts[i]) {
          transmittance[i] = unstopped[i];
          coloured[i] |= 1U << j;
        }
      }
      colour.add(entry.colour, weights, counts);
    }
    return coloured;
  }

  [[nodiscard]] __device__ bool finished() const {
    return unstopped[0] <= kFloor && unstopped[1] <= kFloor;
  }
};

// With kListed, depth_used counts within the patch's contributors; otherwise within the tile's
// list.
template <class Accumulator, bool kFast, bool kListed>
__global__ void __launch_bounds__(kBlendThreads, 5)
    blend_tiles(Context context, Projected projected, Tiles tiles, Canvas canvas,
                Contributors contributors) {
  __shared__ PatchReader::Ring rings[kPatchesPerTile];
  __shared__ Entry batches[kPatchesPerTile][kWarp];
  const Frame& frame = context.frame();
  const auto [tile, list] = tiles.in_turn(context, blockIdx.x);
  if (tile == kNoTile) return;
  const Patch patch = Patch::of(frame, tile, warp());
  const float2 offset = patch_offset(2 * lane());
  Entry* entries = batches[warp()];

  BlendedPixels<Accumulator, kFast> pixels{{frame.contains(patch.x, patch.y) ? 1.0F : 0.0F,
                                            frame.contains(patch.x + 1, patch.y) ? 1.0F : 0.0F}};
  std::array<uint32_t, 2> depth_used{};
  uint32_t listed = 0;
  bool finished = false;
  PatchReader reader(projected, tiles.listings + list.begin, list.end - list.begin, rings[warp()]);

  for (PatchReader::Batch batch = reader.next(); batch.size > 0 && !finished;) {
    const uint32_t size = batch.size;
    const PatchReader::Found found = batch.found;
    Sprite sprite = projected.decode(batch.sprite);
    sprite.colour = Accumulator::prepare(sprite.colour);
    __syncwarp();
    entries[lane()] = lane() < size ? Entry::of(sprite, patch, found.depth) : Entry::invisible();
    batch = reader.next();  // Its barrier publishes the entries too.

    std::array<uint32_t, 2> coloured{};
    for (uint32_t first = 0; first < size && !finished; first += kEntriesInFlight) {
      const std::array<uint32_t, 2> bits = pixels.add(entries + first, offset);
      coloured = {coloured[0] | bits[0] << first, coloured[1] | bits[1] << first};
      finished = __all_sync(kAllLanes, pixels.finished());
    }

    const uint32_t contributing = kListed ? warp_or(coloured[0] | coloured[1]) : 0;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      if (coloured[i] == 0) continue;
      const int after_last = __clz(static_cast<int>(coloured[i]));
      depth_used[i] = kListed ? listed + __popc(contributing << after_last)
                              : entries[kWarp - 1 - after_last].tag;
    }
    if ((contributing >> lane() & 1) != 0)
      contributors.list(list, warp())[listed + rank_in(contributing)] = found.listing;
    listed += __popc(contributing);
  }

  const uint32_t pixel = frame.pixel(patch.x, patch.y);
  const Vec3f background = canvas.background(frame);
  const Vec3f left = pixels.colour.get(0) + pixels.transmittance[0] * background;
  const Vec3f right = pixels.colour.get(1) + pixels.transmittance[1] * background;
  twin_at(canvas.colour, pixel) = {{left.x, right.x}};
  twin_at(canvas.colour, canvas.plane + pixel) = {{left.y, right.y}};
  twin_at(canvas.colour, 2 * canvas.plane + pixel) = {{left.z, right.z}};
  twin_at(canvas.transmittance, pixel) = {pixels.transmittance};
  twin_at(canvas.depth_used, pixel) = {depth_used};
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
