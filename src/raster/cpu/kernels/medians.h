// Each pixel's median splat. As in blending, a block takes only the splats that reach it.

namespace splat::cpu::HWY_NAMESPACE {

// `passed` counts up to the last entry that found a pixel above the median. Says whether any is.
inline bool pass_fragments(const Stretch& stretch, const Fragments& fragments, int block,
                           TileValues<float>& light, TileValues<int32_t>& passed) {
  bool stays_open = false;
  for (int v = 0; v < kBlockVectors; ++v) {
    const int at = block * kBlockPixels + v * kLanes;
    Lanes left = load(&light[at]);
    auto last = hn::LoadU(kIntegers, &passed[at]);
    for (size_t k = 0; k < fragments.chosen.size(); ++k) {
      last = hn::IfThenElse(hn::RebindMask(kIntegers, left > kMedianTransmittance),
                            hn::Set(kIntegers, stretch.ends[fragments.chosen[k]]), last);
      left = neg_mul_add(fragments.alphas[k][v], left, left);
    }
    store(left, &light[at]);
    hn::StoreU(last, kIntegers, &passed[at]);
    stays_open |= any(left > kMedianTransmittance);
  }
  return stays_open;
}

HWY_FLATTEN inline void tile_medians(const Tile& tile, Raster<uint32_t>& medians) {
  const Area area = square_of(medians, kTileSize, tile.index);
  const std::span<const Entry> list = tile.bins.list(tile.index);
  TileValues<float> light;
  light.fill(1);
  TileValues<int32_t> passed{};
  uint32_t open =
      first_cells(divide_up(area.width, kBlockSize), divide_up(area.height, kBlockSize));
  Stretch stretch;
  Stretch::Room room;
  Fragments fragments;
  for (int used = 0; used < std::ssize(list) && open != 0; used += stretch.count) {
    stretch.fetch(list, used, tile.view.spots.data(), area);
    for (const int block : SetBits{open}) {
      const std::span<const uint8_t> all = stretch.reaching(block, room);
      bool stays_open = true;
      for (size_t done = 0; stays_open && done < all.size(); done += Fragments::kMost) {
        fragments.chosen = all.subspan(done, std::min(Fragments::kMost, all.size() - done));
        fragments.find_alphas<Arithmetic::fast>(stretch, block);
        stays_open = pass_fragments(stretch, fragments, block, light, passed);
      }
      open &= ~(static_cast<uint32_t>(!stays_open) << block);
    }
  }
  for_each_run(area, [&](int at, int x, int y, int count) {
    for (int i = 0; i < count; ++i) {
      medians.at(x + i, y) =
          light[at + i] > kMedianTransmittance ? kNoSplat : list[passed[at + i] - 1].splat;
    }
  });
}

}  // namespace splat::cpu::HWY_NAMESPACE
