#include "blocks/sizing.h"

#include "base/errors.h"
#include "blocks/plan.h"
#include "formats/models/model.h"
#include "math/standard.h"
#include "train/schedule.h"

namespace splat::blocks {
namespace {

// A model file must keep room for the sky.
constexpr int64_t kMostInBlocks = kMaxModelSplats - 1'000'000;

}  // namespace

// With its neighbours' photos, a block's then fit on a small card if they have 2 megapixels.
size_t usual_count(size_t views) {
  constexpr size_t kViewsPerBlock = 300;
  return clamped<size_t>((views + kViewsPerBlock / 2) / kViewsPerBlock, 2, kMaxBlocks);
}

Settings for_each_block(const Settings& asked, std::span<const View> views, size_t count,
                        EngineKind engine) {
  std::vector<View> share;
  for (size_t i = 0; i < views.size(); i += count) share.push_back(views[i]);
  const Settings settings = plan(asked, share, engine);
  if (settings.max_splats == 0) throw UsageError("blocks need a budget; give --max-splats");
  if (summed(settings, count).max_splats > kMostInBlocks) {
    throw usage_error(
        "{} blocks of {} splats exceed the limit of {} in all; --max-splats is for each block",
        count, settings.max_splats, kMostInBlocks);
  }
  return settings;
}

Settings divided(Settings whole, size_t count) {
  const auto blocks = static_cast<int64_t>(count);
  whole.max_splats = greater<int64_t>(lesser(whole.max_splats, kMostInBlocks) / blocks, 1);
  whole.steps = divide_up(whole.steps, blocks);
  whole.seconds /= static_cast<double>(count);
  whole.density.usual_splats = divide_up(whole.density.usual_splats, blocks);
  whole.pace.clear();
  return whole;
}

Settings summed(Settings each, size_t count) {
  constexpr int64_t kMost = 100'000'000;  // That the other two settings take.
  const auto blocks = static_cast<int64_t>(count);
  each.max_splats *= blocks;
  each.steps = lesser(each.steps * blocks, kMost);
  each.seconds *= static_cast<double>(count);
  each.density.usual_splats = lesser(each.density.usual_splats * blocks, kMost);
  each.pace.clear();
  return each;
}

int coarse_factor_for(std::span<const View> views) {
  constexpr size_t kFewestPixels = 30'000;
  int factor = 4;
  const auto is_too_small = [&](const View& view) {
    return lesser(view.camera.width, view.camera.height) < factor * kTileSize;
  };
  while (factor > 1 && (most_pixels(views) < kFewestPixels * factor * factor ||
                        std::ranges::any_of(views, is_too_small)))
    factor /= 2;
  return factor;
}

// It has no view-dependent colour, which could pass for a photo's exposure.
Settings coarse_settings(Settings each, size_t count, int factor) {
  const int64_t fewer = greater(factor * factor, 8);
  Settings settings = summed(std::move(each), count);
  settings.sh_degree = 0;
  // The dark that shows through faint seeds would pass for one too.
  settings.seeding.opacity = greater(settings.seeding.opacity, 0.5);
  settings.checkpoint = false;
  settings.checkpoint_seconds = 0;
  settings.schedule.coarse_factor = 1;
  // A rough model draws the vignetting away from the truth, and it takes a while to come back.
  constexpr int64_t kStepsToSettle = 3200;
  settings.steps =
      greater(divide_up<int64_t>(settings.steps, 4), lesser(settings.steps, kStepsToSettle));
  settings.seconds /= static_cast<double>(fewer);
  settings.max_splats = divide_up(settings.max_splats, fewer);
  if (settings.density.usual_splats > 0) settings.density.usual_splats = settings.max_splats;
  return settings;
}

Settings block_settings(Settings settings, SkyMark sky) {
  // A block spends part of each step on its neighbours' ground, so its splats have fewer steps in
  // which to find their places, and are slowed less.
  settings.rates.means_end = std::pow(settings.rates.means_end, 0.6);
  // What the plan has fitted for all is not fitted again.
  settings.refine.exposure = settings.refine.vignetting = settings.refine.poses = Switch::off;
  settings.seeding.sky = sky.exists();
  return settings;
}

}  // namespace splat::blocks
