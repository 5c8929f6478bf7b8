// Highway compiles this file once for each instruction set. The loops over the formulas of sift.h
// are left to the compiler's vectoriser; HWY_FLATTEN takes the formulas into the instruction set.
#include "sfm/features/cpu/kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sfm/features/cpu/kernels.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
// Only after that.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace splat::sfm::sift::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kRun / 4> kFloats;
constexpr int kLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;

HWY_INLINE Floats load(const float* from) { return hn::LoadU(kFloats, from); }

HWY_FLATTEN void grey_row(const Photo& photo, int y, float* HWY_RESTRICT scratch,
                          float* HWY_RESTRICT out) {
  const int width = photo.width;
  if (!Layout{width, photo.height}.doubled()) {
    const Rgba8* row = &photo.at(0, y);
    for (int x = 0; x < width; ++x) out[x] = grey_of(row[x]);
    return;
  }
  const Rgba8* nearer = &photo.at(0, y / 2);
  const Rgba8* farther = &photo.at(0, farther_pixel(y, photo.height));
  for (int x = 0; x < width; ++x) {
    scratch[x] = doubled_sample(grey_of(nearer[x]), grey_of(farther[x]));
  }
  scratch[-1] = scratch[0];
  scratch[width] = scratch[width - 1];
  for (ptrdiff_t x = 0; x < width; ++x) {
    out[2 * x] = doubled_sample(scratch[x], scratch[x - 1]);
    out[2 * x + 1] = doubled_sample(scratch[x], scratch[x + 1]);
  }
}

// `line(i)` is what tap i weighs. Four vectors at a time keep the multipliers busy.
template <class Line>
HWY_INLINE void convolve(const Line& line, const Taps& taps, int radius, int width, float* out) {
  for (int x = 0; x < width; x += 4 * kLanes) {
    Floats sums[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      sums[i] = hn::Mul(hn::Set(kFloats, taps[0]), load(line(0) + x + i * kLanes));
    }
    for (int tap = 1; tap <= radius; ++tap) {
      const Floats weight = hn::Set(kFloats, taps[tap]);
      const float* before = line(-tap) + x;
      const float* after = line(tap) + x;
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) {
        const Floats pair = hn::Add(load(before + i * kLanes), load(after + i * kLanes));
        sums[i] = hn::MulAdd(weight, pair, sums[i]);
      }
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) hn::StoreU(sums[i], kFloats, out + x + i * kLanes);
  }
}

void blur_row(const float* const* rows, const Taps& taps, int radius, int width, float* scratch,
              float* out) {
  convolve([rows](int i) { return rows[i]; }, taps, radius, width, scratch);
  std::fill_n(scratch - kMostRadius, kMostRadius, scratch[0]);
  std::fill_n(scratch + width, kMostRadius, scratch[width - 1]);
  convolve([scratch](int i) { return scratch + i; }, taps, radius, width, out);
}

void subtract_row(const float* a, const float* b, int width, float* out) {
  for (int x = 0; x < width; x += kLanes) {
    hn::StoreU(hn::Sub(load(a + x), load(b + x)), kFloats, out + x);
  }
}

// The range of a sample's neighbours, widened to the least contrast.
struct Bounds {
  Floats low, high;

  HWY_INLINE void take(const float* from) {
    low = hn::Min(low, load(from));
    high = hn::Max(high, load(from));
  }
  HWY_INLINE void take_around(const std::array<const float*, 3>& rows, int x) {
#pragma GCC unroll 3
    for (const float* row : rows) {
      take(row + x - 1);
      take(row + x + 1);
    }
    take(rows[0] + x);
    take(rows[2] + x);
  }
  [[nodiscard]] HWY_INLINE auto exclude(Floats value) const {
    return hn::Or(hn::Lt(value, low), hn::Gt(value, high));
  }
};

int find_extrema(const DifferenceRows& rows, int level, int width, int* columns) {
  int count = 0;
  for (int x = 1; x < width - 1; x += kLanes) {
    const Floats centre = load(rows[level][1] + x);
    Bounds bounds{hn::Set(kFloats, -kLeastContrast), hn::Set(kFloats, kLeastContrast)};
    bounds.take(rows[level - 1][1] + x);
    bounds.take(rows[level + 1][1] + x);
    bounds.take_around(rows[level], x);
    if (hn::AllFalse(kFloats, bounds.exclude(centre))) continue;
    bounds.take_around(rows[level - 1], x);
    bounds.take_around(rows[level + 1], x);
    std::array<uint8_t, 8> bytes{};
    hn::StoreMaskBits(kFloats, bounds.exclude(centre), bytes.data());
    for (uint32_t bits = bytes[0] | bytes[1] << 8; bits != 0; bits &= bits - 1) {
      const int column = x + std::countr_zero(bits);
      if (column < width - 1) columns[count++] = column;
    }
  }
  return count;
}

// Rows are kPatch apart, so the last of each means nothing.
struct Gradients {
  std::array<float, kGradients * kPatch> lengths, turns;
};

HWY_NOINLINE HWY_FLATTEN Gradients gradients_in(Plane plane, Frame frame) {
  constexpr int kSamples = kPatch * kPatch;
  std::array<int, kSamples> firsts;
  std::array<float, kSamples> rights;
  std::array<float, kSamples> downs;
  for (int i = 0; i < kSamples; ++i) {
    const Footprint at = footprint(plane, frame, i);
    firsts[i] = at.first;
    rights[i] = at.right;
    downs[i] = at.down;
  }
  std::array<float, kSamples + 1> patch;
  for (int i = 0; i < kSamples; ++i) patch[i] = resampled(plane, {firsts[i], rights[i], downs[i]});
  patch.back() = 0;
  Gradients gradients;
  for (int i = 0; i < kGradients * kPatch; ++i) {
    const Gradient gradient = gradient_at(patch.data(), i);
    gradients.lengths[i] = gradient.length;
    gradients.turns[i] = gradient.turns;
  }
  return gradients;
}

HWY_FLATTEN Orientations orient(Plane plane, const Blob& blob, const Weights& weights) {
  const Gradients gradients = gradients_in(plane, orienting_frame(blob));
  std::array<float, kDirections> votes{};
  for (int i = 0; i < kGradients * kPatch; ++i) {
    const Vote vote = vote_of({gradients.lengths[i], gradients.turns[i]}, weights.orienting[i]);
    votes[vote.bin % kDirections] += vote.here;
    votes[(vote.bin + 1) % kDirections] += vote.next;
  }
  std::array<float, kDirections> smooth;
  for (int bin = 0; bin < kDirections; ++bin) smooth[bin] = smoothed_votes(votes.data(), bin);
  return peaks_of(smooth.data());
}

// Adds up kBinSpan runs of `kSize` floats for each of four bins.
template <int kSize>
HWY_INLINE void pool(const float* HWY_RESTRICT from, float* HWY_RESTRICT to,
                     const Weights& weights) {
  constexpr hn::CappedTag<float, 8> kTag;
  for (int bin = 0; bin < 4; ++bin) {
    for (int i = 0; i < kSize; i += hn::MaxLanes(kTag)) {
      auto sum = hn::Zero(kTag);
#pragma GCC unroll 6
      for (int k = 0; k < kBinSpan; ++k) {
        const auto run = hn::LoadU(kTag, from + (kBinStep * bin + k) * kSize + i);
        sum = hn::MulAdd(hn::Set(kTag, weights.bins[bin][k]), run, sum);
      }
      hn::StoreU(sum, kTag, to + bin * kSize + i);
    }
  }
}

HWY_FLATTEN Descriptor describe(Plane plane, const Blob& blob, float turns,
                                const Weights& weights) {
  const Gradients gradients = gradients_in(plane, describing_frame(blob, turns));
  std::array<float, kGradients * 32> rows;
  for (int y = 0; y < kGradients; ++y) {
    std::array<float, kGradients * 8> shares;
    for (int x = 0; x < kGradients; ++x) {
      const Gradient gradient{gradients.lengths[y * kPatch + x], gradients.turns[y * kPatch + x]};
#pragma GCC unroll 1
      for (int i = 0; i < 8; ++i) shares[8 * x + i] = share_of(gradient, i);
    }
    pool<8>(shares.data(), &rows[32 * y], weights);
  }
  std::array<float, 128> sums;
  pool<32>(rows.data(), sums.data(), weights);

  Floats squares = hn::Zero(kFloats);
  for (int i = 0; i < 128; i += kLanes) {
    squares = hn::MulAdd(load(&sums[i]), load(&sums[i]), squares);
  }
  const Floats most =
      hn::Mul(hn::Set(kFloats, kMostShare), hn::Sqrt(hn::SumOfLanes(kFloats, squares)));
  Floats totals = hn::Zero(kFloats);
  for (int i = 0; i < 128; i += kLanes) {
    hn::StoreU(hn::Min(load(&sums[i]), most), kFloats, &sums[i]);
    totals = hn::Add(totals, load(&sums[i]));
  }
  const float total = hn::GetLane(hn::SumOfLanes(kFloats, totals));
  Descriptor descriptor;
  for (int i = 0; i < 128; ++i) descriptor[i] = descriptor_byte(sums[i], total);
  return descriptor;
}

const Kernels* table() {
  static const Kernels all{HWY_TARGET,   grey_row, blur_row, subtract_row,
                           find_extrema, orient,   describe};
  return &all;
}

}  // namespace
}  // namespace splat::sfm::sift::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splat::sfm::sift {

HWY_EXPORT(table);

const Kernels& kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace splat::sfm::sift
#endif
