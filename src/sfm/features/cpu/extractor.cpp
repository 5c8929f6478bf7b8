#include "sfm/features/cpu/extractor.h"

#include <algorithm>

#include "base/system.h"

namespace splat::sfm::sift {

void Extractor::Rows::shape(int width, int height) {
  constexpr int kLine = 16;
  stride = divide_up(width, kRun) * kRun + kLine;  // Odd in cache lines, so rows share no set.
  wrap = -1;
  const size_t size = static_cast<size_t>(stride) * height + 3 * kRun;
  if (store.size() < size) {
    store = std::vector<float>();
    store.reserve(size);
    platform::ask_for_huge_pages(store.data(), size * sizeof(float));
    store.resize(size);
  }
  first = store.data() + kRun;
  first -= reinterpret_cast<uintptr_t>(first) / sizeof(float) % kLine;
}

void Extractor::Rows::shape_ring(int width, int power_of_two) {
  shape(width, power_of_two);
  wrap = power_of_two - 1;
}

Extractor::Rows& Extractor::level_rows(int octave, int level) {
  return level >= 1 && level <= kSteps ? searched_[octave][level - 1] : passing_[level];
}

void Extractor::make_row(const Photo& photo, int octave, int level, int y) {
  const int width = layout_.width(octave);
  const int last = layout_.height(octave) - 1;
  float* out = level_rows(octave, level)[y];
  if (level == 0 && octave > 0) {
    const float* finer = level_rows(octave - 1, kSteps)[2 * y];
    for (int x = 0; x < width; ++x) out[x] = finer[2 * x];
    return;
  }
  const int radius = blur_radius(level);
  if (level == 0) {
    for (int row = y == 0 ? 0 : y + radius; row <= std::min(y + radius, last); ++row) {
      kernels_.grey_row(photo, row, scratch_[0], grey_[row]);
    }
  }
  const Rows& source = level == 0 ? grey_ : level_rows(octave, level - 1);
  std::array<const float*, 2 * kMostRadius + 1> rows;
  for (int i = -radius; i <= radius; ++i) rows[radius + i] = source[std::clamp(y + i, 0, last)];
  kernels_.blur_row(&rows[radius], blurs_[level], radius, width, scratch_[0], out);
}

void Extractor::search_row(const Photo& photo, int octave, int y) {
  DifferenceRows rows;
  for (int level = 0; level < kLevels - 1; ++level) {
    rows[level] = {differences_[level][y - 1], differences_[level][y], differences_[level][y + 1]};
  }
  for (int level = 1; level <= kSteps; ++level) {
    const int count = kernels_.find_extrema(rows, level, layout_.width(octave), columns_.data());
    for (const int x : std::span(columns_).first(count)) {
      const Blob blob = fit_blob(site_at(octave, level, x, y), [&](int dx, int dy, int dlevel) {
        return rows[level + dlevel][1 + dy][x + dx];
      });
      if (is_usable(blob, photo.pixels.data(), layout_)) {
        cells_[cell_of(blob.site, layout_)].push_back(blob);
      }
    }
  }
}

// All levels advance together, each a blur's radius behind the one before, so that the rows in use
// stay in the cache.
void Extractor::search_octave(const Photo& photo, int octave) {
  const int width = layout_.width(octave);
  const int height = layout_.height(octave);
  std::array<int, kLevels> lag{};
  for (int level = 1; level < kLevels; ++level) lag[level] = lag[level - 1] + blur_radius(level);
  for (Rows& rows : searched_[octave]) rows.shape(width, height);
  for (Rows& rows : differences_) rows.shape_ring(width, 4);
  passing_[0].shape_ring(width, std::bit_ceil<unsigned>(lag.back() + 1));
  passing_[kLevels - 2].shape_ring(width, std::bit_ceil<unsigned>(2 * kMostRadius + 1));
  passing_[kLevels - 1].shape_ring(width, 1);

  for (int front = 0; front < height + lag.back(); ++front) {
    for (int level = 0; level < kLevels; ++level) {
      const int y = front - lag[level];
      if (y >= 0 && y < height) make_row(photo, octave, level, y);
    }
    const int y = front - lag.back();
    for (int level = 0; y >= 0 && level < kLevels - 1; ++level) {
      kernels_.subtract_row(level_rows(octave, level + 1)[y], level_rows(octave, level)[y], width,
                            differences_[level][y]);
    }
    if (y >= 2) search_row(photo, octave, y - 1);
  }
}

// The best first.
void Extractor::choose(size_t count) {
  const auto better = [](const Blob& a, const Blob& b) { return a.key() > b.key(); };
  chosen_.clear();
  for (std::vector<Blob>& cell : cells_) {
    std::ranges::sort(cell, better);
    for (int rank = 0; Blob blob : cell) {
      blob.merit = spread_merit(blob.merit, rank++);
      chosen_.push_back(blob);
    }
  }
  if (chosen_.size() > count) {
    std::ranges::nth_element(chosen_, chosen_.begin() + count, better);
    chosen_.resize(count);
  }
  std::ranges::sort(chosen_, better);
}

Features Extractor::extract(const Photo& photo, size_t count) {
  layout_ = layout_of(photo);
  blurs_ = level_blurs(layout_.doubled());
  grey_.shape_ring(layout_.width(0), std::bit_ceil<unsigned>(2 * blur_radius(0) + 1));
  scratch_.shape(layout_.width(0), 1);
  columns_.resize(layout_.width(0));
  cells_.resize(cell_count(layout_));
  for (std::vector<Blob>& cell : cells_) cell.clear();
  for (int octave = 0; octave < layout_.octaves(); ++octave) search_octave(photo, octave);
  choose(count);

  found_.clear();
  for (const Blob& blob : chosen_) {
    if (found_.size() == count) break;
    const int octave = blob.site.octave;
    const Rows& rows = level_rows(octave, blob.site.level);
    const Plane plane{rows[0], layout_.width(octave), layout_.height(octave), rows.stride};
    const Keypoint point = coloured_keypoint(blob, photo.pixels.data(), layout_);
    const Orientations peaks = kernels_.orient(plane, blob, weights_);
    for (int i = 0; i < peaks.count && found_.size() < count; ++i) {
      found_.push_back({point, kernels_.describe(plane, blob, peaks.turns[i], weights_)});
    }
  }
  return finished(found_);
}

}  // namespace splat::sfm::sift
