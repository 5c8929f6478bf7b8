#include "blocks/fading.h"

#include <algorithm>

#include "base/parallel.h"
#include "math/standard.h"
#include "model/edit.h"

namespace splat::blocks {
namespace {

// The cells' weights at any point add up to 1.
double weight_at(const Cell& cell, double band, Vec3f point) {
  const auto ramp = [&](double inside) { return clamped(0.5 + inside / (2 * band), 0.0, 1.0); };
  const std::array<double, 2> place = cell.place_of(point.as<double>());
  double weight = 1;
  for (size_t i = 0; i < place.size(); ++i)
    weight *= ramp(place[i] - cell.low[i]) + ramp(cell.high[i] - place[i]) - 1;
  return weight;
}

// Scales the optical depth where the splat has fallen to a typical share of its peak.
double thinned(double opacity, double weight) {
  constexpr double kTypical = 0.4;
  return (1 - std::pow(1 - kTypical * opacity, weight)) / kTypical;
}

}  // namespace

Splats share_of(Splats splats, const Part& part, size_t budget) {
  std::vector<uint8_t> is_kept(splats.size());
  parallel_each(splats.size(), kSplatGrain, [&](size_t i) {
    const double weight =
        part.sky.holds(splats.means[i]) ? 0 : weight_at(part.cell, part.band(), splats.means[i]);
    const double opacity = thinned(sigmoid<double>(splats.opacity_logits[i]), weight);
    is_kept[i] = opacity >= kMinAlpha ? 1 : 0;
    if (is_kept[i] != 0 && weight < 1)
      splats.opacity_logits[i] = static_cast<float>(logit(opacity));
  });
  keep_if(splats, [&](size_t i) { return is_kept[i] != 0; });
  if (splats.size() <= budget) return splats;
  const auto rank = [&](size_t i) { return std::pair(splats.opacity_logits[i], i); };
  std::vector<std::pair<float, size_t>> ranks(splats.size());
  for (size_t i = 0; i < splats.size(); ++i) ranks[i] = rank(i);
  const auto least = ranks.end() - static_cast<ptrdiff_t>(budget);
  std::ranges::nth_element(ranks, least);
  keep_if(splats, [&](size_t i) { return rank(i) >= *least; });
  return splats;
}

}  // namespace splat::blocks
