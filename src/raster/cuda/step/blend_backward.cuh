// Blending undone, back to front. See patch.cuh for the thread mapping.
//
// A lane recovers each fragment's transmittance by division, and hands its two pixels' terms to a
// variant of `backward`, a reducer, which has:
//
//   Shared                    its shared memory, for the block
//   kWholeBlock               whether all four warps must walk the same list
//   add(j, entry, terms)      entry j of the batch
//   skip(j)                   in place of add, when no lane has a term
//   end_group(first)          after each kReduceGroup entries, or fewer at the end
//   end_batch(count)          after each 32 entries, or fewer at the end
#pragma once

#include "raster/cuda/step/patch.cuh"

namespace splat::cuda {

inline constexpr uint32_t kBlendUnroll =
    4;  // Entries in flight, to hide the exponential's latency.
inline constexpr uint32_t kReduceGroup = 16;

// Reads a list from its end, 32 at a time, a lane each. Listings are fetched two batches ahead and
// sprites one, so that neither of the dependent loads stalls the blending.
class ReverseReader {
 public:
  __device__ ReverseReader(const Projected& projected, const uint32_t* list, uint32_t count)
      : projected_(projected),
        list_(list),
        count_(count),
        next_(listing(lane())),
        later_(listing(kWarp + lane())) {
    if (lane() < count) sprite_ = projected.load(splat_of(next_));
  }

  struct Item {
    uint32_t splat;
    Sprite sprite;
  };

  // Item first + lane, which means nothing past the end. Call for each batch in turn.
  __device__ Item take(uint32_t first) {
    const Item item{splat_of(next_), projected_.decode(sprite_)};
    next_ = later_;
    if (first + kWarp + lane() < count_) sprite_ = projected_.load(splat_of(next_));
    later_ = listing(first + 2 * kWarp + lane());
    return item;
  }

 private:
  [[nodiscard]] __device__ uint32_t listing(uint32_t item) const {
    return item < count_ ? list_[count_ - 1 - item] : 0;
  }

  const Projected& projected_;
  const uint32_t* list_;
  uint32_t count_;
  uint32_t next_, later_;
  Projected::Raw sprite_{};
};

// See BlendSums.
struct Terms {
  std::array<float, 2> g, weight;
};

// What stays the same for a lane.
struct LanePixels {
  float2 offset;
  std::array<Vec3f, 2> gradient;
  std::array<float, 2> error;  // Zero unless the step observes.
  bool observed;
  std::array<bool, 2> inside;
};

// What a reducer works with. Entries' tags are their splats.
struct Reduction {
  const Entry* entries;
  const LanePixels& pixels;
  Sums sums;
};

template <bool kFast>
struct UnblendedPixels {
  std::array<float, 2> transmittance;
  std::array<float, 2> behind;  // The gradient, dotted with the colour that lies behind.
  std::array<int, 2> unused;    // How many entries of the batch come after the last contributor.

  [[nodiscard]] __device__ std::array<bool, 2> counted(const std::array<float, 2>& exponents,
                                                       int j) const {
    return {exponents[0] >= kLog2MinAlpha && j >= unused[0],
            exponents[1] >= kLog2MinAlpha && j >= unused[1]};
  }

  __device__ Terms remove(Vec3f colour, const std::array<float, 2>& exponents,
                          const std::array<bool, 2>& counts, const LanePixels& pixels) {
    Terms terms{};
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const float uncapped = power_of_two<kFast>(exponents[i]);
      const float alpha = counts[i] ? fminf(uncapped, kMaxAlphaF) : 0.0F;
      const Vec3f g = pixels.gradient[i];
      const float contrast =
          fmaf(colour.x, g.x, fmaf(colour.y, g.y, fmaf(colour.z, g.z, -behind[i])));
      transmittance[i] *= reciprocal<kFast>(1 - alpha);
      behind[i] += alpha * contrast;
      terms.weight[i] = alpha * transmittance[i];
      terms.g[i] = uncapped <= kMaxAlphaF ? terms.weight[i] * contrast : 0.0F;
    }
    return terms;
  }
};

// For the patch's pixel number `first` and the next.
__device__ __forceinline__ LanePixels load_lane_pixels(const Frame& frame, const Patch& patch,
                                                       const Canvas& canvas, uint32_t first) {
  const auto x = static_cast<int>(patch.left + first % kPatchSize);
  const auto y = static_cast<int>(patch.top + first / kPatchSize);
  const int width = frame.camera.width;
  const bool has_row = y < frame.camera.height;
  LanePixels pixels{.offset = patch_offset(first),
                    .observed = frame.step.observe,
                    .inside = {has_row && x < width, has_row && x + 1 < width}};
  const uint32_t pixel = frame.pixel(x, y);
  const auto both = [&](float* planes) {
    const auto [red, green, blue] =
        std::array{twin_at(planes, pixel).values, twin_at(planes + canvas.plane, pixel).values,
                   twin_at(planes + 2 * canvas.plane, pixel).values};
    return std::array{Vec3f{red[0], green[0], blue[0]}, Vec3f{red[1], green[1], blue[1]}};
  };
  const std::array<Vec3f, 2> gradient = both(canvas.gradient);
#pragma unroll
  for (int i = 0; i < 2; ++i) pixels.gradient[i] = pixels.inside[i] ? gradient[i] : Vec3f{};
  if (!pixels.observed) return pixels;
  const std::array<Vec3f, 2> colour = both(canvas.colour);
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const auto* photo = reinterpret_cast<const uint32_t*>(frame.photo);
    const uint32_t rgba = pixels.inside[i] ? photo[y * width + x + i] : 0;
    const Vec3f error =
        colour[i] - composite(reinterpret_cast<const Rgba8&>(rgba), frame.objective.background);
    if (pixels.inside[i])
      pixels.error[i] = (fabsf(error.x) + fabsf(error.y) + fabsf(error.z)) * (1.0F / 3);
  }
  return pixels;
}

// The variants of the option `raster_backward_range`.
enum class Walked : uint8_t { contributors, last_contributor, full_range };

struct BackwardInput {
  Projected projected;
  Tiles tiles;
  Canvas canvas;
  Contributors contributors;
  Walked walked;
};

template <bool kWholeBlock>
__device__ __forceinline__ uint32_t walk_length(Walked walked, Range list,
                                                const std::array<uint32_t, 2>& depth_used) {
  if (walked == Walked::full_range) return list.end - list.begin;
  uint32_t length = warp_max(greater(depth_used[0], depth_used[1]));
  if constexpr (kWholeBlock) {
    __shared__ uint32_t lengths[kPatchesPerTile];
    if (lane() == 0) lengths[warp()] = length;
    __syncthreads();
    for (const uint32_t other : lengths) length = greater(length, other);
  }
  return length;
}

// kSparse is the option `raster_backward_sparse`.
template <class Reducer, bool kFast, bool kSparse>
__global__ void __launch_bounds__(kBlendThreads)
    blend_tiles_backward(Context context, BackwardInput in, Sums sums) {
  __shared__ Entry batches[kPatchesPerTile][kWarp];
  __shared__ typename Reducer::Shared shared;
  const Frame& frame = context.frame();
  const auto [tile, list] = in.tiles.in_turn(context, blockIdx.x);
  if (tile == kNoTile) return;
  const Patch patch = Patch::of(frame, tile, warp());
  if (list.begin == list.end) return;
  const uint32_t pixel = frame.pixel(patch.x, patch.y);
  const std::array<uint32_t, 2> depth_used = twin_at(in.canvas.depth_used, pixel).values;
  const uint32_t count = walk_length<Reducer::kWholeBlock>(in.walked, list, depth_used);
  if (count == 0) return;

  ReverseReader reader(in.projected,
                       in.walked == Walked::contributors ? in.contributors.list(list, warp())
                                                         : in.tiles.listings + list.begin,
                       count);
  const LanePixels pixels = load_lane_pixels(frame, patch, in.canvas, 2 * lane());
  const Vec3f background = in.canvas.background(frame);
  UnblendedPixels<kFast> state{
      twin_at(in.canvas.transmittance, pixel).values,
      {dot(background, pixels.gradient[0]), dot(background, pixels.gradient[1])},
      {static_cast<int>(count - depth_used[0]), static_cast<int>(count - depth_used[1])}};
  Entry* entries = batches[warp()];
  Reducer reducer(shared, Reduction{entries, pixels, sums});

  for (uint32_t first = 0; first < count; first += kWarp) {
    const uint32_t size = lesser(count - first, kWarp);
    const auto [splat, sprite] = reader.take(first);
    entries[lane()] = lane() < size ? Entry::of(sprite, patch, splat) : Entry::invisible();
    __syncwarp();
    for (uint32_t base = 0; base < size; base += kBlendUnroll) {
      // Read together, before the reducer's writes to shared memory would hold them back.
      std::array<Entry, kBlendUnroll> group;
#pragma unroll
      for (uint32_t i = 0; i < kBlendUnroll; ++i) group[i] = entries[base + i];
#pragma unroll
      for (uint32_t i = 0; i < kBlendUnroll; ++i) {
        const std::array<float, 2> exponents = group[i].log2_alphas(pixels.offset);
        const std::array<bool, 2> counts = state.counted(exponents, static_cast<int>(i));
        if (kSparse && !__any_sync(kAllLanes, counts[0] || counts[1])) {
          reducer.skip(base + i);
        } else {
          reducer.add(base + i, group[i], state.remove(group[i].colour, exponents, counts, pixels));
        }
      }
      for (int& unused : state.unused) unused -= kBlendUnroll;
      const uint32_t done = base + kBlendUnroll;
      if (done % kReduceGroup == 0 || done >= size) reducer.end_group(base - base % kReduceGroup);
    }
    reducer.end_batch(size);
    __syncwarp();
  }
}

inline BackwardInput backward_input(Pipeline& pipeline) {
  Selection& options = *pipeline.options;
  Walked walked = Walked::full_range;
  if (options.is("raster_backward_range", "contributors")) walked = Walked::contributors;
  if (options.is("raster_backward_range", "last_contributor")) walked = Walked::last_contributor;
  return {pipeline.projected(), pipeline.tiles(), pipeline.canvas(), pipeline.contributors(),
          walked};
}

template <class Reducer>
void launch_blend_backward(Pipeline& pipeline) {
  Selection& options = *pipeline.options;
  const BackwardInput in = backward_input(pipeline);
  with_flag(options.is("fast_math", "true"), [&]<class Fast>(Fast) {
    with_flag(options.is("raster_backward_sparse", "warp_any"), [&]<class Sparse>(Sparse) {
      pipeline.launch(blend_tiles_backward<Reducer, Fast::value, Sparse::value>,
                      {pipeline.limits.tiles, kBlendThreads}, in, pipeline.sums());
    });
  });
}

}  // namespace splat::cuda
