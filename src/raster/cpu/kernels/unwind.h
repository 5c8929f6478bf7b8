// Blending's backward pass. A splat visits only the blocks that it coloured.

namespace splat::cpu::HWY_NAMESPACE {

inline Which still_open(const TileEnd& end, size_t at, int place) {
  return hn::RebindMask(kFloats,
                        hn::Gt(hn::LoadU(kIntegers, &end.stop[at]), hn::Set(kIntegers, place)));
}

template <Arithmetic kArithmetic>
Lanes alpha_at(size_t at, const Bell& bell) {
  return alpha_of<kArithmetic>(exponent_at(at, bell));
}

// Calls visit(at, alpha_at(at)) for each vector of those blocks. Alphas are found a block ahead, as
// the whole chain is too long for a processor to overlap with the next.
template <Arithmetic kArithmetic, class Visit>
void for_each_vector(const Bell& bell, uint32_t blocks, const Visit& visit) {
  constexpr size_t kVectors = kBlockPixels / kLanes;
  if (blocks == 0) return;
  size_t at = size_t{kBlockPixels} * std::countr_zero(blocks);
  std::array<Lanes, kVectors> alphas;
#pragma GCC unroll 4
  for (size_t i = 0; i < kVectors; ++i) alphas[i] = alpha_at<kArithmetic>(at + i * kLanes, bell);
  for (const size_t block : SetBits{blocks & (blocks - 1)}) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kVectors; ++i) {
      const Lanes next = alpha_at<kArithmetic>(block * kBlockPixels + i * kLanes, bell);
      visit(at + i * kLanes, alphas[i]);
      alphas[i] = next;
    }
    at = block * kBlockPixels;
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < kVectors; ++i) visit(at + i * kLanes, alphas[i]);
}

// A tile's pixels on the way from their last splat to their first.
struct Unwinding {
  TileColours grad;
  TileValues<float> error, transmittance;
  TileValues<float> behind;  // grad · (the colour that shows through the current splat).
};

// Takes one splat back out of those blocks.
template <Arithmetic kArithmetic, bool kObserves>
void unwind_splat(const Bell& bell, const Vec3<Lanes>& colour, int place, uint32_t blocks,
                  const TileEnd& end, Unwinding& pixels, SumsLine& line) {
  BlendSums<Lanes> sums{};
  for_each_vector<kArithmetic>(bell, blocks, [&](size_t at, const Lanes& uncapped) HWY_ATTR {
    const Lanes alpha = zero_unless(still_open(end, at, place), min(uncapped, kCap));
    const Lanes transmittance = load(&pixels.transmittance[at]) / (1 - alpha);
    const Lanes weight = alpha * transmittance;
    const Vec3<Lanes> grad = pixels.grad.at(at);
    const Lanes behind = load(&pixels.behind[at]);
    const Lanes contrast = grad.x * colour.x - behind + grad.y * colour.y + grad.z * colour.z;
    store(transmittance, &pixels.transmittance[at]);
    store(behind + alpha * contrast, &pixels.behind[at]);

    const Vec2<Lanes> offset = offsets_at(at, bell);
    const Lanes g = zero_unless(kCap >= uncapped, weight * contrast);
    const Lanes gx = g * offset.x;
    const Lanes gy = g * offset.y;
    sums.g += g;
    sums.gx += gx;
    sums.gy += gy;
    sums.gxx += gx * offset.x;
    sums.gxy += gx * offset.y;
    sums.gyy += gy * offset.y;
    sums.grad_colour += weight * grad;
    if constexpr (kObserves) {
      sums.weight += weight;
      sums.error += weight * load(&pixels.error[at]);
      sums.absolute_g += abs(g);
    }
  });
  store_totals(
      std::array{sums.g, sums.gx, sums.gy, sums.gxx, sums.gxy, sums.gyy, sums.grad_colour.x,
                 sums.grad_colour.y, sums.grad_colour.z, sums.weight, sums.error, sums.absolute_g},
      line.values.data());
}

// An entry that coloured those blocks, and its place in the tile's list.
struct Contributor {
  uint32_t splat, pair, blocks;
  int place;
};

template <Arithmetic kArithmetic, bool kObserves>
void unwind_list(const Tile& tile, int entries, const Frame& frame, Unwinding& pixels,
                 PairSums& sums) {
  const Area area = square_of(frame.image, kTileSize, tile.index);
  const std::span<const Entry> list = tile.bins.list(tile.index);
  const uint16_t* blocks = &frame.blocks[tile.bins.offsets[tile.index]];
  const Spot<float>* spots = tile.view.spots.data();
  const Vec2<Lanes> origin = centre_of_pixel(area.left, area.top);
  const TileEnd& end = frame.ends[tile.index];
  SumsLine* lines = sums.lines.data();
  uint8_t* owners = sums.owners.data();
  // They are picked out first, as a branch for each entry would be mispredicted.
  std::array<Contributor, 256> picked;
  for (int place = entries - 1; place >= 0;) {
    size_t count = 0;
    for (; place >= 0 && count < picked.size(); --place) {
      picked[count] = {list[place].splat, list[place].pair, blocks[place], place};
      count += blocks[place] != 0;
    }
    for (size_t k = 0; k < count + kLookAhead; ++k) {
      if (k < count) {
        __builtin_prefetch(&spots[picked[k].splat]);
        __builtin_prefetch(&lines[picked[k].pair], 1);
      }
      if (k < kLookAhead) continue;
      const Contributor& entry = picked[k - kLookAhead];
      const Spot<float>& spot = spots[entry.splat];
      unwind_splat<kArithmetic, kObserves>({spot, origin}, spot.colour.as<Lanes>(), entry.place,
                                           entry.blocks, end, pixels, lines[entry.pair]);
      owners[entry.pair] = entry.splat % PairSums::kNobody;
    }
  }
}

inline void find_errors(const Frame& frame, const Photo& photo, const Area& area,
                        TileValues<float>& errors) {
  const TileValues<Vec3f> render = read_tile(frame.image, area);
  const TileValues<Rgba8> target = read_tile(photo, area);
  for (int at = 0; at < kTilePixels; at += kLanes) {
    const Vec3<Lanes> error =
        load_triples(floats(&render[at])) - composite_pixels(&target[at], frame.background);
    store((abs(error.x) + abs(error.y) + abs(error.z)) * (1.0F / 3), &errors[at]);
  }
}

HWY_FLATTEN inline void unwind_tile(const Tile& tile, int entries, const Frame& frame,
                                    const Residual& residual, PairSums& sums) {
  const Area area = square_of(frame.image, kTileSize, tile.index);
  const TileValues<Vec3f> gradient = read_tile(*residual.gradient, area);
  Unwinding pixels;
  pixels.transmittance = frame.ends[tile.index].transmittance;
  for (int at = 0; at < kTilePixels; at += kLanes) {
    const Vec3<Lanes> grad = load_triples(floats(&gradient[at]));
    pixels.grad.set(at, grad);
    store(dot(grad, frame.background.as<Lanes>()), &pixels.behind[at]);
  }
  const bool fast = frame.arithmetic == Arithmetic::fast;
  if (residual.photo != nullptr) {
    find_errors(frame, *residual.photo, area, pixels.error);
    if (fast) return unwind_list<Arithmetic::fast, true>(tile, entries, frame, pixels, sums);
    return unwind_list<Arithmetic::exact, true>(tile, entries, frame, pixels, sums);
  }
  if (fast) return unwind_list<Arithmetic::fast, false>(tile, entries, frame, pixels, sums);
  unwind_list<Arithmetic::exact, false>(tile, entries, frame, pixels, sums);
}

}  // namespace splat::cpu::HWY_NAMESPACE
