// What a block's photos show of the rest of the scene.
#pragma once

#include "blocks/frustum.h"
#include "blocks/plan.h"
#include "train/part.h"

namespace splat::blocks {

// Without the gains and the counts.
Part part_of(const Plan& plan, size_t block);

class Sight {
 public:
  explicit Sight(std::span<const Camera> cameras);

  // The coarse splats in the part's cell and in the photos, which it counts in the part.
  Splats surroundings(Splats coarse, Part& part) const;
  [[nodiscard]] std::vector<Point> shown(std::span<const Point> points) const;

 private:
  [[nodiscard]] bool shows(const Ball& ball) const;

  std::vector<Frustum> frusta_;
};

}  // namespace splat::blocks
