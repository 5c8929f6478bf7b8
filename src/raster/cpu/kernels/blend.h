// Blending. A block takes only the splats that reach it, and only while it has an open pixel.

namespace splat::cpu::HWY_NAMESPACE {

// A stretch of a tile's list. Each block takes all its splats in turn, so that its pixels stay in
// registers and no branch depends on a splat's size.
struct Stretch {
  static constexpr int kLength = 128;

  int start = 0, count = 0;
  std::array<Spot<float>, kLength> spots;  // Centres are from the tile's first pixel.
  alignas(64) std::array<int32_t, kLength> reached;

  void fetch(std::span<const Entry> list, int from, const Spot<float>* all, const Area& area) {
    start = from;
    count = std::min(kLength, static_cast<int>(list.size()) - start);
    const Vec2<float> origin{area.left + 0.5F, area.top + 0.5F};
    for (int i = 0; i < count; ++i) {
      __builtin_prefetch(
          &all[list[std::min<size_t>(start + i + kLookAhead, list.size() - 1)].splat]);
      const Spot<float>& spot = all[list[start + i].splat];
      spots[i] = spot;
      spots[i].centre = {spot.centre.x - origin.x, spot.centre.y - origin.y};
      reached[i] = cells_reached({spot, {origin.x, origin.y}}, kBlockSize);
    }
    std::fill(reached.begin() + count, reached.end(), 0);
  }

  // Lists those that reach the block, in `room`.
  std::span<const int32_t> reaching(int block, std::array<int32_t, kLength>& room) const {
    size_t found = 0;
    for (int i = 0; i < count; i += kLanes) {
      const auto which =
          hn::TestBit(hn::LoadU(kIntegers, &reached[i]), hn::Set(kIntegers, 1 << block));
      hn::StoreU(hn::Compress(hn::Add(hn::Iota(kIntegers, 0), hn::Set(kIntegers, i)), which),
                 kIntegers, &room[found]);
      found += hn::CountTrue(kIntegers, which);
    }
    return {room.data(), found};
  }
};

struct Blending {
  TileColours colours;
  // The transmittance had the pixel never stopped. It only falls, so a pixel stays stopped.
  TileValues<float> unstopped;
};

// Blends those splats into the pixels from `at` on, and marks their block in each that colours one.
// Says whether any pixel is still open.
template <Arithmetic kArithmetic>
bool blend_vector(const Stretch& stretch, std::span<const int32_t> chosen, size_t at,
                  Blending& pixels, TileEnd& end, uint16_t* blocks) {
  Vec3<Lanes> colour = pixels.colours.at(at);
  Lanes unstopped = load(&pixels.unstopped[at]);
  Lanes transmittance = load(&end.transmittance[at]);
  auto stop = hn::LoadU(kIntegers, &end.stop[at]);
  const size_t block = at / kBlockPixels;
  // Exponents are found two splats ahead and alphas one, which keeps each chain short.
  const auto exponent_of = [&](size_t k) HWY_ATTR {
    return exponent_at(at, {stretch.spots[chosen[std::min(k, chosen.size() - 1)]], {0, 0}});
  };
  Lanes next = min(alpha_of<kArithmetic>(exponent_of(0)), kCap);
  Lanes later = exponent_of(1);
  for (size_t k = 0; k < chosen.size(); ++k) {
    const int32_t i = chosen[k];
    const Spot<float>& spot = stretch.spots[i];
    const Lanes alpha = next;
    next = min(alpha_of<kArithmetic>(later), kCap);
    later = exponent_of(k + 2);
    const Lanes before = unstopped;
    unstopped = neg_mul_add(alpha, before, before);
    const Which open = unstopped > kMinTransmittance;
    if (!any(open)) break;
    const Lanes weight = zero_unless(open, alpha * before);
    colour += weight * spot.colour.as<Lanes>();
    transmittance = pick(open, unstopped, transmittance);
    stop = hn::IfThenElse(hn::RebindMask(kIntegers, open),
                          hn::Set(kIntegers, stretch.start + i + 1), stop);
    blocks[stretch.start + i] |= static_cast<uint32_t>(any(weight > 0)) << block;
  }
  pixels.colours.set(at, colour);
  store(unstopped, &pixels.unstopped[at]);
  store(transmittance, &end.transmittance[at]);
  hn::StoreU(stop, kIntegers, &end.stop[at]);
  return any(unstopped > kMinTransmittance);
}

template <Arithmetic kArithmetic>
void blend_list(const Tile& tile, const Area& area, uint16_t* blocks, TileEnd& end,
                Blending& pixels) {
  const std::span<const Entry> list = tile.bins.list(tile.index);
  const auto count = static_cast<int>(list.size());
  std::fill_n(blocks, count, 0);
  uint32_t open =
      first_cells(divide_up(area.width, kBlockSize), divide_up(area.height, kBlockSize));
  Stretch stretch;
  std::array<int32_t, Stretch::kLength> room;
  int used = 0;
  for (; used < count && open != 0; used += stretch.count) {
    stretch.fetch(list, used, tile.view.spots.data(), area);
    for (const int block : SetBits{open}) {
      const std::span<const int32_t> chosen = stretch.reaching(block, room);
      if (chosen.empty()) continue;
      bool stays_open = false;
      for (int i = 0; i < kBlockPixels; i += kLanes) {
        stays_open |= blend_vector<kArithmetic>(stretch, chosen, block * kBlockPixels + i, pixels,
                                                end, blocks);
      }
      open &= ~(static_cast<uint32_t>(!stays_open) << block);
    }
  }
  while (used > 0 && blocks[used - 1] == 0) --used;
  end.used_entries = used;
}

HWY_FLATTEN inline void blend_tile(const Tile& tile, Frame& frame) {
  const Area area = square_of(frame.image, kTileSize, tile.index);
  TileEnd& end = frame.ends[tile.index];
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
