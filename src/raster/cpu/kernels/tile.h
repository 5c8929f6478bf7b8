// What blending and its backward pass share: a tile's pixels, one to a lane, and its splats' alphas
// there.

namespace splat::cpu::HWY_NAMESPACE {

static_assert(kTileSize == kGridSize * kBlockSize);

inline constexpr auto kCap = static_cast<float>(kMaxAlpha);
inline constexpr int kBlockVectors = kBlockPixels / kLanes;
// Vectors of a block that are this many apart have the same columns.
inline constexpr int kRowVectors = divide_up(kBlockSize, kLanes);
using Block = std::array<Lanes, kBlockVectors>;

// Where each of a tile's values lies in it.
alignas(64) inline constexpr Vec2<TileValues<float>> kPlaces = [] {
  Vec2<TileValues<float>> places{};
  for (int i = 0; i < kTilePixels; ++i) {
    places.x[i] = kColumns[i / kBlockPixels] * kBlockSize + kColumns[i % kBlockPixels];
    places.y[i] = kRows[i / kBlockPixels] * kBlockSize + kRows[i % kBlockPixels];
  }
  return places;
}();

// Calls copy(place among the tile's values, x, y, pixels) for each row of each block in the area.
template <class Copy>
void for_each_run(const Area& area, const Copy& copy) {
  for (int y = 0; y < area.height; ++y) {
    const int row = y / kBlockSize * kGridSize * kBlockPixels + y % kBlockSize * kBlockSize;
    int x = 0;
    for (; x + kBlockSize <= area.width; x += kBlockSize) {
      copy(row + x * kBlockSize, area.left + x, area.top + y, kBlockSize);
    }
    if (x < area.width) copy(row + x * kBlockSize, area.left + x, area.top + y, area.width - x);
  }
}

template <class Pixel>
TileValues<Pixel> read_tile(const Raster<Pixel>& image, const Area& area) {
  TileValues<Pixel> values{};
  for_each_run(area, [&](int at, int x, int y, int count) {
    std::memcpy(&values[at], &image.at(x, y), count * sizeof(Pixel));
  });
  return values;
}

struct alignas(64) TileColours {
  TileValues<float> r, g, b;

  [[nodiscard]] Vec3<Lanes> at(size_t i) const { return {load(&r[i]), load(&g[i]), load(&b[i])}; }
  void set(size_t i, const Vec3<Lanes>& colour) {
    store(colour.x, &r[i]);
    store(colour.y, &g[i]);
    store(colour.z, &b[i]);
  }
};

// Within 1e-5 of 2^x in relative terms, by a minimax polynomial for the power of x's fraction.
inline Lanes fast_exp2(const Lanes& x) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // Highway has no name for these two instructions, which save a tenth of blending's.
  const Lanes f =
      hn::Vec<Floats>{_mm512_reduce_ps(x.raw.raw, _MM_FROUND_FLOOR | _MM_FROUND_NO_EXC)};
  Lanes power = mul_add(f, mul_add(f, 0.01353417F, 0.05201147F), 0.24144276F);
  power = mul_add(f, mul_add(f, power, 0.69300383F), 1.00000260F);
  return hn::Vec<Floats>{_mm512_scalef_ps(power.raw.raw, x.raw.raw)};
#else
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves a whole number in the low bits.
  const Lanes shifted = x + kRounder;
  const Lanes f = x - (shifted - kRounder);
  Lanes power = mul_add(f, mul_add(f, 0.00957010F, 0.05591786F), 0.24024745F);
  power = mul_add(f, mul_add(f, power, 0.69312181F), 0.99999926F);
  const hn::RebindToUnsigned<Floats> words;
  return hn::BitCast(kFloats, hn::Add(hn::BitCast(words, power.raw),
                                      hn::ShiftLeft<23>(hn::BitCast(words, shifted.raw))));
#endif
}

// For x from kLog2MinAlpha to 0.
template <Arithmetic kArithmetic>
Lanes exp2(const Lanes& x) {
  if constexpr (kArithmetic == Arithmetic::fast) return fast_exp2(x);
  return hn::Exp(kFloats, (x * std::numbers::ln2_v<float>).raw);
}

// Turns exponents into alphas: capped, and zero below kMinAlpha. Apart from its callers, it keeps
// its constants in registers.
template <Arithmetic kArithmetic>
HWY_NOINLINE HWY_FLATTEN void raise_to_alphas(std::span<Block> blocks) {
  const hn::RebindToUnsigned<Floats> words;
  for (Block& block : blocks) {
#pragma GCC unroll 16
    for (Lanes& value : block) {
      const Lanes most = zero_unless(value >= kLog2MinAlpha, kCap);
      // As unsigned numbers, so that zero is less than whatever a low exponent gives.
      value = hn::BitCast(kFloats, hn::Min(hn::BitCast(words, exp2<kArithmetic>(value).raw),
                                           hn::BitCast(words, most.raw)));
    }
  }
}

// The columns and rows of a block's pixels.
struct BlockPlaces {
  std::array<Lanes, kRowVectors> x;
  Block y;

  void set(size_t block) {
    const size_t at = block * kBlockPixels;
#pragma GCC unroll 4
    for (int v = 0; v < kRowVectors; ++v) x[v] = load(&kPlaces.x[at + v * kLanes]);
#pragma GCC unroll 16
    for (int v = 0; v < kBlockVectors; ++v) y[v] = load(&kPlaces.y[at + v * kLanes]);
  }
};

// Some of a tile's splats. At the tile's pixel (x, y),
// log2 alpha = peak - (across · x + left)² - (down · y + skew · x + top)².
template <int kCount>
struct alignas(64) Bells {
  using Values = std::array<float, kCount>;

  Values peak, across, left, down, skew, top;
  Vec3<Values> colours;

  // Takes a vector's worth from `first` on, and gives their outlines. Forward and backward must
  // agree on these to the bit.
  template <class Spots>
  Outline take(int first, const Spots& spot_at, const Vec2<Lanes>& origin) {
    Spot<Lanes> spot;
    read_columns([&](int i) { return floats(spot_at(i)); }, kDrawnFloats, columns_of(spot));
    const Outline outline(spot, origin);
    store(spot.peak, &peak[first]);
    store(spot.across, &across[first]);
    store(-spot.across * outline.x, &left[first]);
    store(spot.down, &down[first]);
    store(-spot.down * spot.slope, &skew[first]);
    store(spot.down * mul_add(spot.slope, outline.x, -outline.y), &top[first]);
    store(spot.colour.x, &colours.x[first]);
    store(spot.colour.y, &colours.y[first]);
    store(spot.colour.z, &colours.z[first]);
    return outline;
  }

  [[nodiscard]] Vec3<Lanes> colour(size_t i) const {
    return {colours.x[i], colours.y[i], colours.z[i]};
  }

  // What follows from a column alone is shared by the block's vectors.
  [[nodiscard]] Block exponents(size_t i, const BlockPlaces& places) const {
    Block exponents;
#pragma GCC unroll 16
    for (int v = 0; v < kBlockVectors; ++v) {
      const Lanes& x = places.x[v % kRowVectors];
      const Lanes aside = mul_add(across[i], x, left[i]);
      const Lanes below = mul_add(down[i], places.y[v], mul_add(skew[i], x, top[i]));
      exponents[v] = neg_mul_add(below, below, neg_mul_add(aside, aside, peak[i]));
    }
    return exponents;
  }

 private:
  static constexpr int kDrawnFloats = offsetof(Spot<float>, depth) / sizeof(float);
};

}  // namespace splat::cpu::HWY_NAMESPACE
