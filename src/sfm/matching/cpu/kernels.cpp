// Highway compiles this file once for each instruction set.
#include "sfm/matching/cpu/kernels.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sfm/matching/rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sfm/matching/cpu/kernels.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
// Only after that.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace splat::sfm::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using DotTag = hn::ScalableTag<uint16_t>;
using Dots = hn::Vec<DotTag>;
constexpr size_t kDots = hn::MaxLanes(DotTag());

// A lane of Sums belongs to one descriptor, and multiply_add takes kDepth of its bytes at a time.
#if (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL) || \
    (defined(__ARM_FEATURE_DOTPROD) && HWY_TARGET < HWY_EMU128)
using Word = uint32_t;
using Sums = hn::Vec<hn::ScalableTag<Word>>;
constexpr size_t kDepth = 4;

HWY_INLINE Sums multiply_add(Sums sums, Sums a, Sums b) {
#if HWY_ARCH_X86
  // Highway 1.0 checks that the processor has this instruction, but does not enable its intrinsic.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
  return sums;
#else
  return Sums(vdotq_u32(sums.raw, vreinterpretq_u8_u32(a.raw), vreinterpretq_u8_u32(b.raw)));
#endif
}

HWY_INLINE Dots dots_of(const Sums* sums) {
  return hn::ConcatEven(DotTag(), hn::BitCast(DotTag(), sums[1]), hn::BitCast(DotTag(), sums[0]));
}
#else
using Word = uint16_t;
using Sums = Dots;
constexpr size_t kDepth = HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3 ? 2 : 1;

// Two products of bytes up to 127 do not saturate.
HWY_INLINE Sums multiply_add(Sums sums, Sums a, Sums b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // Given intrinsics, GCC copies every sum at every step.
  asm("vpmaddubsw %2, %3, %1; vpaddw %1, %0, %0"
      : "+v"(sums.raw), "=v"(a.raw)
      : "v"(a.raw), "v"(b.raw));
  return sums;
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  return sums + Sums{_mm_maddubs_epi16(a.raw, b.raw)};
#else
  return sums + hn::Mul(a, b);
#endif
}

HWY_INLINE Dots dots_of(const Sums* sums) { return *sums; }
#endif

constexpr size_t kSteps = sizeof(Descriptor) / kDepth;
constexpr size_t kSumsPerDots = sizeof(Word) / 2;
// A tile's sums stay in registers, and a band of rows in the first cache.
constexpr size_t kTileRows = 4;
constexpr size_t kTileDots = 2;
constexpr size_t kTileSums = kTileDots * kSumsPerDots;
constexpr size_t kTileColumns = kTileDots * kDots;
constexpr size_t kBandRows = 64;

Word word_of(const Descriptor& descriptor, size_t step) {
  Word word = 0;
  std::memcpy(&word, &descriptor[step * kDepth], kDepth);
  return word;
}

struct HWY_ALIGN Panel {
  Word words[kSteps][kTileColumns];
};

// Its words fill 32 bits, which a load can broadcast without a shuffle.
struct HWY_ALIGN Row {
  uint32_t words[kSteps];

  void fill(const Descriptor& descriptor) {
    const Descriptor own = descriptor;  // Cannot alias, so the loop is vectorised.
    constexpr uint32_t kRepeat = sizeof(Word) == 2 ? 0x10001 : 1;
    for (size_t step = 0; step < kSteps; ++step) words[step] = word_of(own, step) * kRepeat;
  }
  [[nodiscard]] HWY_INLINE Sums broadcast(size_t step) const {
#if HWY_TARGET == HWY_SCALAR
    return hn::Set(DotTag(), static_cast<Word>(words[step]));
#else
    return hn::BitCast(hn::DFromV<Sums>(), hn::Set(hn::ScalableTag<uint32_t>(), words[step]));
#endif
  }
};

// The two largest values that each lane has seen.
struct HWY_ALIGN BestTwo {
  uint16_t best[kDots], second[kDots];

  // Gives the lanes that now hold their best.
  HWY_INLINE auto take(Dots dots) {
    const DotTag d;
    const Dots before = hn::Load(d, best);
    const Dots after = hn::Max(before, dots);
    hn::Store(hn::Max(hn::Load(d, second), hn::Min(before, dots)), d, second);
    hn::Store(after, d, best);
    return after == dots;
  }
  // Whether `dot`, which a lane has seen, stands out from all the rest.
  [[nodiscard]] bool is_led_by(int dot) const {
    int rivals = 0;
    for (size_t i = 0; i < kDots; ++i)
      rivals += !stands_out(dot, best[i]) + !stands_out(dot, second[i]);
    return rivals == 1;
  }
};

struct HWY_ALIGN Columns {
  BestTwo dots;
  uint16_t best_row[kDots];
};

HWY_INLINE void compare_tile(const Panel& panel, const Row* rows, size_t first_row,
                             Columns* HWY_RESTRICT of_columns, BestTwo* HWY_RESTRICT of_rows) {
  const hn::DFromV<Sums> words;
  Sums sums[kTileRows * kTileSums];
#pragma GCC unroll 16
  for (Sums& sum : sums) sum = hn::Zero(words);
  for (size_t step = 0; step < kSteps; ++step) {
#pragma GCC unroll 16
    for (size_t i = 0; i < kTileRows * kTileSums; ++i) {
      const Sums columns = hn::Load(words, &panel.words[step][i % kTileSums * hn::Lanes(words)]);
      sums[i] = multiply_add(sums[i], columns, rows[i / kTileSums].broadcast(step));
    }
  }
  const DotTag d;
#pragma GCC unroll 16
  for (size_t i = 0; i < kTileRows * kTileDots; ++i) {
    const Dots dots = dots_of(&sums[i * kSumsPerDots]);
    const size_t row = first_row + i / kTileDots;
    Columns& columns = of_columns[i % kTileDots];
    of_rows[row].take(dots);
    hn::Store(hn::IfThenElse(columns.dots.take(dots), hn::Set(d, static_cast<uint16_t>(row)),
                             hn::Load(d, columns.best_row)),
              d, columns.best_row);
  }
}

// The held descriptors are the product's columns. Both sides are padded with zeros, whose products
// change nothing.
class VectorComparer final : public Comparer {
 public:
  void hold(std::span<const Descriptor> a) override {
    held_ = a.size();
    panels_.assign(divide_up(a.size(), kTileColumns), {});
    for (size_t i = 0; i < a.size(); ++i) {
      for (size_t step = 0; step < kSteps; ++step)
        panels_[i / kTileColumns].words[step][i % kTileColumns] = word_of(a[i], step);
    }
  }

  const std::vector<Match>& match(std::span<const Descriptor> b) override {
    compare(b);
    matches_.clear();
    for (size_t a = 0; a < held_; ++a) {
      const Columns& columns = of_columns_[a / kDots];
      const int best = columns.dots.best[a % kDots];
      const uint16_t row = columns.best_row[a % kDots];
      if (stands_out(best, columns.dots.second[a % kDots]) && of_rows_[row].is_led_by(best))
        matches_.push_back({static_cast<uint16_t>(a), row});
    }
    return matches_;
  }

  std::vector<uint16_t> nearest(std::span<const Descriptor> b) override {
    compare(b);
    std::vector<uint16_t> rows(held_);
    for (size_t a = 0; a < held_; ++a)  // The padding ties if every product is zero.
      rows[a] = std::min<size_t>(of_columns_[a / kDots].best_row[a % kDots], b.size() - 1);
    return rows;
  }

 private:
  void compare(std::span<const Descriptor> b) {
    of_columns_.assign(panels_.size() * kTileDots, {});
    of_rows_.assign(divide_up(b.size(), kTileRows) * kTileRows, {});
    Row band[kBandRows];
    for (size_t first = 0; first < b.size(); first += kBandRows) {
      const size_t rows = std::min(kBandRows, of_rows_.size() - first);
      for (size_t i = 0; i < rows; ++i)
        band[i].fill(first + i < b.size() ? b[first + i] : Descriptor{});
      for (size_t panel = 0; panel < panels_.size(); ++panel) {
        for (size_t i = 0; i < rows; i += kTileRows) {
          compare_tile(panels_[panel], &band[i], first + i, &of_columns_[panel * kTileDots],
                       of_rows_.data());
        }
      }
    }
  }

  size_t held_ = 0;
  std::vector<Panel> panels_;
  std::vector<Columns> of_columns_;
  std::vector<BestTwo> of_rows_;
  std::vector<Match> matches_;
};

Comparer* new_comparer() { return new VectorComparer; }

// It is here because x86 at its plainest cannot count bits.
HWY_INLINE uint32_t vote_of(const Signature& a, const Signature& b) {
  const int differing = std::popcount(a.bits[0] ^ b.bits[0]) + std::popcount(a.bits[1] ^ b.bits[1]);
  const uint32_t lead = 64 - std::min(differing, 64);
  return lead * lead * lead;
}

void vote(Signature own, std::span<const Signature> others, std::span<uint32_t> votes) {
  for (const Signature& other : others) votes[other.key] += vote_of(own, other);
}

uint32_t vote_by_key(std::span<const Signature> own, std::span<const Signature> others) {
  uint32_t sum = 0;
  for (const Signature& other : others)
    sum += vote_of(own[other.key], other) * static_cast<uint32_t>(own[other.key].key == other.key);
  return sum;
}

}  // namespace
}  // namespace splat::sfm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splat::sfm {

HWY_EXPORT(new_comparer);
HWY_EXPORT(vote);
HWY_EXPORT(vote_by_key);

std::unique_ptr<Comparer> make_comparer() {
  return std::unique_ptr<Comparer>(HWY_DYNAMIC_DISPATCH(new_comparer)());
}

void add_votes(const Signature& own, std::span<const Signature> others, std::span<uint32_t> votes) {
  HWY_DYNAMIC_DISPATCH(vote)(own, others, votes);
}

uint32_t sum_votes(std::span<const Signature> own, std::span<const Signature> others) {
  return HWY_DYNAMIC_DISPATCH(vote_by_key)(own, others);
}

}  // namespace splat::sfm
#endif
