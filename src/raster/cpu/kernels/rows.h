// Between memory, where a splat's values are a row, and vectors, where each splat has a lane.

namespace splat::cpu::HWY_NAMESPACE {

// Every other lane of `low`, and then of `high`.
#if HWY_TARGET == HWY_SCALAR
inline Lanes evens(const Lanes& low, const Lanes& /*high*/) { return low; }
inline Lanes odds(const Lanes& /*low*/, const Lanes& high) { return high; }
#else
inline Lanes evens(const Lanes& low, const Lanes& high) {
  return hn::ConcatEven(kFloats, high.raw, low.raw);
}
inline Lanes odds(const Lanes& low, const Lanes& high) {
  return hn::ConcatOdd(kFloats, high.raw, low.raw);
}
#endif

using Square = std::array<Lanes, kLanes>;

// Turns rows into columns.
inline void transpose(Square& square) {
#pragma GCC unroll 4
  for (int round = 1; round < kLanes; round *= 2) {
    Square next;
#pragma GCC unroll 8
    for (int i = 0; i < kLanes / 2; ++i) {
      next[i] = evens(square[2 * i], square[2 * i + 1]);
      next[kLanes / 2 + i] = odds(square[2 * i], square[2 * i + 1]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) square[i].raw = next[i].raw;
  }
}

// Stores the sum of each vector's lanes, and then anything up to a whole vector.
template <size_t kCount, int kWidth = kLanes>
void store_totals(const std::array<Lanes, kCount>& vectors, float* to) {
  if constexpr (kWidth == 1) {
#pragma GCC unroll 16
    for (size_t i = 0; i < kCount; ++i) store(vectors[i], to + i * kLanes);
  } else {
    std::array<Lanes, (kCount + 1) / 2> folded;
#pragma GCC unroll 8
    for (size_t i = 0; i < (kCount + 1) / 2; ++i) {
      const Lanes& high = vectors[std::min(2 * i + 1, kCount - 1)];
      folded[i] = evens(vectors[2 * i], high) + odds(vectors[2 * i], high);
    }
    store_totals<(kCount + 1) / 2, kWidth / 2>(folded, to);
  }
}

inline constexpr int kShFloats = 3 * kMaxShCount;

inline constexpr int kSplatsAhead = 32;  // How early a splat's rows are asked for.

// Into the second-level cache. Any address will do. GCC drops calls to a function that only
// prefetches, unless it must inline them.
HWY_INLINE void prefetch(const float* from, int count) {
  for (int i = 0; i < count; i += kLineFloats) __builtin_prefetch(from + i, 0, 2);
}

// Reads the first `width` floats of each row, and anything up to a whole square. `rows` may end
// sooner than the lanes do.
HWY_NOINLINE HWY_FLATTEN inline void read_rows(std::span<const float> rows, int stride, int width,
                                               Lanes* columns) {
  const size_t extent = (kLanes - 1) * stride + divide_up(width, kLanes) * kLanes;
  std::array<float, size_t{kLanes} * kShFloats> padded;
  const float* from = rows.data();
  if (rows.size() < extent) {
    padded = {};
    std::ranges::copy(rows, padded.begin());
    from = padded.data();
  }
  for (int x = 0; x < width; x += kLanes) {
    Square square;
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) {
      // Reading down the columns hides the pattern from the processor's own prefetching.
      prefetch(rows.data() + (i + kSplatsAhead) * stride + x, 1);
      square[i] = load(from + i * stride + x);
    }
    transpose(square);
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) store(square[i], floats(columns + x + i));
  }
}

// Writes whole squares.
HWY_NOINLINE HWY_FLATTEN inline void write_rows(const Lanes* columns, int width, float* rows,
                                                int stride) {
  for (int x = 0; x < width; x += kLanes) {
    Square square;
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) square[i] = load(floats(columns + x + i));
    transpose(square);
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) store(square[i], rows + i * stride + x);
  }
}

// The vectors that make up a struct of them.
template <class Struct>
Lanes* columns_of(Struct& vectors) {
  return reinterpret_cast<Lanes*>(&vectors);
}

// Neighbouring splats, one to a lane. Only the last group of all is short.
struct Group {
  size_t first;
  int count;
  size_t end;  // Of its batch. Splats beyond belong to another thread.
};

inline Group group_at(size_t first, Batch batch) {
  return {first, static_cast<int>(std::min<size_t>(kLanes, batch.end - first)), batch.end};
}

inline uint32_t visible_in(const Projection& view, Group group) {
  uint32_t bits = 0;
  for (int i = 0; i < group.count; ++i) bits |= uint32_t{view.visible[group.first + i]} << i;
  return bits;
}

// Reads rows of a cache line each.
inline void read_lines(const float* first, int width, Lanes* columns) {
  read_rows({first, size_t{kLanes} * kLineFloats}, kLineFloats, width, columns);
}

inline void read_spots(const Projection& view, size_t first, Spot<Lanes>& spot) {
  read_lines(floats(&view.spots[first]), kLineFloats, columns_of(spot));
}

// The arrays that make up Geometry, from a splat on, and the floats that a splat has in each.
inline constexpr std::array kGeometryWidths{3, 3, 4, 1};
template <class AnySplats>
auto geometry_arrays(AnySplats& splats, size_t i) {
  return std::array{floats(&splats.means[i]), floats(&splats.log_scales[i]),
                    floats(&splats.rotations[i]), &splats.opacity_logits[i]};
}

// Too many short streams for the processor's own prefetching.
HWY_INLINE void prefetch_geometry(const Splats& splats, size_t first) {
  const auto arrays = geometry_arrays(splats, std::min(first, splats.size() - 1));
#pragma GCC unroll 4
  for (size_t i = 0; i < arrays.size(); ++i) prefetch(arrays[i], kLanes * kGeometryWidths[i]);
}

// A group's part of each of those arrays.
using GeometryRows = std::array<std::array<float, 4 * size_t{kLanes}>, kGeometryWidths.size()>;

inline Geometry<Lanes> load_geometry(const Splats& splats, Group group) {
  auto arrays = geometry_arrays(splats, group.first);
  GeometryRows padded;
  if (group.count < kLanes) {
    padded = {};
    for (size_t i = 0; i < arrays.size(); ++i) {
      std::copy_n(arrays[i], group.count * kGeometryWidths[i], padded[i].begin());
      arrays[i] = padded[i].data();
    }
  }
  Quat<Lanes> q;
  hn::LoadInterleaved4(kFloats, arrays[2], q.w.raw, q.x.raw, q.y.raw, q.z.raw);
  return {load_triples(arrays[0]), load_triples(arrays[1]), q, load(arrays[3])};
}

inline void store_geometry(const Geometry<Lanes>& splat, GeometryRows& rows) {
  const Quat<Lanes>& q = splat.rotation;
  store_triples(splat.mean, rows[0].data());
  store_triples(splat.log_scale, rows[1].data());
  hn::StoreInterleaved4(q.w.raw, q.x.raw, q.y.raw, q.z.raw, kFloats, rows[2].data());
  store(splat.opacity_logit, rows[3].data());
}

using ShColumns = std::array<Vec3<Lanes>, kMaxShCount>;

inline void load_sh(const Splats& splats, Group group, int degree, ShColumns& sh) {
  const int stride = 3 * sh_count(splats.sh_degree);
  read_rows({floats(splats.sh.data()) + group.first * stride, (group.end - group.first) * stride},
            stride, 3 * sh_count(degree), columns_of(sh));
}

}  // namespace splat::cpu::HWY_NAMESPACE
