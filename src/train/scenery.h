// A sample of a scene's surfaces, which tells what a camera would see without drawing it.
#pragma once

#include <span>
#include <vector>

#include "data/dataset.h"
#include "model/splats.h"

namespace splat {

// What lies in a camera's frame, hidden or not. All zeros if next to nothing does.
struct Outlook {
  double share = 0;  // Of the scenery.
  double depth = 0;  // Of what it is aimed at.
};

class Scenery {
 public:
  Scenery() = default;
  explicit Scenery(const Splats& splats);
  explicit Scenery(std::span<const Point> points);

  [[nodiscard]] Outlook from(const Camera& camera) const;

 private:
  std::vector<Vec3d> places_;
};

}  // namespace splat
