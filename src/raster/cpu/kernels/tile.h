// What blending and its backward pass share: a tile's pixels, one to a lane, and a splat's alpha
// there.

namespace splat::cpu::HWY_NAMESPACE {

static_assert(kTileSize == kGridSize * kBlockSize);

inline constexpr auto kCap = static_cast<float>(kMaxAlpha);
inline constexpr int kLookAhead = 16;  // Entries whose splats are fetched ahead of their turn.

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

// Of the pixels from `at` on, from the splat's centre.
inline Vec2<Lanes> offsets_at(size_t at, const Bell& bell) {
  return {load(&kPlaces.x[at]) - bell.x, load(&kPlaces.y[at]) - bell.y};
}

// Not yet capped, and zero below kMinAlpha.
template <Arithmetic kArithmetic>
Lanes alpha_of(const Lanes& exponent) {
  return zero_unless(exponent >= kLog2MinAlpha, exp2<kArithmetic>(exponent));
}

inline Lanes exponent_at(size_t at, const Bell& bell) {
  const Vec2<Lanes> offset = offsets_at(at, bell);
  return bell.log2_alpha(offset.x, offset.y);
}

}  // namespace splat::cpu::HWY_NAMESPACE
