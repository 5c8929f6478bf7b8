#include "train/scouting.h"

#include <algorithm>

#include "train/sky/dome.h"
#include "train/sky/free_space.h"
#include "train/sky/sky_mask.h"

namespace splat {

Scouting scout(const Dataset& dataset, const Layout& layout, const Settings& settings,
               const Splats* start) {
  constexpr size_t kPixelsForSky = 500'000;
  if (dataset.points.empty()) return {};
  const auto pixels = static_cast<size_t>(settings.seeding.stereo);
  const bool sweeps = pixels > 0 && start == nullptr;
  const SkyMark sky = settings.seeding.sky ? sky_mark_for(dataset.points, layout) : SkyMark();
  const auto is_sky = [&](Vec3f mean) { return sky.holds(mean); };
  const bool seeks_sky =
      settings.seeding.sky && (start == nullptr || std::ranges::any_of(start->means, is_sky));
  const bool looks = sweeps || seeks_sky;
  if (!looks && settings.refine.exposure == Switch::off &&
      settings.refine.vignetting == Switch::off)
    return {};
  Scouting found;
  found.exposures = estimate_exposures(dataset, layout);
  if (!looks) return found;
  found.thumbnails =
      thumbnails_of(dataset.train, found.exposures, pixels > 0 ? pixels : kPixelsForSky);
  if (seeks_sky) found.skies = sky_masks(found.thumbnails, dataset.points, layout.up);
  if (!found.skies.empty()) found.sky = sky;
  if (sweeps) found.depths = depth_views_of(found.thumbnails, found.skies, dataset.points);
  if (found.skies.empty() || settings.loss.free_space == 0) return found;
  found.free.resize(dataset.train.size());
  for (size_t i = 0; i < found.skies.size(); ++i) {
    found.free[found.thumbnails[i].view] =
        free_space_of(found.skies[i], static_cast<float>(sky.radius));
  }
  return found;
}

}  // namespace splat
