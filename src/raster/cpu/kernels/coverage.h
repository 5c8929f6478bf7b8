// Which tiles of the image, and which blocks of a tile, a splat reaches: 4×4 of them at a time.

namespace splat::cpu::HWY_NAMESPACE {

inline constexpr int kGridSize = 4;
inline constexpr int kGridCells = kGridSize * kGridSize;
using GridValues = std::array<float, kGridCells>;
alignas(64) inline constexpr GridValues kColumns{0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
alignas(64) inline constexpr GridValues kRows{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};

// The cells, as bits in rows, of the grid's first columns and rows. Both counts are positive.
inline uint32_t first_cells(int columns, int rows) {
  return ((1U << std::min(columns, kGridSize)) - 1) * 0x1111U &
         ((1U << kGridSize * std::min(rows, kGridSize)) - 1);
}

// Writes the tile of each cell, and then anything up to a whole grid. It has no branch to
// mispredict.
inline void list_tiles(uint32_t cells, int first_tile, int tiles_across, int32_t* to) {
  using Row = std::array<int32_t, kGridSize>;
  static constexpr auto kSetBits = [] {
    std::array<Row, 1U << kGridSize> table{};
    for (uint32_t bits = 0; bits < table.size(); ++bits) {
      for (int bit = 0, found = 0; bit < kGridSize; ++bit) {
        if ((bits >> bit & 1U) != 0) table[bits][found++] = bit;
      }
    }
    return table;
  }();
  const hn::CappedTag<int32_t, kGridSize> tag;
#pragma GCC unroll 4
  for (int y = 0; y < kGridSize; ++y) {
    const uint32_t row = (cells >> y * kGridSize) % kSetBits.size();
    for (size_t i = 0; i < kGridSize; i += hn::Lanes(tag)) {
      hn::StoreU(
          hn::Add(hn::LoadU(tag, &kSetBits[row][i]), hn::Set(tag, first_tile + y * tiles_across)),
          tag, to + i);
    }
    to += std::popcount(row);
  }
}

inline Vec2<Lanes> centre_of_pixel(int x, int y) {
  return {static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F};
}

// The rows that a splat reaches within some columns. If there are none, both ends are NaN.
struct RowSpan {
  Lanes top, bottom;

  // Whether they meet that row of a grid of squares.
  [[nodiscard]] Which meet(const Lanes& cell_y, float pitch) const {
    return all_of(bottom >= cell_y * pitch, cell_y * pitch + (pitch - 1) >= top);
  }
};

// Where alpha reaches kMinAlpha, for a splat in each lane or for one in all, placed from `origin`.
struct Outline {
  static constexpr float kSlack =
      1e-3F;  // Leaves the decision at the rim to each pixel's own test.

  Lanes x, y, room, across, thickness, slope, foot;

  template <class T>
  Outline(const Spot<T>& spot, const Vec2<Lanes>& origin)
      : x(spot.centre.x - origin.x),
        y(spot.centre.y - origin.y),
        room(spot.peak - (kLog2MinAlpha - kSlack)),
        across(spot.across),
        thickness(1 / spot.down),
        slope(spot.slope),
        foot(spot.foot) {}

  // In that column of a grid of squares. An ellipse reaches furthest down as near to its foot as
  // the column allows, and likewise up.
  [[nodiscard]] RowSpan rows_in(const Lanes& cell_x, float pitch) const {
    const Lanes left = cell_x * pitch - x;
    const Lanes right = left + (pitch - 1);
    const Lanes upper = clamped(-foot, left, right);
    const Lanes lower = clamped(foot, left, right);
    return {y + slope * upper - half_height(upper), y + slope * lower + half_height(lower)};
  }

 private:
  [[nodiscard]] Lanes half_height(const Lanes& dx) const {
    return thickness * sqrt(neg_mul_add(across * dx, across * dx, room));
  }
};

// Of one splat, a cell to a lane.
inline uint32_t tiles_reached(const Outline& outline) {
  uint32_t cells = 0;
#pragma GCC unroll 4
  for (int i = 0; i < kGridCells; i += kLanes) {
    cells |=
        bits_of(outline.rows_in(load(&kColumns[i]), kTileSize).meet(load(&kRows[i]), kTileSize))
        << i;
  }
  return cells;
}

// The boxes of tiles around a group's splats. Most are smaller than a grid, so each one's first
// grid is tested here, a splat to a lane.
struct Boxes {
  std::array<int32_t, kLanes> left, top, columns, rows;
  std::array<int32_t, kLanes> reached;  // Cells; those outside the box mean nothing.

  Boxes(const Projection& view, size_t first, Which visible, TileTest test) {
    Spot<Lanes> spot;
    read_spots(view, first, spot);
    const auto tile_at = [&](const Lanes& pixel, int tiles) HWY_ATTR -> Lanes {
      return hn::Floor(clamped(zero_unless(visible, pixel) * (1.0F / kTileSize), 0, tiles - 1).raw);
    };
    const Lanes x = tile_at(spot.centre.x - spot.reach.x, view.tiles_across());
    const Lanes y = tile_at(spot.centre.y - spot.reach.y, view.tiles_down());
    const Lanes width = tile_at(spot.centre.x + spot.reach.x, view.tiles_across()) - x + 1;
    const Lanes height = tile_at(spot.centre.y + spot.reach.y, view.tiles_down()) - y + 1;
    store_whole(x, left.data());
    store_whole(y, top.data());
    store_whole(width, columns.data());
    store_whole(height, rows.data());
    if (test == TileTest::box) return;

    const Outline outline(spot, {x * kTileSize + 0.5F, y * kTileSize + 0.5F});
    Lanes cells = 0;
#pragma GCC unroll 4
    for (int column = 0; column < kGridSize; ++column) {
      const RowSpan span = outline.rows_in(column, kTileSize);
#pragma GCC unroll 4
      for (int row = 0; row < kGridSize; ++row) {
        cells += zero_unless(span.meet(row, kTileSize), 1U << (row * kGridSize + column));
      }
    }
    store_whole(cells, reached.data());
  }
};

HWY_NOINLINE inline void make_room(Emitted& emitted) {
  const size_t size = emitted.tiles.size() * 3 / 2 + kGridCells;
  emitted.tiles.resize(size);
  emitted.splats.resize(size);
  emitted.depths.resize(size);
}

// Emits the pairs of lane `i` after the first `count`, and gives the new count.
inline size_t emit_splat(const Projection& view, TileTest test, const Boxes& boxes, int i,
                         int32_t splat, size_t count, Emitted& emitted) {
  const Spot<float>& spot = view.spots[splat];
  for (int row = 0; row < boxes.rows[i]; row += kGridSize) {
    for (int column = 0; column < boxes.columns[i]; column += kGridSize) {
      const int x = boxes.left[i] + column;
      const int y = boxes.top[i] + row;
      uint32_t cells = first_cells(boxes.columns[i] - column, boxes.rows[i] - row);
      if (test == TileTest::exact) {
        cells &= row + column == 0
                     ? boxes.reached[i]
                     : tiles_reached({spot, centre_of_pixel(x * kTileSize, y * kTileSize)});
      }
      if (count + kGridCells > emitted.tiles.size()) make_room(emitted);
      list_tiles(cells, y * view.tiles_across() + x, view.tiles_across(), &emitted.tiles[count]);
      for (int k = 0; k < kGridCells; k += kLanes) {
        hn::StoreU(hn::Set(kIntegers, splat), kIntegers, &emitted.splats[count + k]);
        store(spot.depth, &emitted.depths[count + k]);
      }
      count += std::popcount(cells);
    }
  }
  return count;
}

HWY_FLATTEN inline void emit_pairs(const Projection& view, TileTest test, Batch batch,
                                   Emitted& emitted, std::span<uint32_t> first_pair) {
  size_t count = 0;
  for (size_t first = batch.begin; first < batch.end; first += kLanes) {
    const Group group = group_at(first, batch);
    const uint32_t visible = visible_in(view, group);
    if (visible == 0) {
      std::fill_n(&first_pair[first], group.count, count);
      continue;
    }
    const Boxes boxes(view, first, lanes_of(visible), test);
    for (int i = 0; i < group.count; ++i) {
      first_pair[first + i] = count;
      if ((visible >> i & 1U) == 0) continue;
      count = emit_splat(view, test, boxes, i, static_cast<int32_t>(first + i), count, emitted);
    }
  }
  emitted.count = count;
}

}  // namespace splat::cpu::HWY_NAMESPACE
