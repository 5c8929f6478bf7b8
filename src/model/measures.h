// How large a scene and its splats are, and how much a format's fixed ranges would change them.
// Each figure comes from a sample of the splats.
#pragma once

#include <functional>

#include "model/splats.h"

namespace splat {

// Medians, which far splats do not move.
struct Spread {
  Vec3d centre{};
  double radius = 0;
};

// Positions that are not finite do not count.
Spread spread_of(size_t count, const std::function<Vec3d(size_t)>& position_of);

// Of at least one splat, all finite.
class Measures {
 public:
  explicit Measures(const Splats& splats);

  [[nodiscard]] const Spread& spread() const { return spread_; }
  // The median of the splats' longest axes.
  [[nodiscard]] double typical_size() const { return typical_size_; }

  // The mean error, as a share of each splat's size, of positions that are rounded in these steps.
  [[nodiscard]] double position_error(const std::function<Vec3d(Vec3d)>& steps_at) const;
  // Likewise of log scales that are clamped. The few splats that fill a view, such as the sky's,
  // count as much as the many that give it detail.
  [[nodiscard]] double scale_error(float low, float high) const;

 private:
  const Splats& splats_;
  std::vector<size_t> sample_;
  Spread spread_;
  double typical_size_;
};

}  // namespace splat
