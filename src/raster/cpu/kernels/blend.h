// Blending. A block takes only the splats that reach it, and only while it has an open pixel.

namespace splat::cpu::HWY_NAMESPACE {

// A stretch of a tile's list. Each block takes all its splats in turn, so that its pixels stay in
// registers and no branch depends on a splat's size.
struct Stretch {
  static constexpr int kLength = 256;  // So that a byte can name one.
  using Room = std::array<uint8_t, kLength + sizeof(uint64_t)>;

  int start = 0, count = 0;
  Bells<kLength> bells;
  alignas(64) std::array<int32_t, kLength> ends;  // The place in the list after each.
  // For each block and each vector of splats, a bit for those that reach it.
  std::array<std::array<uint16_t, kLength / kLanes>, kGridCells> reached;

  void fetch(std::span<const Entry> list, int from, const Spot<float>* spots, const Area& area) {
    constexpr int kLookAhead = 32;
    start = from;
    count = std::min(kLength, static_cast<int>(list.size()) - start);
    const auto spot_at = [&](size_t place) {
      return &spots[list[std::min(place, list.size() - 1)].splat];
    };
    for (int first = 0; first < count; first += kLanes) {
      std::array<const Spot<float>*, kLanes> group;
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        __builtin_prefetch(spot_at(start + first + i + kLookAhead));
        group[i] = spot_at(start + first + i);
      }
      const Outline outline =
          bells.take(first, [&](int i) { return group[i]; }, centre_of_pixel(area.left, area.top));
      hn::StoreU(hn::Add(lane_numbers(), hn::Set(kIntegers, start + first + 1)), kIntegers,
                 &ends[first]);
      const uint32_t listed = (1U << std::min(count - first, kLanes)) - 1;
#pragma GCC unroll 4
      for (int column = 0; column < kGridSize; ++column) {
        const RowSpan span = outline.rows_in(column, kBlockSize);
#pragma GCC unroll 4
        for (int row = 0; row < kGridSize; ++row) {
          reached[row * kGridSize + column][first / kLanes] =
              bits_of(span.meet(row, kBlockSize)) & listed;
        }
      }
    }
  }

  // Lists those that reach the block, in `room`.
  std::span<const uint8_t> reaching(int block, Room& room) const {
    constexpr int kStep = std::min(kLanes, 8);
    size_t found = 0;
    for (uint32_t first = 0; first < static_cast<uint32_t>(count); first += kStep) {
      found += list_bits(reached[block][first / kLanes] >> first % kLanes, first, &room[found]);
    }
    return {room.data(), found};
  }
};

struct Blending {
  TileColours colours;
  // The transmittance had the pixel never stopped. It only falls, so a pixel stays stopped.
  TileValues<float> unstopped;
};

// A few splats that reach a block, and their alphas there.
struct Fragments {
  static constexpr size_t kMost = 16;

  std::span<const uint8_t> chosen;
  std::array<Block, kMost> alphas;

  // Loops of their own, since the whole would be too long a chain for a processor to overlap with
  // the next, and would not fit its registers.
  template <Arithmetic kArithmetic>
  void find_alphas(const Stretch& stretch, int block) {
    BlockPlaces places;
    places.set(block);
    const std::span<const uint8_t> some = chosen;
    for (size_t k = 0; k < some.size(); ++k) alphas[k] = stretch.bells.exponents(some[k], places);
    raise_to_alphas<kArithmetic>({alphas.data(), some.size()});
  }
};

// Finds where the pixels from `at` on stop, and what they then let through.
inline void find_stops(const Stretch& stretch, const Fragments& fragments, int at, Lanes unstopped,
                       TileEnd& end) {
  Lanes transmittance = load(&end.transmittance[at]);
  auto stop = hn::LoadU(kIntegers, &end.stop[at]);
  for (size_t k = 0; k < fragments.chosen.size(); ++k) {
    unstopped = neg_mul_add(fragments.alphas[k][at % kBlockPixels / kLanes], unstopped, unstopped);
    const Which open = unstopped > kMinTransmittance;
    transmittance = pick(open, unstopped, transmittance);
    stop = hn::IfThenElse(hn::RebindMask(kIntegers, open),
                          hn::Set(kIntegers, stretch.ends[fragments.chosen[k]]), stop);
  }
  store(transmittance, &end.transmittance[at]);
  hn::StoreU(stop, kIntegers, &end.stop[at]);
}

// Blends them into the block, and marks it in each that colours a pixel. Says whether any pixel is
// still open.
inline bool blend_fragments(const Stretch& stretch, const Fragments& fragments, int block,
                            Blending& pixels, TileEnd& end, uint16_t* blocks) {
  const int first = block * kBlockPixels;
  const std::span<const uint8_t> chosen = fragments.chosen;
  std::array<Vec3<Lanes>, kBlockVectors> colours;
  Block unstopped;
#pragma GCC unroll 16
  for (int v = 0; v < kBlockVectors; ++v) {
    colours[v] = pixels.colours.at(first + v * kLanes);
    unstopped[v] = load(&pixels.unstopped[first + v * kLanes]);
  }
  for (size_t k = 0; k < chosen.size(); ++k) {
    const size_t i = chosen[k];
    Lanes painted;
#pragma GCC unroll 16
    for (int v = 0; v < kBlockVectors; ++v) {
      const Lanes before = unstopped[v];
      unstopped[v] = neg_mul_add(fragments.alphas[k][v], before, before);
      const Lanes weight =
          zero_unless(unstopped[v] > kMinTransmittance, fragments.alphas[k][v] * before);
      colours[v] += weight * stretch.bells.colour(i);
      painted = v == 0 ? weight : painted + weight;
    }
    blocks[i] |= static_cast<uint32_t>(any(painted > 0)) << block;
  }
  bool stays_open = false;
#pragma GCC unroll 16
  for (int v = 0; v < kBlockVectors; ++v) {
    const int at = first + v * kLanes;
    const Lanes before = load(&pixels.unstopped[at]);
    const Which open = unstopped[v] > kMinTransmittance;
    pixels.colours.set(at, colours[v]);
    store(unstopped[v], &pixels.unstopped[at]);
    stays_open |= any(open);
    if (bits_of(open) != bits_of(before > kMinTransmittance)) {
      find_stops(stretch, fragments, at, before, end);
      continue;
    }
    store(pick(open, unstopped[v], load(&end.transmittance[at])), &end.transmittance[at]);
    hn::StoreU(hn::IfThenElse(hn::RebindMask(kIntegers, open),
                              hn::Set(kIntegers, stretch.ends[chosen.back()]),
                              hn::LoadU(kIntegers, &end.stop[at])),
               kIntegers, &end.stop[at]);
  }
  return stays_open;
}

// Gives each block its fragments, from the front, while take(stretch, fragments, block) says that
// it is still open. Gives how much of the list was fetched.
template <Arithmetic kArithmetic, class Take>
int walk_blocks(const Tile& tile, const Area& area, const Take& take) {
  const std::span<const Entry> list = tile.bins.list(tile.index);
  const auto count = static_cast<int>(list.size());
  uint32_t open =
      first_cells(divide_up(area.width, kBlockSize), divide_up(area.height, kBlockSize));
  Stretch stretch;
  Stretch::Room room;
  Fragments fragments;
  int used = 0;
  for (; used < count && open != 0; used += stretch.count) {
    stretch.fetch(list, used, tile.view.spots.data(), area);
    for (const int block : SetBits{open}) {
      const std::span<const uint8_t> all = stretch.reaching(block, room);
      bool stays_open = true;
      for (size_t done = 0; stays_open && done < all.size(); done += Fragments::kMost) {
        fragments.chosen = all.subspan(done, std::min(Fragments::kMost, all.size() - done));
        fragments.find_alphas<kArithmetic>(stretch, block);
        stays_open = take(stretch, fragments, block);
      }
      open &= ~(static_cast<uint32_t>(!stays_open) << block);
    }
  }
  return used;
}

template <Arithmetic kArithmetic>
void blend_list(const Tile& tile, const Area& area, uint16_t* blocks, TileEnd& end,
                Blending& pixels) {
  std::fill_n(blocks, tile.bins.list(tile.index).size(), 0);
  int used = walk_blocks<kArithmetic>(
      tile, area, [&](const Stretch& stretch, const Fragments& fragments, int block) HWY_ATTR {
        return blend_fragments(stretch, fragments, block, pixels, end, blocks + stretch.start);
      });
  while (used > 0 && blocks[used - 1] == 0) --used;
  end.used_entries = used;
}

HWY_FLATTEN inline void blend_tile(const Tile& tile, Frame& frame) {
  const Area area = square_of(frame.image, kTileSize, tile.index);
  TileEnd& end = frame.ends[tile.index];
  if (tile.bins.list(tile.index).empty()) {
    end.used_entries = 0;
    std::array<Vec3f, kTileSize> row;
    for (int x = 0; x < kTileSize; x += kLanes) {
      store_triples(frame.background.as<Lanes>(), floats(&row[x]));
    }
    for (int y = area.top; y < area.top + area.height; ++y) {
      std::memcpy(&frame.image.at(area.left, y), row.data(), area.width * sizeof(Vec3f));
    }
    return;
  }
  Blending blending{};
  end.stop = {};
  for (int at = 0; at < kTilePixels; at += kLanes) {
    const Which inside =
        all_of(area.width > load(&kPlaces.x[at]), area.height > load(&kPlaces.y[at]));
    store(zero_unless(inside, 1), &blending.unstopped[at]);
    store(1, &end.transmittance[at]);
  }
  uint16_t* blocks = frame.blocks.data() + tile.bins.offsets[tile.index];
  if (frame.arithmetic == Arithmetic::fast) {
    blend_list<Arithmetic::fast>(tile, area, blocks, end, blending);
  } else {
    blend_list<Arithmetic::exact>(tile, area, blocks, end, blending);
  }

  TileValues<Vec3f> pixels;
  for (int at = 0; at < kTilePixels; at += kLanes) {
    store_triples(
        blending.colours.at(at) + load(&end.transmittance[at]) * frame.background.as<Lanes>(),
        floats(&pixels[at]));
  }
  for_each_run(area, [&](int at, int x, int y, int count) {
    std::memcpy(&frame.image.at(x, y), &pixels[at], count * sizeof(Vec3f));
  });
}

}  // namespace splat::cpu::HWY_NAMESPACE
