// The backward pass over segments. A warp takes one from the queue and blends its painters again,
// front to back, 32 at a time.
//
// Eight lanes take each quarter of the patch, two pixels apiece, and walk only the splats that
// painted that quarter. Their terms meet in shared memory, and are summed over the patch as in
// tensor_sums.cuh.
#include "raster/cuda/step/segments.cuh"
#include "raster/cuda/step/tensor_sums.cuh"

namespace splat::cuda {
namespace {

constexpr uint32_t kWalkThreads = 128;
constexpr uint32_t kQuarterLanes = kWarp / kQuarters;
constexpr uint32_t kStepsInFlight = 4;
constexpr uint32_t kAbsent = kWarp;  // The entry that fills out a walk, and the row of zeros.

struct Workbench {
  // A row for each step of the walks. Its length keeps neighbours in different banks.
  struct alignas(16) Row {
    std::array<uint32_t, kWarp> g, weight;  // Of each lane's two pixels.
    uint4 padding;
  };
  std::array<Row, kWarp + 1> rows;
  std::array<Entry, kWarp + 1> entries;
  alignas(
      16) uint8_t walks[kQuarters + 1][kWarp];  // Each quarter's entries, and room to read ahead.
};

// The number in the patch of a lane's first pixel.
__device__ __forceinline__ uint32_t pixel_of_lane(uint32_t lane) {
  const uint32_t quarter = lane / kQuarterLanes;
  return (quarter / 2 * 4 + lane % kQuarterLanes / 2) * kPatchSize + quarter % 2 * 4 + lane % 2 * 2;
}

// Both members are kMaxAlpha times what their names say, which suits Coverage.
template <bool kFast>
struct ReblendedPixels {
  std::array<float, 2> transmittance;
  std::array<float, 2> to_come;  // The gradient, dotted with the colour that is yet to be added.

  __device__ ReblendedPixels(const Segments& segments, const Segment& segment,
                             const LanePixels& pixels) {
#pragma unroll
    for (uint32_t i = 0; i < 2; ++i) {
      const uint32_t pixel = pixel_of_lane(lane()) + i;
      const float4 end = segments.notes[segment.first_notes].pixels[pixel];
      const float4 start = segment.notes != segment.first_notes
                               ? segments.notes[segment.notes].pixels[pixel]
                               : float4{0, 0, 0, pixels.inside[i] ? 1.0F : 0.0F};
      transmittance[i] = kMaxAlphaF * start.w;
      to_come[i] = kMaxAlphaF * dot(pixels.gradient[i],
                                    Vec3f{end.x - start.x, end.y - start.y, end.z - start.z});
    }
  }

  __device__ Terms add(const Entry& entry, const LanePixels& pixels) {
    const std::array<float, 2> exponents = entry.log2_alphas(pixels.offset);
    Terms terms{};
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const float coverage = Coverage<kFast>::of(exponents[i]);
      const bool is_open = transmittance[i] > kMaxAlphaF * kFinishedTransmittance;
      const float weight = coverage * transmittance[i];
      const float own = weight * dot(entry.colour, pixels.gradient[i]);
      transmittance[i] = fmaf(-kMaxAlphaF, weight, transmittance[i]);
      to_come[i] = fmaf(-kMaxAlphaF, own, to_come[i]);
      const float g = fmaf(-weight * reciprocal<kFast>(transmittance[i]), to_come[i], own);
      terms.weight[i] = weight;
      terms.g[i] = coverage < 1 && is_open ? g : 0.0F;
    }
    return terms;
  }
};

// Reads a segment's painters 32 at a time, a lane each. Each of the three dependent loads runs a
// batch ahead of the next.
class PainterReader {
 public:
  __device__ PainterReader(const Projected& projected, const uint32_t* listings,
                           const SegmentNotes& notes)
      : projected_(projected),
        listings_(listings),
        notes_(notes),
        count_(notes.painter_count),
        painters_{painter(0), painter(kWarp), painter(2 * kWarp)},
        listing_{listing(0, painters_[0]), listing(kWarp, painters_[1])},
        sprite_(projected.load_halved(splat_of(listing_[0]))) {}

  [[nodiscard]] __device__ uint32_t count() const { return count_; }

  struct Item {
    Entry entry;
    uint32_t quarters;  // None past the end.
  };

  // Painter first + lane. Call for each batch in turn.
  __device__ Item take(uint32_t first, const Patch& patch) {
    const Item item{Entry::of(sprite_.decode(), patch, splat_of(listing_[0])),
                    first + lane() < count_ ? painters_[0] / kSegmentLength : 0};
    sprite_ = projected_.load_halved(splat_of(listing_[1]));
    listing_ = {listing_[1], listing(first + 2 * kWarp, painters_[2])};
    painters_ = {painters_[1], painters_[2], painter(first + 3 * kWarp)};
    return item;
  }

 private:
  [[nodiscard]] __device__ uint32_t painter(uint32_t first) const {
    return notes_.painters[(first + lane()) % kSegmentLength];
  }
  [[nodiscard]] __device__ uint32_t listing(uint32_t first, uint32_t painter) const {
    return first + lane() < count_ ? listings_[painter % kSegmentLength] : 0;
  }

  const Projected& projected_;
  const uint32_t* listings_;
  const SegmentNotes& notes_;
  uint32_t count_;
  std::array<uint32_t, 3> painters_;
  std::array<uint32_t, 2> listing_;
  HalvedSprite sprite_;
};

struct Walks {
  uint32_t steps;  // Of the longest.
  uint32_t rows;   // A byte for each quarter: the step at which it takes the lane's entry.
};

__device__ __forceinline__ Walks plan_walks(Workbench& bench, uint32_t quarters) {
  reinterpret_cast<uint32_t*>(bench.walks)[lane()] = kAbsent * 0x01010101U;
  __syncwarp();
  Walks walks{};
#pragma unroll
  for (uint32_t quarter = 0; quarter < kQuarters; ++quarter) {
    const bool paints = (quarters >> quarter & 1) != 0;
    const uint32_t painters = __ballot_sync(kAllLanes, paints);
    const uint32_t step = rank_in(painters);
    if (paints) bench.walks[quarter][step] = static_cast<uint8_t>(lane());
    walks.rows += (paints ? step : kAbsent) << (8 * quarter);
    walks.steps = greater<uint32_t>(walks.steps, __popc(painters));
  }
  __syncwarp();
  return walks;
}

template <bool kFast>
__device__ __forceinline__ void walk_quarters(Workbench& bench, uint32_t steps,
                                              const LanePixels& pixels,
                                              ReblendedPixels<kFast>& state) {
  const auto* walk = reinterpret_cast<const uint32_t*>(bench.walks[lane() / kQuarterLanes]);
  Workbench::Row* rows = bench.rows.data();
  uint32_t next = *walk;
#pragma unroll 1
  for (uint32_t step = 0; step < steps; step += kStepsInFlight, rows += kStepsInFlight) {
    std::array<Entry, kStepsInFlight> group;
#pragma unroll
    for (uint32_t i = 0; i < kStepsInFlight; ++i)
      group[i] = bench.entries[__byte_perm(next, 0, 0x4440 + i)];
    next = *++walk;
#pragma unroll
    for (uint32_t i = 0; i < kStepsInFlight; ++i) {
      const Terms terms = state.add(group[i], pixels);
      rows[i].g[lane()] = pack_bfloats(terms.g[0], terms.g[1]);
      rows[i].weight[lane()] = pack_bfloats(terms.weight[0], terms.weight[1]);
    }
  }
  __syncwarp();
}

// For 16 entries from `first` on. A product takes a quarter.
__device__ __forceinline__ GroupSums sum_group(const Workbench& bench, const PixelColumns& columns,
                                               uint32_t rows, uint32_t first, bool observed) {
  rows = __shfl_sync(kAllLanes, rows, static_cast<int>(first + lane() % kReduceGroup));
  std::array<uint4, kProducts> g{};
  std::array<uint4, kProducts> weights{};
#pragma unroll
  for (uint32_t quarter = 0; quarter < kQuarters; ++quarter) {
    const Workbench::Row& row = bench.rows[__byte_perm(rows, 0, 0x4440 + quarter)];
    const uint32_t from = quarter * kQuarterLanes + lane() / kReduceGroup * 4;
    const auto load = [from](const std::array<uint32_t, kWarp>& terms) {
      const auto [x, y, z, w] = load_half_tiles<4>(reinterpret_cast<const uint4*>(&terms[from]));
      return uint4{x, y, z, w};
    };
    g[quarter] = load(row.g);
    weights[quarter] = load(row.weight);
  }
  return columns.sum(g, weights, observed);
}

template <bool kFast>
__global__ void __launch_bounds__(kWalkThreads, 5)
    blend_segments_backward(Context context, BackwardInput in, Segments segments, Sums sums) {
  __shared__ Workbench benches[kWalkThreads / kWarp];
  Workbench& bench = benches[warp()];
  bench.rows[kAbsent].g[lane()] = bench.rows[kAbsent].weight[lane()] = 0;
  if (lane() == 0)
    bench.entries[kAbsent] = {.constant = 2 * kLog2MinAlpha + Coverage<kFast>::kBias};
  auto* batch = reinterpret_cast<SumList*>(bench.rows.data());
  const Frame& frame = context.frame();
  SegmentCounts& counts = context.control->outcome.segments;
  const SegmentCounts queued = counts;

  while (true) {
    uint32_t turn = lane() == 0 ? atomicAdd(&counts.taken, 1U) : 0;
    turn = __shfl_sync(kAllLanes, turn, 0);
    if (turn >= queued.full + queued.sparse) return;
    const Segment segment =
        turn < queued.full ? segments.full(turn) : segments.sparse(turn - queued.full);
    const Patch patch{segment.column * kPatchSize, segment.row * kPatchSize};
    PainterReader reader(in.projected, in.tiles.listings + segment.first_listing,
                         segments.notes[segment.notes]);
    const LanePixels pixels = load_lane_pixels(frame, patch, in.canvas, pixel_of_lane(lane()));
    ReblendedPixels<kFast> state(segments, segment, pixels);
    const PixelColumns columns(pixels, reinterpret_cast<uint2*>(bench.rows.data()),
                               [](uint32_t product, uint32_t half) {
                                 return product * kQuarterLanes + 4 * half + lane() % 4;
                               });

    for (uint32_t first = 0; first < reader.count(); first += kWarp) {
      const uint32_t size = lesser(reader.count() - first, kWarp);
      auto [entry, quarters] = reader.take(first, patch);
      entry.constant += Coverage<kFast>::kBias;
      bench.entries[lane()] = entry;
      const Walks walks = plan_walks(bench, quarters);
      walk_quarters(bench, walks.steps, pixels, state);

      const GroupSums lower = sum_group(bench, columns, walks.rows, 0, pixels.observed);
      GroupSums upper{};
      if (size > kReduceGroup)
        upper = sum_group(bench, columns, walks.rows, kReduceGroup, pixels.observed);
      __syncwarp();
      const uint32_t n = lane() / 4;
      lower.store(batch[n], batch[n + 8]);
      upper.store(batch[kReduceGroup + n], batch[kReduceGroup + n + 8]);
      __syncwarp();
      const Entry& own = bench.entries[lane()];
      if (lane() < size) sums.add(own.tag, about_splat(batch[lane()], own));
      __syncwarp();
    }
  }
}

}  // namespace

void launch_segments_backward(Pipeline& pipeline) {
  constexpr uint32_t kEnoughToFillACard = 1024;
  pipeline.launch(
      pipeline.options->is("fast_math", "true") ? blend_segments_backward<true>
                                                : blend_segments_backward<false>,
      {lesser(kPatchesPerTile * pipeline.limits.tiles, kEnoughToFillACard), kWalkThreads},
      backward_input(pipeline), segments_of(pipeline), pipeline.sums());
}

}  // namespace splat::cuda
