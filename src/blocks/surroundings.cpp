#include "blocks/surroundings.h"

#include "base/parallel.h"
#include "math/random.h"
#include "model/edit.h"

namespace splat::blocks {

Part part_of(const Plan& plan, size_t block) {
  return {.cell = plan.blocks[block].cell,
          .margin = plan.margin,
          .sky = plan.fits.sky,
          .stages = plan.fits.stages,
          .key = mix_bits(checksum<char>(plan.key) << 32 | block)};
}

Sight::Sight(std::span<const Camera> cameras) {
  for (const Camera& camera : cameras) frusta_.emplace_back(camera);
}

bool Sight::shows(const Ball& ball) const {
  return std::ranges::any_of(frusta_, [&](const Frustum& frustum) { return frustum.meets(ball); });
}

Splats Sight::surroundings(Splats coarse, Part& part) const {
  keep_if(coarse,
          [&](size_t i) { return part.spends_on(coarse.means[i]) || shows(reach_of(coarse, i)); });
  const Cell wide = part.cell.widened(part.margin);
  for (const Vec3f mean : coarse.means) {
    const bool is_around = wide.holds(mean) && !part.sky.holds(mean);
    ++(part.spends_on(mean) ? part.own : is_around ? part.around : part.beyond);
  }
  return coarse;
}

std::vector<Point> Sight::shown(std::span<const Point> points) const {
  std::vector<uint8_t> is_shown(points.size());
  parallel_each(points.size(), kSplatGrain,
                [&](size_t i) { is_shown[i] = shows({points[i].position.as<double>()}) ? 1 : 0; });
  std::vector<Point> kept;
  for (size_t i = 0; i < points.size(); ++i) {
    if (is_shown[i] != 0) kept.push_back(points[i]);
  }
  return kept;
}

}  // namespace splat::blocks
