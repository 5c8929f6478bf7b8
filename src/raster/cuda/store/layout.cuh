// How splats lie in device memory.
//
// A table gives each splat a row of 16-byte cells. The rows of 32 neighbours are interleaved cell
// by cell, so that a thread per splat reads and writes whole cache lines. Values go in groups of
// eight:
//
//   core 0   mean.xyz, opacity logit, log scale.xyz, constant band's red
//   core 1   rotation.wxyz, constant band's green and blue, two zeros
//   band n   the higher SH coefficients in order, RGB by RGB, padded with zeros
#pragma once

#include <array>

#include "gpu/cuda/warp.cuh"
#include "math/projection.h"
#include "math/sh.h"

namespace splat::cuda {

inline constexpr int kGroupSize = 8;
inline constexpr int kCoreGroups = 2;
inline constexpr int kCoreValues = 14;
inline constexpr int kOpacityValue = 3;  // Its place in core group 0.

using Group = std::array<float, kGroupSize>;
using Core = std::array<Group, kCoreGroups>;

SPLAT_HOST_DEVICE constexpr int band_values(int degree) { return 3 * (sh_count(degree) - 1); }
SPLAT_HOST_DEVICE constexpr int band_groups(int degree) {
  return divide_up(band_values(degree), kGroupSize);
}
inline constexpr int kMaxBandGroups = band_groups(kMaxShDegree);

struct Row {
  uint4* first;

  __device__ uint4& operator[](int cell) const { return first[static_cast<size_t>(cell) * kWarp]; }
};

struct Table {
  uint4* cells;
  int columns;  // A table of moments may end after its core.

  // The same rows, from that column on.
  [[nodiscard]] Table from(int column) const { return {cells + size_t{kWarp} * column, columns}; }
  [[nodiscard]] __device__ Row row(uint32_t splat) const {
    return {cells + static_cast<size_t>(splat - splat % kWarp) * columns + splat % kWarp};
  }
};

struct Tables {
  Table parameters, first_moments, second_moments;
};

// Sixteen bits that are added to each value of a group, below the last bit kept before truncating.
// Random bits round without bias, so that updates smaller than a 16-bit step still add up.
using Dither = uint32_t;

inline constexpr Dither kToNearest = 0x8000;

// A format is a group as it is stored.
struct Single {
  static constexpr int kCells = 2;
  uint4 low, high;

  static __device__ Single load(Row row, int cell) { return {row[cell], row[cell + 1]}; }
  static __device__ void store(Row row, int cell, const Group& v, Dither /*dither*/) {
    const auto bits = [&](int i) { return __float_as_uint(v[i]); };
    row[cell] = {bits(0), bits(1), bits(2), bits(3)};
    row[cell + 1] = {bits(4), bits(5), bits(6), bits(7)};
  }
  [[nodiscard]] __device__ Group values() const {
    return {__uint_as_float(low.x),  __uint_as_float(low.y),  __uint_as_float(low.z),
            __uint_as_float(low.w),  __uint_as_float(high.x), __uint_as_float(high.y),
            __uint_as_float(high.z), __uint_as_float(high.w)};
  }
};

template <class Pair>
struct SixteenBits {
  static constexpr int kCells = 1;
  uint4 bits;

  static __device__ SixteenBits load(Row row, int cell) { return {row[cell]}; }
  static __device__ void store(Row row, int cell, const Group& v, Dither dither) {
    const auto pair = [&](int i) {
      return Pair::truncate(__float_as_uint(v[i]) + (dither >> Pair::kDitherShift),
                            __float_as_uint(v[i + 1]) + (dither >> Pair::kDitherShift));
    };
    row[cell] = {pair(0), pair(2), pair(4), pair(6)};
  }
  [[nodiscard]] __device__ Group values() const {
    const float2 a = Pair::widen(bits.x);
    const float2 b = Pair::widen(bits.y);
    const float2 c = Pair::widen(bits.z);
    const float2 d = Pair::widen(bits.w);
    return {a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y};
  }
};

struct HalfPair {
  static constexpr int kDitherShift = 3;
  static __device__ uint32_t truncate(uint32_t a, uint32_t b) {
    return pack_halves_toward_zero(__uint_as_float(a), __uint_as_float(b));
  }
  static __device__ float2 widen(uint32_t bits) { return unpack_halves(bits); }
};

struct BFloatPair {
  static constexpr int kDitherShift = 0;
  static __device__ uint32_t truncate(uint32_t a, uint32_t b) { return __byte_perm(a, b, 0x7632); }
  static __device__ float2 widen(uint32_t bits) {
    return {__uint_as_float(bits << 16), __uint_as_float(bits & 0xffff0000U)};
  }
};

// A table's formats, and where its groups start.
template <class CoreFormat, class BandFormat>
struct Layout {
  using BandGroup = BandFormat;

  static SPLAT_HOST_DEVICE constexpr int core_cell(int group) { return group * CoreFormat::kCells; }
  static SPLAT_HOST_DEVICE constexpr int band_cell(int group) {
    return core_cell(kCoreGroups) + group * BandFormat::kCells;
  }
  static constexpr int columns(int degree) { return band_cell(band_groups(degree)); }

  static __device__ CoreFormat core(Row row, int group) {
    return CoreFormat::load(row, core_cell(group));
  }
  static __device__ BandFormat band(Row row, int group) {
    return BandFormat::load(row, band_cell(group));
  }
  static __device__ void set_core(Row row, int group, const Group& values,
                                  Dither dither = kToNearest) {
    CoreFormat::store(row, core_cell(group), values, dither);
  }
  static __device__ void set_band(Row row, int group, const Group& values,
                                  Dither dither = kToNearest) {
    BandFormat::store(row, band_cell(group), values, dither);
  }
};

// Any table of parameters has this core.
using FullLayout = Layout<Single, Single>;

// The variants of the option `state`.
struct Fp32State {
  using Parameters = FullLayout;
  using Moments = FullLayout;
};
struct HalfState {
  using Parameters = Layout<Single, SixteenBits<HalfPair>>;
  using Moments = Layout<SixteenBits<BFloatPair>, SixteenBits<BFloatPair>>;
};

// Calls `apply(group, fetched)` for each band group of `degree`, with `fetch(group)` some groups
// ahead so that its loads are in flight meanwhile.
template <int kAhead, class Fetch, class Apply>
__device__ __forceinline__ void for_each_band_group(int degree, const Fetch& fetch,
                                                    const Apply& apply) {
  const int groups = band_groups(degree);
  std::array<decltype(fetch(0)), kMaxBandGroups> fetched;
#pragma unroll
  for (int group = 0; group < kAhead; ++group) {
    if (group < groups) fetched[group] = fetch(group);
  }
#pragma unroll
  for (int group = 0; group < kMaxBandGroups; ++group) {
    if (group >= groups) break;
    if (group + kAhead < lesser(groups, kMaxBandGroups))
      fetched[group + kAhead] = fetch(group + kAhead);
    apply(group, fetched[group]);
  }
}

__device__ __forceinline__ Core load_core(Row parameters) {
  return {FullLayout::core(parameters, 0).values(), FullLayout::core(parameters, 1).values()};
}

__device__ __forceinline__ Geometry<float> geometry_of(const Core& c) {
  return {{c[0][0], c[0][1], c[0][2]},
          {c[0][4], c[0][5], c[0][6]},
          {c[1][0], c[1][1], c[1][2], c[1][3]},
          c[0][kOpacityValue]};
}

__device__ __forceinline__ Vec3f constant_band_of(const Core& c) {
  return {c[0][7], c[1][4], c[1][5]};
}

__device__ __forceinline__ Core core_of(const Geometry<float>& g, Vec3f constant) {
  return {
      Group{g.mean.x, g.mean.y, g.mean.z, g.opacity_logit, g.log_scale.x, g.log_scale.y,
            g.log_scale.z, constant.x},
      Group{g.rotation.w, g.rotation.x, g.rotation.y, g.rotation.z, constant.y, constant.z, 0, 0}};
}

}  // namespace splat::cuda
