// The kernels that blur a picture and find its blobs.
#pragma once

#include "gpu/cuda/warp.cuh"
#include "sfm/features/sift.h"

namespace splat::sfm::sift {

// Octave follows octave, and within each, level follows level.
struct Pyramid {
  Layout layout;
  const Rgba8* photo;
  float* samples;

  [[nodiscard]] SPLAT_HOST_DEVICE int stride(int octave) const {
    return divide_up(layout.width(octave), 8) * 8;
  }
  [[nodiscard]] SPLAT_HOST_DEVICE size_t offset(int octave, int level) const {
    size_t before = static_cast<size_t>(level) * stride(octave) * layout.height(octave);
    for (int i = 0; i < octave; ++i) before += size_t{kLevels} * stride(i) * layout.height(i);
    return before;
  }
  [[nodiscard]] SPLAT_HOST_DEVICE Plane plane(int octave, int level) const {
    return {samples + offset(octave, level), layout.width(octave), layout.height(octave),
            stride(octave)};
  }
};

__device__ __forceinline__ float grey_sample(const Pyramid& pyramid, int x, int y) {
  const Layout layout = pyramid.layout;
  const auto grey = [&](int column, int row) {
    const auto* words = reinterpret_cast<const uint32_t*>(pyramid.photo);  // One load, not four.
    return grey_of(std::bit_cast<Rgba8>(uint32_t{words[row * layout.photo_width + column]}));
  };
  if (!layout.doubled()) return grey(x, y);
  const auto between_rows = [&](int column) {
    return doubled_sample(grey(column, y / 2), grey(column, farther_pixel(y, layout.photo_height)));
  };
  return doubled_sample(between_rows(x / 2), between_rows(farther_pixel(x, layout.photo_width)));
}

inline constexpr int kBlurThreads = 128;
inline constexpr int kBlurMargin = 12;  // Leaves a tile whole sectors wide.
inline constexpr int kBlurColumns = kBlurThreads - 2 * kBlurMargin;
inline constexpr int kBlurRows = 16;

// Makes one level, a block for each tile. A thread blurs down a column in its registers, and then
// across in shared memory. Level kSteps also starts the next octave.
template <int kLevel>
__global__ void __launch_bounds__(kBlurThreads) blur_level(Pyramid pyramid, int octave, Taps taps) {
  constexpr int kRadius = blur_radius(kLevel);
  static_assert(kRadius <= kBlurMargin);
  __shared__ float tile[kBlurRows][kBlurThreads];
  const Plane from = pyramid.plane(octave, greater(kLevel - 1, 0));
  const int column = static_cast<int>(threadIdx.x);
  const int x = static_cast<int>(blockIdx.x) * kBlurColumns + column - kBlurMargin;
  const int top = static_cast<int>(blockIdx.y) * kBlurRows;
  const auto blurred = [&](const float* centre) {
    float sum = taps[0] * centre[0];
#pragma unroll
    for (int i = 1; i <= kRadius; ++i) sum += taps[i] * (centre[-i] + centre[i]);
    return sum;
  };

  float line[kBlurRows + 2 * kRadius];
  const int inside_x = clamped(x, 0, from.width - 1);
#pragma unroll
  for (int i = 0; i < kBlurRows + 2 * kRadius; ++i) {
    const int y = clamped(top + i - kRadius, 0, from.height - 1);
    line[i] =
        kLevel == 0 ? grey_sample(pyramid, inside_x, y) : from.samples[y * from.stride + inside_x];
  }
#pragma unroll
  for (int row = 0; row < kBlurRows; ++row) tile[row][column] = blurred(&line[row + kRadius]);
  __syncthreads();

  if (column < kBlurMargin || column >= kBlurMargin + kBlurColumns || x >= from.width) return;
  float* out = pyramid.samples + pyramid.offset(octave, kLevel);
  float* next = pyramid.samples + pyramid.offset(octave + 1, 0);
  const bool halves = kLevel == kSteps && x % 2 == 0 && octave + 1 < pyramid.layout.octaves();
  for (int y = top; y < lesser(top + kBlurRows, from.height); ++y) {
    const float value = blurred(&tile[y - top][column]);
    out[y * from.stride + x] = value;
    if (halves && y % 2 == 0) next[y / 2 * pyramid.stride(octave + 1) + x / 2] = value;
  }
}

// The blur leaves no pattern fine enough to put half as many blobs in a cell.
inline constexpr uint32_t kCellRoom = 2048;

struct Cells {
  uint32_t* counts;
  Blob* blobs;  // kCellRoom for each.

  [[nodiscard]] __device__ uint32_t size(uint32_t cell) const {
    return lesser(counts[cell], kCellRoom);
  }
};

inline constexpr int kSearchColumns = 32;  // These count a border of one sample.
inline constexpr int kSearchRows = 32;
inline constexpr int kSearchThreads = 256;

SPLAT_HOST_DEVICE int search_tiles_across(Layout layout, int octave) {
  return divide_up(layout.width(octave) - 2, kSearchColumns - 2);
}
SPLAT_HOST_DEVICE int search_tiles(Layout layout, int octave) {
  return search_tiles_across(layout, octave) *
         divide_up(layout.height(octave) - 2, kSearchRows - 2);
}

template <class At>
__device__ __forceinline__ bool is_extremum(const At& at) {
  float low = lesser(-kLeastContrast, lesser(at(0, 0, -1), at(0, 0, 1)));
  float high = greater(kLeastContrast, greater(at(0, 0, -1), at(0, 0, 1)));
  const auto stands_out_from = [&](int level) {
#pragma unroll
    for (int i = 0; i < 9; ++i) {
      if (i == 4) continue;
      low = fminf(low, at(i % 3 - 1, i / 3 - 1, level));
      high = fmaxf(high, at(i % 3 - 1, i / 3 - 1, level));
    }
    return at(0, 0, 0) < low || at(0, 0, 0) > high;
  };
  return stands_out_from(0) && stands_out_from(-1) && stands_out_from(1);
}

// A block for each tile of each octave. Blobs reach their cells in no fixed order.
static __global__ void __launch_bounds__(kSearchThreads) find_blobs(Pyramid pyramid, Cells cells) {
  __shared__ float differences[kLevels - 1][kSearchRows][kSearchColumns];
  const Layout layout = pyramid.layout;
  int tile = static_cast<int>(blockIdx.x);
  int octave = 0;
  while (tile >= search_tiles(layout, octave)) tile -= search_tiles(layout, octave++);
  const Plane first = pyramid.plane(octave, 0);
  const int column = static_cast<int>(threadIdx.x) % kSearchColumns;
  const int first_row = static_cast<int>(threadIdx.x) / kSearchColumns;
  const int x = tile % search_tiles_across(layout, octave) * (kSearchColumns - 2) + column;
  const int top = tile / search_tiles_across(layout, octave) * (kSearchRows - 2);
  constexpr int kRowStep = kSearchThreads / kSearchColumns;

#pragma unroll
  for (int i = 0; i < kSearchRows; i += kRowStep) {
    const int y = lesser(top + first_row + i, first.height - 1);
    const float* sample = first.samples + y * first.stride + lesser(x, first.width - 1);
    const int apart = first.stride * first.height;
#pragma unroll
    for (int level = 0; level < kLevels - 1; ++level) {
      differences[level][first_row + i][column] =
          sample[(level + 1) * apart] - sample[level * apart];
    }
  }
  __syncthreads();

  if (column == 0 || column == kSearchColumns - 1 || x >= first.width - 1) return;
  for (int row = first_row + 1; row < lesser(kSearchRows, first.height - top) - 1;
       row += kRowStep) {
    for (int level = 1; level <= kSteps; ++level) {
      const auto at = [&](int dx, int dy, int dlevel) {
        return differences[level + dlevel][row + dy][column + dx];
      };
      if (!is_extremum(at)) continue;
      const Blob blob = fit_blob(site_at(octave, level, x, top + row), at);
      if (!is_usable(blob, pyramid.photo, layout)) continue;
      const int cell = cell_of(blob.site, layout);
      const uint32_t place = atomicAdd(&cells.counts[cell], 1U);
      if (place < kCellRoom) cells.blobs[cell * kCellRoom + place] = blob;
    }
  }
}

}  // namespace splat::sfm::sift
