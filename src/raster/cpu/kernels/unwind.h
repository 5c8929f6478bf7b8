// Blending's backward pass. A splat visits only the blocks that it coloured.

namespace splat::cpu::HWY_NAMESPACE {

// A block's pixels on the way from their last splat to their first.
struct alignas(64) UnwindingBlock {
  BlockPlaces places;
  std::array<hn::Vec<Integers>, kBlockVectors> stop;
  std::array<Vec3<Lanes>, kBlockVectors> grad;
  Block error, transmittance;
  Block behind;  // grad · (the colour that shows through the current splat).
};
using Unwinding = std::array<UnwindingBlock, kGridCells>;

// An entry that coloured those blocks, and its place in the tile's list.
struct Contributor {
  uint32_t splat, pair, blocks;
  int place;
};

// A few contributors, and a visit to each block that one of them coloured. The work is cut into
// four loops, each of which fits the registers and is a chain short enough to overlap with the
// next. Only the last has a branch that depends on a splat's size.
class Visits {
 public:
  static constexpr int kSplats = kLineFloats;

  void plan(std::span<const Contributor> some, const Spot<float>* spots,
            const Vec2<Lanes>& origin) {
    for (size_t first = 0; first < some.size(); first += kLanes) {
      const auto spot_at = [&](int i) {
        return &spots[some[std::min(first + i, some.size() - 1)].splat];
      };
      const Outline outline = bells_.take(static_cast<int>(first), spot_at, origin);
      store(outline.x, &centres_.x[first]);
      store(outline.y, &centres_.y[first]);
    }
    int count = 0;
    for (size_t i = 0; i < some.size(); ++i) {
      places_[i] = some[i].place;
      firsts_[i] = count;
      std::memset(&splats_[count], static_cast<int>(i), kGridCells);
      count += list_bits(some[i].blocks, 0, &blocks_[count]);
      count += list_bits(some[i].blocks >> 8, 8, &blocks_[count]);
    }
    count_ = firsts_[some.size()] = count;
  }

  // Takes the splats back out of the pixels.
  template <Arithmetic kArithmetic>
  void unwind(Unwinding& pixels) {
    const size_t count = count_;
    for (size_t k = 0; k < count; ++k) find_exponents(k, pixels);
    raise_to_alphas<kArithmetic>({weights_.data(), count});
    for (size_t k = 0; k < count; ++k) take_out(k, pixels);
  }

  template <bool kObserves>
  void add_up(size_t i, const Unwinding& pixels, SumsLine& line) const {
    const Vec2<Lanes> centre{centres_.x[i], centres_.y[i]};
    BlendSums<Lanes> sums{};
    for (size_t k = firsts_[i], last = firsts_[i + 1]; k < last; ++k) {
      const UnwindingBlock& block = pixels[blocks_[k]];
#pragma GCC unroll 4
      for (int column = 0; column < kRowVectors; ++column) {
        // Down the columns first, which then need their x only once.
        Lanes column_g, column_gy;
#pragma GCC unroll 4
        for (int v = column; v < kBlockVectors; v += kRowVectors) {
          const Lanes& g = g_[k][v];
          const Lanes dy = block.places.y[v] - centre.y;
          const Lanes gy = g * dy;
          sums.gyy += gy * dy;
          column_g = v == column ? g : column_g + g;
          column_gy = v == column ? gy : column_gy + gy;
          const Lanes& weight = weights_[k][v];
          sums.grad_colour += weight * block.grad[v];
          if constexpr (kObserves) {
            sums.weight += weight;
            sums.error += weight * block.error[v];
            sums.absolute_g += abs(g);
          }
        }
        const Lanes dx = block.places.x[column] - centre.x;
        const Lanes gx = column_g * dx;
        sums.g += column_g;
        sums.gx += gx;
        sums.gy += column_gy;
        sums.gxx += gx * dx;
        sums.gxy += column_gy * dx;
      }
    }
    store_totals({sums.g, sums.gx, sums.gy, sums.gxx}, line.values.data());
    store_totals({sums.gxy, sums.gyy, sums.grad_colour.x, sums.grad_colour.y},
                 &line.values[kQuadFloats]);
    store_totals({sums.grad_colour.z, sums.weight, sums.error, sums.absolute_g},
                 &line.values[size_t{2} * kQuadFloats]);
  }

 private:
  // Below kLog2MinAlpha where the pixel had stopped.
  void find_exponents(size_t k, const Unwinding& pixels) {
    const size_t i = splats_[k];
    const UnwindingBlock& block = pixels[blocks_[k]];
    const Block exponents = bells_.exponents(i, block.places);
    const auto place = hn::Set(kIntegers, places_[i]);
#pragma GCC unroll 16
    for (int v = 0; v < kBlockVectors; ++v) {
      weights_[k][v] = pick(hn::RebindMask(kFloats, hn::Gt(block.stop[v], place)), exponents[v],
                            2 * kLog2MinAlpha);
    }
  }

  void take_out(size_t k, Unwinding& pixels) {
    const Vec3<Lanes> colour = bells_.colour(splats_[k]);
    UnwindingBlock& block = pixels[blocks_[k]];
#pragma GCC unroll 16
    for (int v = 0; v < kBlockVectors; ++v) {
      const Lanes alpha = load(floats(&weights_[k][v]));
      const Lanes transmittance = block.transmittance[v] / (1 - alpha);
      const Lanes weight = alpha * transmittance;
      const Vec3<Lanes>& grad = block.grad[v];
      const Lanes contrast =
          grad.x * colour.x - block.behind[v] + grad.y * colour.y + grad.z * colour.z;
      block.behind[v] += alpha * contrast;
      store(transmittance, floats(&block.transmittance[v]));
      store(weight, floats(&weights_[k][v]));
      store(zero_unless(kCap > alpha, weight * contrast), floats(&g_[k][v]));
    }
  }

  static constexpr int kMostVisits = kSplats * kGridCells;

  Bells<kSplats> bells_;
  Vec2<Bells<kSplats>::Values> centres_;
  std::array<int32_t, kSplats> places_;
  std::array<uint32_t, kSplats + 1> firsts_;  // Of each splat's visits.
  uint32_t count_;
  std::array<uint8_t, kMostVisits> splats_, blocks_;
  std::array<Block, kMostVisits> weights_;  // Before that exponents, and then alphas.
  std::array<Block, kMostVisits> g_;
};

template <Arithmetic kArithmetic, bool kObserves>
void unwind_list(const Tile& tile, int entries, const Frame& frame, Unwinding& pixels,
                 PairSums& sums) {
  const Area area = square_of(frame.image, kTileSize, tile.index);
  const std::span<const Entry> list = tile.bins.list(tile.index);
  const uint16_t* blocks = &frame.blocks[tile.bins.offsets[tile.index]];
  const Spot<float>* spots = tile.view.spots.data();
  SumsLine* lines = sums.lines.data();
  uint8_t* owners = sums.owners.data();
  // They are picked out first, as a branch for each entry would be mispredicted, and one round
  // ahead, so that their memory can be asked for.
  std::array<std::array<Contributor, Visits::kSplats>, 2> picked;
  int place = entries - 1;
  const auto pick_into = [&](std::array<Contributor, Visits::kSplats>& room) {
    size_t count = 0;
    for (; place >= 0 && count < room.size(); --place) {
      room[count] = {list[place].splat, list[place].pair, blocks[place], place};
      __builtin_prefetch(&spots[list[place].splat]);
      count += blocks[place] != 0;
    }
    return std::span<const Contributor>(room.data(), count);
  };
  Visits visits;
  std::span<const Contributor> next = pick_into(picked[0]);
  for (size_t round = 1; !next.empty(); ++round) {
    const std::span<const Contributor> some = std::exchange(next, pick_into(picked[round % 2]));
    for (const Contributor& entry : some) __builtin_prefetch(&lines[entry.pair], 1);
    visits.plan(some, spots, centre_of_pixel(area.left, area.top));
    visits.unwind<kArithmetic>(pixels);
    for (size_t i = 0; i < some.size(); ++i) {
      visits.add_up<kObserves>(i, pixels, lines[some[i].pair]);
      owners[some[i].pair] = some[i].splat % PairSums::kNobody;
    }
  }
}

inline void find_errors(const Frame& frame, const Photo& photo, const Area& area,
                        Unwinding& pixels) {
  const TileValues<Vec3f> render = read_tile(frame.image, area);
  const TileValues<Rgba8> target = read_tile(photo, area);
  for (int at = 0; at < kTilePixels; at += kLanes) {
    const Vec3<Lanes> error =
        load_triples(floats(&render[at])) - composite_pixels(&target[at], frame.background);
    pixels[at / kBlockPixels].error[at % kBlockPixels / kLanes] =
        (abs(error.x) + abs(error.y) + abs(error.z)) * (1.0F / 3);
  }
}

HWY_FLATTEN inline void unwind_tile(const Tile& tile, int entries, const Frame& frame,
                                    const Residual& residual, PairSums& sums) {
  const Area area = square_of(frame.image, kTileSize, tile.index);
  const TileValues<Vec3f> gradient = read_tile(*residual.gradient, area);
  Unwinding pixels;
  const TileEnd& end = frame.ends[tile.index];
  for (size_t i = 0; i < pixels.size(); ++i) {
    UnwindingBlock& block = pixels[i];
    block.places.set(i);
    for (size_t v = 0; v < kBlockVectors; ++v) {
      const size_t at = i * kBlockPixels + v * kLanes;
      block.stop[v] = hn::LoadU(kIntegers, &end.stop[at]);
      block.grad[v] = load_triples(floats(&gradient[at]));
      block.transmittance[v] = load(&end.transmittance[at]);
      block.behind[v] = dot(block.grad[v], frame.background.as<Lanes>());
    }
  }
  const bool fast = frame.arithmetic == Arithmetic::fast;
  if (residual.photo != nullptr) {
    find_errors(frame, *residual.photo, area, pixels);
    if (fast) return unwind_list<Arithmetic::fast, true>(tile, entries, frame, pixels, sums);
    return unwind_list<Arithmetic::exact, true>(tile, entries, frame, pixels, sums);
  }
  if (fast) return unwind_list<Arithmetic::fast, false>(tile, entries, frame, pixels, sums);
  unwind_list<Arithmetic::exact, false>(tile, entries, frame, pixels, sums);
}

}  // namespace splat::cpu::HWY_NAMESPACE
