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
constexpr size_t kEntriesAhead = 8;  // Too many lists grow at once for the processor to foresee.

// Both sorts are stable, and entries arrive in index order.
void insertion_sort(std::span<Entry> list) {
  for (size_t i = 1; i < list.size(); ++i) {
    const Entry entry = list[i];
    size_t at = i;
    for (; at > 0 && list[at - 1].depth > entry.depth; --at) list[at] = list[at - 1];
    list[at] = entry;
  }
}

void sort_list(std::span<Entry> list);

// By the leading bits in which the list's depths differ, as two digits that suit its length. That
// leaves few ties, which are then sorted by the remaining bits.
void radix_sort(std::span<Entry> list) {
  constexpr int kMostDigitBits = 10;
  uint32_t nearest = list[0].depth;
  uint32_t farthest = nearest;
  for (const Entry& entry : list) {
    nearest = std::min(nearest, entry.depth);
    farthest = std::max(farthest, entry.depth);
  }
  if (nearest == farthest) return;
  const auto width = [](size_t value) { return static_cast<int>(std::bit_width(value)); };
  const int digit_bits = std::min(width(list.size()) / 2 + 4, kMostDigitBits);
  const uint32_t digits = 1U << digit_bits;
  const int ignored = std::max(width(farthest - nearest) - 2 * digit_bits, 0);
  const auto key = [=](const Entry& entry) { return (entry.depth - nearest) >> ignored; };

  std::array<uint32_t, 1U << kMostDigitBits> low;
  std::array<uint32_t, 1U << kMostDigitBits> high;
  std::fill_n(low.begin(), digits, 0);
  std::fill_n(high.begin(), digits, 0);
  for (const Entry& entry : list) {
    const uint32_t both = key(entry);
    ++low[both & (digits - 1)];
    ++high[both >> digit_bits];
  }
  for (uint32_t digit = 0, lows = 0, highs = 0; digit < digits; ++digit) {
    lows += std::exchange(low[digit], lows);
    highs += std::exchange(high[digit], highs);
  }
  thread_local std::vector<Entry> room;
  if (room.size() < list.size()) room.resize(list.size());
  const std::span spare(room.data(), list.size());
  for (const Entry& entry : list) spare[low[key(entry) & (digits - 1)]++] = entry;
  for (const Entry& entry : spare) list[high[key(entry) >> digit_bits]++] = entry;

  for (size_t i = 1; i < list.size(); ++i) {
    if (list[i - 1].depth <= list[i].depth) continue;
    const uint32_t tied = key(list[i]);
    size_t first = i - 1;
    while (first > 0 && key(list[first - 1]) == tied) --first;
    while (i + 1 < list.size() && key(list[i + 1]) == tied) ++i;
    sort_list(list.subspan(first, i + 1 - first));
  }
}

void sort_list(std::span<Entry> list) {
  constexpr size_t kLongestInsertion = 32;
  (list.size() > kLongestInsertion ? radix_sort : insertion_sort)(list);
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
    const std::span tile_of(emitted.tiles.data(), emitted.count);
    uint32_t* places = emitted.places.data();
    Entry* entries = bins.entries.data();
    for (size_t i = 0; i < tile_of.size(); ++i) {
      Entry* entry = &entries[places[tile_of[i]]++];
      __builtin_prefetch(entry + kEntriesAhead, 1);
      *entry = {std::bit_cast<uint32_t>(emitted.depths[i]),
                static_cast<uint32_t>(emitted.splats[i]), pair++};
    }
  };
  run_batches(splats, scatter, batch_size);
}

void sort_lists(Bins& bins) {
  run_tasks(bins.tile_count(), [&](size_t tile) {
    sort_list({bins.entries.data() + bins.offsets[tile], bins.list(tile).size()});
  });
}

}  // namespace splat::cpu
