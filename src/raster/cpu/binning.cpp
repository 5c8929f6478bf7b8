#include "raster/cpu/binning.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "raster/cpu/kernels.h"
#include "raster/host/huge_pages.h"

namespace splat::cpu {
namespace {

// Each batch counts for every tile, so there are few.
constexpr size_t kMostBatches = 64;
constexpr size_t kLeastBatchSize = 2048;

// Both sorts are stable, and entries arrive in index order.
void insertion_sort(std::span<Entry> list) {
  for (size_t i = 1; i < list.size(); ++i) {
    const Entry entry = list[i];
    size_t at = i;
    for (; at > 0 && list[at - 1].depth > entry.depth; --at) list[at] = list[at - 1];
    list[at] = entry;
  }
}

// By the bits in which the list's depths differ, in digits that suit its length.
void radix_sort(std::span<Entry> list) {
  constexpr int kMostDigitBits = 11;
  uint32_t nearest = list[0].depth;
  uint32_t farthest = nearest;
  for (const Entry& entry : list) {
    nearest = std::min(nearest, entry.depth);
    farthest = std::max(farthest, entry.depth);
  }
  const auto width = [](size_t value) { return static_cast<int>(std::bit_width(value)); };
  const int bits = width(farthest - nearest);
  if (bits == 0) return;
  const int digit_bits =
      divide_up(bits, divide_up(bits, std::min(width(list.size()), kMostDigitBits)));
  const uint32_t digits = 1U << digit_bits;

  thread_local std::vector<Entry> spare;
  if (spare.size() < list.size()) spare.resize(list.size());
  std::span<Entry> from = list;
  std::span<Entry> to(spare.data(), list.size());
  std::array<uint32_t, 1U << kMostDigitBits> places;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    const auto digit = [=](Entry entry) { return (entry.depth - nearest) >> shift & (digits - 1); };
    std::fill_n(places.begin(), digits, 0);
    for (const Entry& entry : from) ++places[digit(entry)];
    std::exclusive_scan(places.begin(), places.begin() + digits, places.begin(), 0U);
    for (const Entry& entry : from) to[places[digit(entry)]++] = entry;
    std::swap(from, to);
  }
  if (from.data() != list.data()) std::ranges::copy(from, list.begin());
}

// Turns each batch's counts into places within the tiles' lists.
void lay_out(size_t tiles, Bins& bins) {
  constexpr size_t kTilesATask = 128;
  bins.offsets.assign(tiles + 1, 0);
  const auto count = [&](Batch some) {
    for (Emitted& batch : bins.batches) {
      for (size_t tile = some.begin; tile < some.end; ++tile) {
        bins.offsets[tile] += std::exchange(batch.places[tile], bins.offsets[tile]);
      }
    }
  };
  run_batches(tiles, count, kTilesATask);
  std::exclusive_scan(bins.offsets.begin(), bins.offsets.end(), bins.offsets.begin(), 0U);
  make_scratch(bins.entries, bins.pair_count());
  uint32_t pairs = 0;
  for (Emitted& batch : bins.batches) {
    batch.first_pair = pairs;
    pairs += batch.count;
  }
}

}  // namespace

void bin(const Projection& view, TileTest test, Bins& bins, std::vector<uint32_t>& first) {
  const size_t splats = view.visible.size();
  const size_t tiles = static_cast<size_t>(view.tiles_across()) * view.tiles_down();
  const size_t batch_size =
      std::max(batch_count(splats, kMostBatches * kBatchSize) * kBatchSize, kLeastBatchSize);
  first.resize(splats + 1);
  bins.batches.resize(batch_count(splats, batch_size));

  const auto emit = [&](Batch batch) {
    Emitted& emitted = bins.batches[batch.index];
    kernels().emit_pairs(view, test, batch, emitted, first);
    emitted.places.assign(tiles, 0);
    for (size_t i = 0; i < emitted.count; ++i) ++emitted.places[emitted.tiles[i]];
  };
  run_batches(splats, emit, batch_size);
  lay_out(tiles, bins);
  first.back() = bins.offsets.back();

  const auto scatter = [&](Batch batch) {
    Emitted& emitted = bins.batches[batch.index];
    uint32_t pair = emitted.first_pair;
    for (size_t i = batch.begin; i < batch.end; ++i) first[i] += pair;
    for (size_t tile = 0; tile < tiles; ++tile) emitted.places[tile] += bins.offsets[tile];
    for (size_t i = 0; i < emitted.count; ++i) {
      bins.entries[emitted.places[emitted.tiles[i]]++] = {
          std::bit_cast<uint32_t>(emitted.depths[i]), static_cast<uint32_t>(emitted.splats[i]),
          pair++};
    }
  };
  run_batches(splats, scatter, batch_size);
}

void sort_lists(Bins& bins) {
  constexpr size_t kLongestInsertion = 32;
  run_tasks(bins.tile_count(), [&](size_t tile) {
    const std::span list(bins.entries.data() + bins.offsets[tile], bins.list(tile).size());
    (list.size() > kLongestInsertion ? radix_sort : insertion_sort)(list);
  });
}

}  // namespace splat::cpu
