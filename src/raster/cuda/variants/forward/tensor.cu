// Blending on tensor cores, with 32 splats of one list in flight in each warp.
//
// A block takes a patch, a segment at a time, and each warp a 4x4 quarter of it, with only the
// splats that reach that quarter. For its 16 pixels and 32 splats:
//
//   log2(alpha)[pixel, splat] = monomials[pixel, 6] · coefficients[6, splat]
//   colour[pixel]            += weights[pixel, splat] · colours[splat]
//
// Between the two products, lane (n, t) = (lane / 4, lane % 4) has pixels n and n + 8, and the t-th
// run of eight splats. It blends them as if they came first, and then scales by what the earlier
// runs let through. A pixel does not stop by itself: a quarter stops when all its pixels have.
#include "raster/cuda/step/segments.cuh"

namespace splat::cuda {
namespace {

constexpr uint32_t kQuarterThreads = kQuarters * kWarp;
constexpr uint32_t kStagedEach = kSegmentLength / kQuarterThreads;
constexpr uint32_t kEachByte = 0x01010101U;
constexpr uint32_t kNobody = kSegmentLength;  // The place of a splat that fills out a group.

// A segment's splats as the patch sees them, by their place in the segment.
struct Staged {
  uint4 first[kSegmentLength + 1];              // The coefficients of 1, x, y and -x².
  uint4 second[kSegmentLength + 1];             // Those of -xy and -y², then the colour.
  alignas(8) uint8_t quarters[kSegmentLength];  // A bit for each that it may reach.
  alignas(8) uint8_t painted[kQuarters][kSegmentLength + 8];  // The quarter's bit, or zero.
  uint16_t places[kQuarters][kSegmentLength + kWarp];         // Of each quarter's own splats.
};

// Two halves whose sum has 21 bits of the value.
__device__ __forceinline__ uint32_t split_in_halves(float value) {
  const float high = __uint_as_float(__float_as_uint(value) & 0xffffe000U);
  return pack_halves(high, value - high);
}

// The exponent is concave, so its tangent plane at a quarter's middle bounds it.
__device__ __forceinline__ uint32_t quarters_reached(const Entry& e) {
  constexpr float kReach = 1.5F;
  constexpr float kRoundingMargin = 1e-3F;
  const float level = e.constant - 4 * (e.a + e.c);
  uint32_t bits = 0;
#pragma unroll
  for (uint32_t quarter = 0; quarter < kQuarters; ++quarter) {
    const float x = quarter % 2 == 0 ? -2 : 2;
    const float y = quarter / 2 == 0 ? -2 : 2;
    const float slopes =
        fabsf(e.by_x - 2 * x * e.a - y * e.b) + fabsf(e.by_y - 2 * y * e.c - x * e.b);
    const float value = level + x * e.by_x + y * e.by_y - x * y * e.b;
    if (value + kReach * slopes >= kLog2MinAlpha - kRoundingMargin) bits |= 1U << quarter;
  }
  return bits;
}

// Fetches listings two segments ahead, and sprites one.
class SegmentReader {
 public:
  __device__ SegmentReader(const Projected& projected, const uint32_t* listings, Range list,
                           uint32_t patch)
      : projected_(projected), listings_(listings), rest_(list), bit_(1U << patch) {
    load_listings();
    advance();
  }

  __device__ void stage(Staged& staged, const Patch& patch) {
#pragma unroll
    for (uint32_t i = 0; i < kStagedEach; ++i) {
      const uint32_t place = i * kQuarterThreads + threadIdx.x;
      uint32_t quarters = 0;
      if (touches_[i]) {
        const Entry e = Entry::of(sprites_[i].decode(), patch, 0);
        const uint2 colour = sprites_[i].colour();
        staged.first[place] = {split_in_halves(e.constant), split_in_halves(e.by_x),
                               split_in_halves(e.by_y), split_in_halves(e.a)};
        staged.second[place] = {split_in_halves(e.b), split_in_halves(e.c), colour.x, colour.y};
        quarters = quarters_reached(e);
      }
      staged.quarters[place] = static_cast<uint8_t>(quarters);
    }
    advance();
  }

 private:
  __device__ void advance() {
#pragma unroll
    for (uint32_t i = 0; i < kStagedEach; ++i) {
      touches_[i] = (later_[i] & bit_) != 0;
      if (touches_[i]) sprites_[i] = projected_.load_halved(splat_of(later_[i]));
    }
    load_listings();
  }
  __device__ void load_listings() {
#pragma unroll
    for (uint32_t i = 0; i < kStagedEach; ++i) {
      const uint32_t at = rest_.begin + i * kQuarterThreads + threadIdx.x;
      later_[i] = at < rest_.end ? listings_[at] : 0;
    }
    rest_.begin += kSegmentLength;
  }

  const Projected& projected_;
  const uint32_t* listings_;
  Range rest_;
  uint32_t bit_;
  std::array<uint32_t, kStagedEach> later_{};
  std::array<bool, kStagedEach> touches_{};
  std::array<HalvedSprite, kStagedEach> sprites_{};
};

// A warp lists the marked places of a segment, each plus kSegmentLength times its tag, and gives
// how many. Each lane brings a byte of both for eight places. The lowest bit of a byte is the mark.
__device__ __forceinline__ uint32_t list_marked(uint2 marks, uint2 tags, uint16_t* list) {
  constexpr uint32_t kEach = kSegmentLength / kWarp;
  const std::array own{marks.x & kEachByte, marks.y & kEachByte};
  const uint32_t count = (own[0] + own[1]) * kEachByte >> 24;
  const uint32_t end = warp_inclusive_sum(static_cast<int>(count));
  // The bytes of these count the marks before each place.
  const uint32_t low = own[0] * (kEachByte << 8);
  const uint32_t high = own[1] * (kEachByte << 8) + (own[0] * kEachByte >> 24) * kEachByte;
  uint16_t* first = list + (end - count);
#pragma unroll
  for (uint32_t i = 0; i < kEach; ++i) {
    const auto byte = [i](uint32_t lower, uint32_t upper) {
      return __byte_perm(i < 4 ? lower : upper, 0, 0x4440 + i % 4);
    };
    const uint32_t item = lane() * kEach + i + kSegmentLength * byte(tags.x, tags.y);
    if ((own[i / 4] & 1U << (8 * (i % 4))) != 0)
      first[byte(low, high)] = static_cast<uint16_t>(item);
  }
  return __shfl_sync(kAllLanes, end, kWarp - 1);
}

// By one warp, which also clears the marks.
__device__ __forceinline__ void note_painters(Staged& staged, SegmentNotes& notes) {
  uint2 bits{};
#pragma unroll
  for (uint8_t* marks : staged.painted) {
    const uint2 own = std::exchange(reinterpret_cast<uint2*>(marks)[lane()], {});
    bits = {bits.x | own.x, bits.y | own.y};
  }
  const auto any = [](uint32_t four) { return (four + 15 * kEachByte) >> 4; };
  notes.painter_count = list_marked({any(bits.x), any(bits.y)}, bits, notes.painters.data());
}

// By one warp, for the `count` segments from a list's first on.
__device__ __forceinline__ void queue_segments(const Segments& segments, SegmentCounts& counts,
                                               const Segment& first, uint32_t count) {
  constexpr uint32_t kManyPainters = 2 * kWarp;
#pragma unroll 1
  for (uint32_t i = lane(); i - lane() < count; i += kWarp) {
    Segment segment = first;
    segment.first_listing += i * kSegmentLength;
    segment.notes += i * kPatchesPerTile;
    const uint32_t painters = i < count ? segments.notes[segment.notes].painter_count : 0;
    const bool is_full = painters > kManyPainters;
    const uint32_t full = __ballot_sync(kAllLanes, is_full);
    const uint32_t sparse = __ballot_sync(kAllLanes, painters > 0) & ~full;
    const auto added = static_cast<uint32_t>(__popc(lane() == 0 ? full : sparse));
    uint32_t start = 0;
    if (lane() < 2 && added > 0)
      start = atomicAdd(lane() == 0 ? &counts.full : &counts.sparse, added);
    const uint32_t turn =
        __shfl_sync(kAllLanes, start, is_full ? 0 : 1) + rank_in(is_full ? full : sparse);
    if (painters > 0) (is_full ? segments.full(turn) : segments.sparse(turn)) = segment;
  }
}

// A lane's two pixels. Lanes with t = 2 hold their red and green, and those with t = 3 their blue.
template <bool kFast>
class QuarterPixels {
 public:
  __device__ QuarterPixels(const Frame& frame, const Patch& patch) {
    const uint32_t column = patch.left + pixel(0) % kPatchSize;
    const uint32_t row = patch.top + pixel(0) / kPatchSize;
    const uint32_t width = frame.camera.width;
    const uint32_t height = frame.camera.height;
    place_ = frame.pixel(static_cast<int>(column), static_cast<int>(row));
#pragma unroll
    for (uint32_t i = 0; i < 2; ++i) {
      const auto [x, y] = patch_offset(pixel(i));
      const uint32_t t = lane() % 4;
      const bool odd = t % 2 != 0;
      const float low = (odd ? x : 1) * (t < 2 ? 1 : odd ? -x : y);
      const float high = (odd ? y : x) * (t < 2 ? -y : 0);
      (i == 0 ? first_.x : first_.y) = pack_halves(low, low);
      (i == 0 ? second_.x : second_.y) = pack_halves(high, high);
      transmittance_[i] = (column < width) & (row + 2 * i < height) ? 1 : 0;
    }
  }

  [[nodiscard]] __device__ bool finished() const {
    return __all_sync(kAllLanes,
                      fmaxf(transmittance_[0], transmittance_[1]) <= kFinishedTransmittance);
  }

  // Gives whether the quarter has finished.
  __device__ bool add_segment(Staged& staged) {
    uint16_t* places = staged.places[warp()];
    const uint2 marks = reinterpret_cast<const uint2*>(staged.quarters)[lane()];
    const uint32_t count = list_marked({marks.x >> warp(), marks.y >> warp()}, {}, places);
    places[count + lane()] = kNobody;
    __syncwarp();
    const std::array<float, 2> before = transmittance_;
    float4 sums{};
    bool done = false;
    for (uint32_t first = 0; first < count && !done; first += kWarp) {
      if (count - first > kWarp / 2) {
        add_group<4>(staged, places + first, sums);
      } else {
        add_group<2>(staged, places + first, sums);
      }
      done = finished();
    }
    // Weights were rounded, but their true sum is known.
    const std::array<float2, 2> parts{{{sums.x, sums.y}, {sums.z, sums.w}}};
#pragma unroll
    for (uint32_t i = 0; i < 2; ++i) {
      const float weight = __shfl_sync(kAllLanes, parts[i].y, static_cast<int>(lane() | 3));
      const float scale =
          weight > 0 ? (before[i] - transmittance_[i]) * approximate_reciprocal(weight) : 0;
      colour_[i] = {fmaf(scale, parts[i].x, colour_[i].x), fmaf(scale, parts[i].y, colour_[i].y)};
    }
    return done;
  }

  __device__ void note(SegmentNotes& notes) const {
    if (lane() % 4 < 2) return;
#pragma unroll
    for (uint32_t i = 0; i < 2; ++i) {
      reinterpret_cast<float2*>(&notes.pixels[pixel(i)])[lane() % 2] = {
          colour_[i].x, holds_blue() ? transmittance_[i] : colour_[i].y};
    }
  }

  __device__ void finish(const Frame& frame, const Canvas& canvas) {
    if (lane() % 4 < 2) return;
    const Vec3f background = frame.objective.background;
    const uint32_t below = frame.pixel(0, 2);
    float* out = canvas.colour + (holds_blue() ? 2 * canvas.plane : 0) + place_;
#pragma unroll
    for (uint32_t i = 0; i < 2; ++i) {
      colour_[i].x += transmittance_[i] * (holds_blue() ? background.z : background.x);
      colour_[i].y += transmittance_[i] * background.y;
      out[i * below] = colour_[i].x;
      if (!holds_blue()) out[canvas.plane + i * below] = colour_[i].y;
    }
  }

 private:
  static __device__ bool holds_blue() { return lane() % 2 != 0; }
  // Its number in the patch.
  static __device__ uint32_t pixel(uint32_t i) {
    return (warp() / 2 * 4 + 2 * i + lane() / 16) * kPatchSize + warp() % 2 * 4 + lane() / 4 % 4;
  }

  // Product p has splats 2p and 2p + 1 of each run. Lane l fetches column l % 8 of product l / 8.
  template <uint32_t kProducts>
  __device__ void add_group(Staged& staged, const uint16_t* places, float4& sums) {
    constexpr uint32_t kRun = 2 * kProducts;
    constexpr float kBias = Coverage<kFast>::kBias;
    const uint32_t product = lane() / 8 % kProducts;
    const uint32_t run = lane() % 8 / 2;
    const uint32_t place = places[run * kRun + 2 * product + lane() % 2];
    const std::array<uint32_t, kProducts> first = load_half_tiles<kProducts>(&staged.first[place]);
    const std::array<uint32_t, kProducts> second =
        load_half_tiles<kProducts>(&staged.second[place]);

    std::array<std::array<float, kRun>, 2> weights{};
#pragma unroll
    for (uint32_t p = 0; p < kProducts; ++p) {
      float4 exponents{kBias, kBias, kBias, kBias};
      multiply_add_half_tiles(exponents, second_, second[p]);
      multiply_add_half_tiles(exponents, first_, first[p]);
      weights[0][2 * p] = Coverage<kFast>::of(exponents.x);
      weights[0][2 * p + 1] = Coverage<kFast>::of(exponents.y);
      weights[1][2 * p] = Coverage<kFast>::of(exponents.z);
      weights[1][2 * p + 1] = Coverage<kFast>::of(exponents.w);
    }
    std::array<uint32_t, 2> least{};  // A weight above it paints.
#pragma unroll
    for (uint32_t i = 0; i < 2; ++i) {
      float through = 1;
#pragma unroll
      for (float& weight : weights[i]) {
        weight *= through;
        through = fmaf(-kMaxAlphaF, weight, through);
      }
      const float beside = __shfl_xor_sync(kAllLanes, through, 1);
      const float across = __shfl_xor_sync(kAllLanes, through * beside, 2);
      float start = transmittance_[i];
      if ((lane() & 1) != 0) start *= beside;
      if ((lane() & 2) != 0) start *= across;
      least[i] = start > kDimTransmittance ? 0 : pack_halves(kLeastDimPaint, kLeastDimPaint);
      transmittance_[i] *= __fmul_rn(through * beside, across);
#pragma unroll
      for (float& weight : weights[i]) weight *= start;
    }

    uint32_t painters = 0;
#pragma unroll
    for (uint32_t p = 0; p < kProducts; ++p) {
      const uint2 packed{pack_halves(weights[0][2 * p], weights[0][2 * p + 1]),
                         pack_halves(weights[1][2 * p], weights[1][2 * p + 1])};
      multiply_add_half_tiles(sums, packed, transpose_half_tile(second[p]));
      painters |= (halves_above(packed.x, least[0]) | halves_above(packed.y, least[1])) &
                  0x00010001U << (4 * p);
    }
    painters = warp_or(painters << lane() % 4);
    if ((painters >> (lane() % 2 * 16 + 4 * product + run) & 1) != 0)
      staged.painted[warp()][place] = static_cast<uint8_t>(1U << warp());
  }

  uint32_t place_ = 0;        // Of the first, in the canvas.
  uint2 first_{}, second_{};  // The monomials that go with Staged's.
  std::array<float, 2> transmittance_{};
  std::array<float2, 2> colour_{};
};

__device__ __forceinline__ void fill_background(const Frame& frame, const Patch& patch,
                                                const Canvas& canvas) {
  const uint32_t pixel = frame.pixel(patch.x, patch.y);
  const auto [red, green, blue] = frame.objective.background;
  twin_at(canvas.colour, pixel) = {{red, red}};
  twin_at(canvas.colour, canvas.plane + pixel) = {{green, green}};
  twin_at(canvas.colour, 2 * canvas.plane + pixel) = {{blue, blue}};
}

template <bool kFast>
__global__ void __launch_bounds__(kQuarterThreads, 7)
    blend_segments(Context context, Projected projected, Tiles tiles, Canvas canvas,
                   Segments segments) {
  __shared__ Staged staged;
  const Frame& frame = context.frame();
  const auto [tile, list] = tiles.in_turn(context, blockIdx.x / kPatchesPerTile);
  const uint32_t which = blockIdx.x % kPatchesPerTile;
  if (list.begin == list.end) {
    if (which == 0 && tile != kNoTile)
      fill_background(frame, Patch::of(frame, tile, warp()), canvas);
    return;
  }
  SegmentReader reader(projected, tiles.listings, list, which);
  const Patch patch = Patch::of(frame, tile, which);
  QuarterPixels<kFast> pixels(frame, patch);
  if (threadIdx.x == 0) {
    staged.first[kNobody] = {split_in_halves(2 * kLog2MinAlpha), 0, 0, 0};
    staged.second[kNobody] = {};
  }
  reinterpret_cast<uint2*>(staged.painted[warp()])[lane()] = {};

  const uint32_t first_notes = first_notes_of(tile, list, which);
  const uint32_t count = divide_up(list.end - list.begin, kSegmentLength);
  SegmentNotes* notes = segments.notes + first_notes;
  uint32_t reached = 0;
  for (bool finished = false;; notes += kPatchesPerTile) {
    reader.stage(staged, patch);
    __syncthreads();
    if (!finished) finished = pixels.add_segment(staged);
    const bool goes_on = __syncthreads_or(!finished) != 0;
    if (warp() == (blockIdx.x + reached) % kQuarters) note_painters(staged, *notes);
    if (++reached == count || !goes_on) break;
    pixels.note(notes[kPatchesPerTile]);
  }
  pixels.finish(frame, canvas);
  pixels.note(segments.notes[first_notes]);

  __syncthreads();
  if (warp() != 0) return;
  queue_segments(
      segments, context.control->outcome.segments,
      {static_cast<uint16_t>(patch.left / kPatchSize),
       static_cast<uint16_t>(patch.top / kPatchSize), list.begin, first_notes, first_notes},
      reached);
}

void blend_on_tensor_cores(Pipeline& pipeline) {
  if (!pipeline.is_segmented(pipeline.layer_in_hand)) {
    Registration<StageCode>::find("forward", "f32")(pipeline);
    return;
  }
  pipeline.launch(
      pipeline.options->is("fast_math", "true") ? blend_segments<true> : blend_segments<false>,
      {pipeline.limits.tiles * kPatchesPerTile, kQuarterThreads}, pipeline.projected(),
      pipeline.tiles(), pipeline.canvas(), segments_of(pipeline));
}

const Registration<StageCode> kForwardTensor{"forward", "tensor", blend_on_tensor_cores};

}  // namespace
}  // namespace splat::cuda
