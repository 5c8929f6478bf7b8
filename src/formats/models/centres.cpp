#include "formats/models/centres.h"

#include <cstring>

#include "model/packing.h"

namespace splat {
namespace {

using CentreLine = Centres::Line;
constexpr size_t kHalfSquaresLine = 0;
constexpr size_t kWeightsLine = 1;
constexpr size_t kComponentLines = 2;

size_t lines_per_group(size_t width) { return kComponentLines + 3 * width; }

using FourFloats = float __attribute__((vector_size(16)));

// A point p of weight w adds w · W/(W + w) · |p - c|² to the error of a cluster of weight W. Two
// vectors of centres for each point of the batch make twelve sums, which stay in registers.
template <class Floats>
[[gnu::always_inline]] inline Centres::Choices search_centres(std::span<const CentreLine> lines,
                                                              size_t width,
                                                              const Centres::Batch& points) {
  constexpr size_t kLanes = sizeof(Floats) / sizeof(float);
  constexpr size_t kBatch = Centres::kBatch;
  using Ints = decltype(Floats{} < Floats{});
  Ints lanes{};
  for (size_t lane = 0; lane < kLanes; ++lane) lanes[lane] = static_cast<int>(lane);
  float half_squares[kBatch];
  Floats least[kBatch];
  Ints cheapest[kBatch] = {};
  for (size_t p = 0; p < kBatch; ++p) {
    Vec3f squares{};
    for (const Vec3f& v : std::span(points[p].row, width)) squares += v * v;
    half_squares[p] = (squares.x + squares.y + squares.z) / 2;
    least[p] = Floats{} + Bounds::kFar;
  }

  const size_t clusters = lines.size() / lines_per_group(width) * CentreLine::kSize;
  for (size_t first = 0; first < clusters; first += 2 * kLanes) {
    const CentreLine* group = &lines[first / CentreLine::kSize * lines_per_group(width)];
    const size_t lane = first % CentreLine::kSize;
    Floats sums[2 * kBatch];
    Floats loaded;
#pragma GCC unroll 12
    for (size_t i = 0; i < 2 * kBatch; ++i) {
      std::memcpy(&loaded, &group[kHalfSquaresLine].of[lane + i % 2 * kLanes], sizeof(loaded));
      sums[i] = loaded + half_squares[i / 2];
    }
    const CentreLine* line = group + kComponentLines;
    for (size_t k = 0; k < width; ++k) {
#pragma GCC unroll 3
      for (size_t channel = 0; channel < 3; ++channel, ++line) {
#pragma GCC unroll 12
        for (size_t i = 0; i < 2 * kBatch; ++i) {
          std::memcpy(&loaded, &line->of[lane + i % 2 * kLanes], sizeof(loaded));
          sums[i] -= loaded * (points[i / 2].row[k].*kChannels[channel]);
        }
      }
    }
#pragma GCC unroll 12
    for (size_t i = 0; i < 2 * kBatch; ++i) {
      std::memcpy(&loaded, &group[kWeightsLine].of[lane + i % 2 * kLanes], sizeof(loaded));
      const Floats cost = sums[i] * loaded / (loaded + points[i / 2].weight);
      const Ints cluster = lanes + static_cast<int>(first + i % 2 * kLanes);
      const Ints better =
          (cost < least[i / 2]) & (cluster != static_cast<int>(points[i / 2].cluster));
      least[i / 2] = better ? cost : least[i / 2];
      cheapest[i / 2] = better ? cluster : cheapest[i / 2];
    }
  }

  Centres::Choices choices;
  for (size_t p = 0; p < kBatch; ++p) {
    size_t best = 0;
    float lowest = least[p][0];
    for (size_t lane = 1; lane < kLanes; ++lane) {
      best = least[p][lane] < lowest ? lane : best;
      lowest = std::min<float>(lowest, least[p][lane]);
    }
    choices[p] = cheapest[p][best];
  }
  return choices;
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] Centres::Choices search_with_avx2(std::span<const CentreLine> lines,
                                                              size_t width,
                                                              const Centres::Batch& points) {
  using EightFloats = float __attribute__((vector_size(32)));
  return search_centres<EightFloats>(lines, width, points);
}
#endif

}  // namespace

Centres::Centres(std::span<const Point> seeds, size_t width)
    : width_(width),
      weights_(seeds.size()),
      lines_(divide_up(seeds.size(), Line::kSize) * lines_per_group(width)) {
  // Spare places in the last group are never the cheapest.
  lines_[lines_.size() - lines_per_group(width) + kHalfSquaresLine].of.fill(Bounds::kFar);
  lines_[lines_.size() - lines_per_group(width) + kWeightsLine].of.fill(1);
  for (size_t cluster = 0; cluster < seeds.size(); ++cluster) {
    shift(cluster, seeds[cluster].row, seeds[cluster].weight);
  }
}

bool Centres::gains(Point point, size_t other) const {
  return growth(other, point.row, point.weight) + growth(point.cluster, point.row, -point.weight) <
         0;
}

void Centres::move(Point point, size_t other) {
  if (point.cluster != kNone) shift(point.cluster, point.row, -point.weight);
  shift(other, point.row, point.weight);
}

// Here and in shift(), a negative weight takes a point out.
double Centres::growth(size_t cluster, const Vec3f* row, double weight) const {
  const Line* line = &lines_[cluster / Line::kSize * lines_per_group(width_) + kComponentLines];
  const size_t lane = cluster % Line::kSize;
  Vec3f squares{};
  for (const Vec3f& v : std::span(row, width_)) {
    const Vec3f difference = v - Vec3f{line[0].of[lane], line[1].of[lane], line[2].of[lane]};
    squares += difference * difference;
    line += 3;
  }
  return weight * weights_[cluster] / (weights_[cluster] + weight) *
         (squares.x + squares.y + squares.z);
}

void Centres::shift(size_t cluster, const Vec3f* row, double weight) {
  weights_[cluster] += weight;
  const auto share = static_cast<float>(weight / weights_[cluster]);
  Line* const group = &lines_[cluster / Line::kSize * lines_per_group(width_)];
  const size_t lane = cluster % Line::kSize;
  Line* line = group + kComponentLines;
  const auto moved = [&](float towards) {
    float& value = line++->of[lane];
    return value += share * (towards - value);
  };
  Vec3f squares{};
  for (const Vec3f& v : std::span(row, width_)) {
    const Vec3f centre{moved(v.x), moved(v.y), moved(v.z)};
    squares += centre * centre;
  }
  group[kHalfSquaresLine].of[lane] = (squares.x + squares.y + squares.z) / 2;
  group[kWeightsLine].of[lane] = static_cast<float>(weights_[cluster]);
}

Centres::Choices Centres::cheapest(const Batch& points, [[maybe_unused]] Vectors vectors) const {
#ifdef __x86_64__
  if (vectors == Vectors::widest && __builtin_cpu_supports("avx2") &&
      __builtin_cpu_supports("fma")) {
    return search_with_avx2(lines_, width_, points);
  }
#endif
  return search_centres<FourFloats>(lines_, width_, points);
}

}  // namespace splat
