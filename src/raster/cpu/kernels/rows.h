// Between memory, where a splat's values are a row, and vectors, where each splat has a lane.

namespace splat::cpu::HWY_NAMESPACE {

// Four columns. Shuffles are cheap only within each four lanes, so loads and stores do the rest.
inline constexpr int kQuadFloats = 4;
struct Quad {
  Lanes a, b, c, d;
};

#if HWY_TARGET == HWY_SCALAR
template <class Rows>
Quad read_quad(const Rows& row) {
  return {row(0)[0], row(0)[1], row(0)[2], row(0)[3]};
}
template <class Rows>
void write_quad(const Quad& quad, const Rows& row) {
  std::memcpy(row(0), floats(&quad), sizeof(quad));
}
inline void store_totals(const Quad& quad, float* to) {
  write_quad(quad, [&](int /*row*/) { return to; });
}
#else
// Within each four lanes: the first halves of both, interleaved, or the second halves.
template <class Part>
Lanes firsts(const Lanes& a, const Lanes& b) {
  const hn::Repartition<Part, Floats> parts;
  return hn::BitCast(
      kFloats, hn::InterleaveLower(parts, hn::BitCast(parts, a.raw), hn::BitCast(parts, b.raw)));
}
template <class Part>
Lanes seconds(const Lanes& a, const Lanes& b) {
  const hn::Repartition<Part, Floats> parts;
  return hn::BitCast(
      kFloats, hn::InterleaveUpper(parts, hn::BitCast(parts, a.raw), hn::BitCast(parts, b.raw)));
}

inline Quad zipped(const Quad& q) {
  return {firsts<uint32_t>(q.a, q.b), seconds<uint32_t>(q.a, q.b), firsts<uint32_t>(q.c, q.d),
          seconds<uint32_t>(q.c, q.d)};
}

inline Quad transposed(const Quad& quad) {
  const Quad q = zipped(quad);
  return {firsts<uint64_t>(q.a, q.c), seconds<uint64_t>(q.a, q.c), firsts<uint64_t>(q.b, q.d),
          seconds<uint64_t>(q.b, q.d)};
}

// Four floats of every fourth row from `first` on.
template <class Tag, class Rows>
hn::Vec<Tag> load_fours(Tag tag, const Rows& row, int first) {
  constexpr int kHalf = hn::MaxLanes(Tag()) / 2;
  if constexpr (kHalf < kQuadFloats) {
    return hn::LoadU(tag, row(first));
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_fours(half, row, first + kHalf), load_fours(half, row, first));
  }
}
template <class Tag, class Rows>
void store_fours(hn::Vec<Tag> fours, Tag tag, const Rows& row, int first) {
  constexpr int kHalf = hn::MaxLanes(Tag()) / 2;
  if constexpr (kHalf < kQuadFloats) {
    hn::StoreU(fours, tag, row(first));
  } else {
    const hn::Half<Tag> half;
    store_fours(hn::LowerHalf(half, fours), half, row, first);
    store_fours(hn::UpperHalf(half, fours), half, row, first + kHalf);
  }
}
template <class Tag>
void store_sum_of_fours(hn::Vec<Tag> fours, Tag tag, float* to) {
  if constexpr (hn::MaxLanes(Tag()) == kQuadFloats) {
    hn::StoreU(fours, tag, to);
  } else {
    const hn::Half<Tag> half;
    store_sum_of_fours(hn::Add(hn::LowerHalf(half, fours), hn::UpperHalf(half, fours)), half, to);
  }
}

// Lane i has the four floats at row(i).
template <class Rows>
Quad read_quad(const Rows& row) {
  return transposed({load_fours(kFloats, row, 0), load_fours(kFloats, row, 1),
                     load_fours(kFloats, row, 2), load_fours(kFloats, row, 3)});
}
template <class Rows>
void write_quad(const Quad& quad, const Rows& row) {
  const Quad rows = transposed(quad);
  store_fours(rows.a.raw, kFloats, row, 0);
  store_fours(rows.b.raw, kFloats, row, 1);
  store_fours(rows.c.raw, kFloats, row, 2);
  store_fours(rows.d.raw, kFloats, row, 3);
}

// Stores the sum of each vector's lanes.
inline void store_totals(const Quad& quad, float* to) {
  const Quad q = zipped(quad);
  const Lanes top = q.a + q.b;
  const Lanes bottom = q.c + q.d;
  store_sum_of_fours((firsts<uint64_t>(top, bottom) + seconds<uint64_t>(top, bottom)).raw, kFloats,
                     to);
}
#endif

// Reads the first `width` floats at each row(i), and anything up to a whole quad.
template <class Rows>
void read_columns(const Rows& row, int width, Lanes* columns) {
#pragma GCC unroll 4
  for (int x = 0; x < width; x += kQuadFloats) {
    const Quad quad = read_quad([&](int i) { return row(i) + x; });
    store(quad.a, floats(columns + x));
    store(quad.b, floats(columns + x + 1));
    store(quad.c, floats(columns + x + 2));
    store(quad.d, floats(columns + x + 3));
  }
}

inline constexpr int kShFloats = 3 * kMaxShCount;

inline constexpr int kSplatsAhead = 32;  // How early a splat's rows are asked for.

// Into the second-level cache. Any address will do. GCC drops calls to a function that only
// prefetches, unless it must inline them.
HWY_INLINE void prefetch(const float* from, int count) {
  for (int i = 0; i < count; i += kLineFloats) __builtin_prefetch(from + i, 0, 2);
}

// As read_columns. `rows` may end sooner than the lanes do.
HWY_NOINLINE HWY_FLATTEN inline void read_rows(std::span<const float> rows, int stride, int width,
                                               Lanes* columns) {
  const size_t extent = (kLanes - 1) * stride + divide_up(width, kQuadFloats) * kQuadFloats;
  std::array<float, size_t{kLanes} * kShFloats> padded;
  const float* from = rows.data();
  if (rows.size() < extent) {
    padded = {};
    std::ranges::copy(rows, padded.begin());
    from = padded.data();
  }
  // Reading down the columns hides the pattern from the processor's own prefetching.
  for (int i = 0; i < kLanes; ++i) prefetch(rows.data() + (i + kSplatsAhead) * stride, width);
  read_columns([&](int i) { return from + i * stride; }, width, columns);
}

// Writes whole quads, and whole vectors.
inline void write_rows(const Lanes* columns, int width, float* rows, int stride) {
  for (int x = 0; x < divide_up(width, kLanes) * kLanes; x += kQuadFloats) {
    const auto column = [&](int i) HWY_ATTR { return load(floats(columns + x + i)); };
    write_quad({column(0), column(1), column(2), column(3)},
               [&](int i) { return rows + i * stride + x; });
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
