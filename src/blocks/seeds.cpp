#include "blocks/seeds.h"

#include "base/awake_clock.h"
#include "math/median.h"
#include "model/edit.h"
#include "train/seeding/seeding.h"

namespace splat::blocks {

// Starting as any run does ends better than dividing coarse splats, or than seeding from them.
Splats first_splats(const Dataset& dataset, const Settings& settings, Splats surroundings,
                    Part& part) {
  const AwakeClock clock;
  const Layout layout = layout_of(dataset.train, Scenery(dataset.points));
  Scouting scouting = scout(dataset, layout, settings);
  part.free = std::move(scouting.free);
  scouting.skies.clear();  // The dome is the coarse model's.
  if (!dataset.points.empty()) {
    const auto height = [&](const Point& point) {
      return dot(part.cell.up(), point.position.as<double>());
    };
    part.floor = quantile_of(dataset.points, 0.01, height) - part.margin;
  }
  const Cell wide = part.cell.widened(part.margin);
  Splats splats = seed_splats(dataset, layout, scouting, settings, settings.max_splats, wide);
  if (splats.size() > 0) {
    keep_if(surroundings, [&](size_t i) {
      return !wide.holds(surroundings.means[i]) || part.sky.holds(surroundings.means[i]);
    });
  }
  merge(splats, std::move(surroundings));
  part.seeds = std::ranges::count_if(splats.means, [&](Vec3f at) { return part.spends_on(at); });
  part.seeding_seconds = clock.seconds();
  return splats;
}

}  // namespace splat::blocks
