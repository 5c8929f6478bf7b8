// What the photos tell of a scene before training. It all rests on the dataset's points, and
// depends on no random draw, so a resumed run finds the same again.
#pragma once

#include "config/settings.h"
#include "model/sky.h"
#include "model/splats.h"
#include "raster/step.h"
#include "train/exposures.h"
#include "train/stereo/depth_views.h"

namespace splat {

// Each part is empty unless the settings have a use for it.
struct Scouting {
  Exposures exposures;
  std::vector<Thumbnail> thumbnails;
  std::vector<Mask> skies;        // For each thumbnail, if the photos show sky.
  std::vector<DepthView> depths;  // For each thumbnail, if splats are to be seeded.
  SkyMark sky;
  std::vector<FreeSpace> free;  // For each training view, if the photos show sky.
};

// A run that starts from given splats has a sky only if they hold its dome.
Scouting scout(const Dataset& dataset, const Layout& layout, const Settings& settings,
               const Splats* start = nullptr);

}  // namespace splat
