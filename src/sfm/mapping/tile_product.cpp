// Highway compiles this file once for each instruction set.
#include "sfm/mapping/tile_product.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sfm/mapping/tile_product.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
// Only after that.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace splat::sfm::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<double, 8> kDoubles;
constexpr int kLanes = hn::MaxLanes(kDoubles);

// Twelve sums stay in registers.
void subtract_product(const double* a, const double* b, double* c) {
  constexpr int kWide = 6;
  for (int x = 0; x < kTileSide; x += kWide) {
    for (int y = 0; y < kTileSide; y += 2 * kLanes) {
      const auto place = [&](int i) { return c + (x + i / 2) * kTileSide + y + i % 2 * kLanes; };
      hn::Vec<decltype(kDoubles)> sums[2 * kWide];
#pragma GCC unroll 12
      for (int i = 0; i < 2 * kWide; ++i) sums[i] = hn::LoadU(kDoubles, place(i));
      for (int k = 0; k < kTileSide * kTileSide; k += kTileSide) {
#pragma GCC unroll 12
        for (int i = 0; i < 2 * kWide; ++i) {
          sums[i] = hn::NegMulAdd(hn::LoadU(kDoubles, a + k + y + i % 2 * kLanes),
                                  hn::Set(kDoubles, b[k + x + i / 2]), sums[i]);
        }
      }
#pragma GCC unroll 12
      for (int i = 0; i < 2 * kWide; ++i) hn::StoreU(sums[i], kDoubles, place(i));
    }
  }
}

// From the vector that holds `first` on. What lies before `first` in `from` must be zero.
HWY_INLINE void subtract_multiple(const double* from, double factor, int first, double* to) {
  for (int y = first / kLanes * kLanes; y < kTileSide; y += kLanes) {
    hn::StoreU(hn::NegMulAdd(hn::LoadU(kDoubles, from + y), hn::Set(kDoubles, factor),
                             hn::LoadU(kDoubles, to + y)),
               kDoubles, to + y);
  }
}

void invert_factor(double* tile) {
  double factor[kTileSide][kTileSide] = {};  // Below the diagonal.
  double inverse[kTileSide];                 // Of the diagonal.
  for (int k = 0; k < kTileSide; ++k) {
    const double* column = tile + k * kTileSide;
    inverse[k] = 1 / std::sqrt(column[k]);
    for (int y = k + 1; y < kTileSide; ++y) factor[k][y] = column[y] * inverse[k];
    for (int x = k + 1; x < kTileSide; ++x) {
      subtract_multiple(factor[k], factor[k][x], x, tile + x * kTileSide);
    }
  }
  std::fill_n(tile, kTileSide * kTileSide, 0);
  for (int k = 0; k < kTileSide; ++k) {
    tile[k * kTileSide + k] = 1;
    for (int x = 0; x <= k; ++x) {
      double* column = tile + x * kTileSide;
      subtract_multiple(factor[k], column[k] *= inverse[k], k + 1, column);
    }
  }
}

}  // namespace
}  // namespace splat::sfm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splat::sfm {

HWY_EXPORT(subtract_product);
HWY_EXPORT(invert_factor);

void subtract_tile_product(const double* a, const double* b, double* c) {
  HWY_DYNAMIC_DISPATCH(subtract_product)(a, b, c);
}

void invert_tile_factor(double* tile) { HWY_DYNAMIC_DISPATCH(invert_factor)(tile); }

}  // namespace splat::sfm
#endif
