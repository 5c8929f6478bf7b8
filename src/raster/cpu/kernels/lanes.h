// A vector of floats that stands in for the scalar of src/math, so that kernels share its formulas.
// A kernel is HWY_FLATTEN, which takes those formulas into its own instruction set.

namespace splat::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(std::endian::native == std::endian::little);

using Floats = hn::CappedTag<float, kLineFloats>;
using Integers = hn::RebindToSigned<Floats>;
using Which = hn::Mask<Floats>;
inline constexpr Floats kFloats;
inline constexpr Integers kIntegers;
inline constexpr int kLanes = hn::MaxLanes(kFloats);

struct Lanes {
  hn::Vec<Floats> raw;

#if HWY_ARCH_X86
  Lanes() = default;
#else
  Lanes()
      : raw(hn::Zero(kFloats)) {}  // A NEON vector's own constructor would undo the zeros of {}.
#endif
  Lanes(hn::Vec<Floats> vector) : raw(vector) {}
  Lanes(float value) : raw(hn::Set(kFloats, value)) {}
  // Not trivial, so that a call that is not inlined passes it in memory. Functions of different
  // instruction sets disagree about vector registers.
  Lanes(const Lanes& other) : raw(other.raw) {}  // NOLINT(modernize-use-equals-default)
  // Nor is this, which GCC would otherwise do in pieces.
  Lanes& operator=(const Lanes& other) {  // NOLINT(modernize-use-equals-default)
    raw = other.raw;
    return *this;
  }
};

inline Lanes operator+(const Lanes& a, const Lanes& b) { return hn::Add(a.raw, b.raw); }
inline Lanes operator-(const Lanes& a, const Lanes& b) { return hn::Sub(a.raw, b.raw); }
inline Lanes operator*(const Lanes& a, const Lanes& b) { return hn::Mul(a.raw, b.raw); }
inline Lanes operator/(const Lanes& a, const Lanes& b) { return hn::Div(a.raw, b.raw); }
inline Lanes operator-(const Lanes& a) { return hn::Neg(a.raw); }
inline void operator+=(Lanes& a, const Lanes& b) { a = a + b; }
inline void operator-=(Lanes& a, const Lanes& b) { a = a - b; }
inline Which operator>(const Lanes& a, const Lanes& b) { return hn::Gt(a.raw, b.raw); }
inline Which operator>=(const Lanes& a, const Lanes& b) { return hn::Ge(a.raw, b.raw); }
// In every lane.
inline bool operator==(const Lanes& a, const Lanes& b) {
  return hn::AllTrue(kFloats, hn::Eq(a.raw, b.raw));
}

template <class... Others>
Which all_of(Which first, Others... others) {
  ((first = hn::And(first, others)), ...);
  return first;
}
inline bool any(Which which) { return !hn::AllFalse(kFloats, which); }

// 0, 1, 2 and so on. Highway's Iota, and so its FirstN, would write them one by one at each call.
inline hn::Vec<Integers> lane_numbers() {
  alignas(64) static constexpr std::array<int32_t, kLineFloats> kNumbers{
      0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return hn::Load(kIntegers, kNumbers.data());
}
inline Which first_lanes(int count) {
  return hn::RebindMask(kFloats, hn::Lt(lane_numbers(), hn::Set(kIntegers, count)));
}

// Lane i is bit i.
inline uint32_t bits_of(Which which) {
  uint64_t bits = 0;
  hn::StoreMaskBits(kFloats, which, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}
inline Which lanes_of(uint64_t bits) {
  return hn::LoadMaskBits(kFloats, reinterpret_cast<const uint8_t*>(&bits));
}

// Counts through the set bits of a number, from the lowest.
struct SetBits {
  uint32_t bits;

  [[nodiscard]] SetBits begin() const { return *this; }
  [[nodiscard]] static SetBits end() { return {0}; }
  int operator*() const { return std::countr_zero(bits); }
  void operator++() { bits &= bits - 1; }
  bool operator!=(SetBits other) const { return bits != other.bits; }
};

// Writes `first` plus the place of each set bit, and then anything up to eight bytes. Gives their
// count. Highway's Compress would copy its table at each call.
inline int list_bits(uint8_t bits, uint8_t first, uint8_t* to) {
  static constexpr auto kPlacesOfBits = [] {
    std::array<uint64_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      for (int bit = 7; bit >= 0; --bit) {
        if ((byte >> bit & 1U) != 0) table[byte] = table[byte] << 8 | bit;
      }
    }
    return table;
  }();
  const uint64_t places = kPlacesOfBits[bits] + first * 0x0101010101010101U;
  std::memcpy(to, &places, sizeof(places));
  return std::popcount(bits);
}

inline Lanes pick(Which which, const Lanes& yes, const Lanes& no) {
  return hn::IfThenElse(which, yes.raw, no.raw);
}
inline Vec3<Lanes> pick(Which which, const Vec3<Lanes>& yes, const Vec3<Lanes>& no) {
  return {pick(which, yes.x, no.x), pick(which, yes.y, no.y), pick(which, yes.z, no.z)};
}
inline Lanes zero_unless(Which which, const Lanes& a) { return hn::IfThenElseZero(which, a.raw); }
inline Lanes zero_if(Which which, const Lanes& a) { return hn::IfThenZeroElse(which, a.raw); }

// a · b + c and c - a · b, rounded the same way wherever they stand.
inline Lanes mul_add(const Lanes& a, const Lanes& b, const Lanes& c) {
  return hn::MulAdd(a.raw, b.raw, c.raw);
}
inline Lanes neg_mul_add(const Lanes& a, const Lanes& b, const Lanes& c) {
  return hn::NegMulAdd(a.raw, b.raw, c.raw);
}

inline Lanes min(const Lanes& a, const Lanes& b) { return hn::Min(a.raw, b.raw); }
inline Lanes max(const Lanes& a, const Lanes& b) { return hn::Max(a.raw, b.raw); }
inline Lanes abs(const Lanes& a) { return hn::Abs(a.raw); }
inline Lanes sqrt(const Lanes& a) { return hn::Sqrt(a.raw); }
// Of a positive, normal number: the processor's estimate, and a step of Newton's method.
inline Lanes fast_sqrt(const Lanes& a) {
  const Lanes inverse = hn::ApproximateReciprocalSqrt(a.raw);
  const Lanes root = a * inverse;
  return root * (1.5F - 0.5F * inverse * root);
}
inline Lanes log(const Lanes& a) { return hn::Log(kFloats, a.raw); }
// Keeps a NaN, and overflows to infinity.
inline Lanes exp(const Lanes& a) {
  const Which finite = 88 > a;
  return pick(finite, hn::Exp(kFloats, zero_unless(finite, a).raw),
              a + std::numeric_limits<float>::infinity());
}
inline double total_of(const Lanes& a) { return hn::GetLane(hn::SumOfLanes(kFloats, a.raw)); }

// These take the place of their namesakes in src/math, which branch.
inline Lanes greater(const Lanes& a, const Lanes& b) { return max(a, b); }
inline Lanes clamped(const Lanes& a, const Lanes& low, const Lanes& high) {
  return min(max(a, low), high);
}
inline Lanes inverse_length(const Quat<Lanes>& q) {
  const Lanes squared = q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z;
  return zero_unless(squared > 1e-30F, 1 / sqrt(squared));
}

inline Lanes load(const float* from) { return hn::LoadU(kFloats, from); }
inline void store(const Lanes& a, float* to) { hn::StoreU(a.raw, kFloats, to); }
inline void store_whole(const Lanes& a, int32_t* to) {
  hn::StoreU(hn::ConvertTo(kIntegers, a.raw), kIntegers, to);
}

// These touch no more than `count` floats. Other lanes load as zeros.
inline Lanes load_first(int count, const float* from) {
  if (count >= kLanes) return load(from);
#if HWY_MEM_OPS_MIGHT_FAULT
  std::array<float, kLanes> part{};
  std::copy_n(from, count, part.begin());
  return load(part.data());
#else
  return hn::MaskedLoad(first_lanes(count), kFloats, from);
#endif
}
inline void store_first(int count, const Lanes& a, float* to) {
  if (count >= kLanes) return store(a, to);
#if HWY_MEM_OPS_MIGHT_FAULT
  std::array<float, kLanes> part;
  store(a, part.data());
  std::copy_n(part.begin(), count, to);
#else
  hn::BlendedStore(a.raw, first_lanes(count), kFloats, to);
#endif
}

// The floats that make up an array of structs.
template <class Struct>
float* floats(Struct* first) {
  return reinterpret_cast<float*>(first);
}
template <class Struct>
const float* floats(const Struct* first) {
  return reinterpret_cast<const float*>(first);
}

inline Vec3<Lanes> load_triples(const float* from) {
  Vec3<Lanes> a;
  hn::LoadInterleaved3(kFloats, from, a.x.raw, a.y.raw, a.z.raw);
  return a;
}
inline void store_triples(const Vec3<Lanes>& a, float* to) {
  hn::StoreInterleaved3(a.x.raw, a.y.raw, a.z.raw, kFloats, to);
}

// As `composite`, for a vector's worth of pixels.
inline Vec3<Lanes> composite_pixels(const Rgba8* pixels, Vec3f background) {
#if HWY_TARGET == HWY_SCALAR
  const auto words = hn::Set(kIntegers, std::bit_cast<int32_t>(*pixels));
#else
  const auto words = hn::BitCast(kIntegers, hn::LoadU(hn::Repartition<uint8_t, Floats>(),
                                                      reinterpret_cast<const uint8_t*>(pixels)));
#endif
  std::array<Lanes, 4> bytes;
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    const auto shifted = hn::ShiftRightSame(words, 8 * i);
    bytes[i] = hn::ConvertTo(kFloats, hn::And(shifted, hn::Set(kIntegers, 255)));
  }
  const Lanes alpha = bytes[3] * (1.0F / 255);
  return (alpha * (1.0F / 255)) * Vec3<Lanes>{bytes[0], bytes[1], bytes[2]} +
         (1 - alpha) * background.as<Lanes>();
}

}  // namespace splat::cpu::HWY_NAMESPACE
