#include "mesh/depths.h"

#include "base/parallel.h"
#include "data/downscale.h"
#include "math/median_depth.h"

namespace splat::mesh {
namespace {

void leave_out(DepthView& drawn, const View& view, std::span<const uint32_t> splats,
               const DepthRules& rules) {
  std::vector<float>& depths = drawn.depths.pixels;
  cut_far(drawn, rules.widest_pixel);
  for (size_t i = 0; i < splats.size(); ++i) {
    if (splats[i] != kNoSplat && rules.unwanted[splats[i]] != 0) depths[i] = -abs(depths[i]);
  }
  if (!view.masked()) return;
  const Mask mask = downscale(*view.pixels().mask, drawn.reduction);
  for (size_t i = 0; i < depths.size(); ++i) {
    if (mask.pixels[i] == 0) depths[i] = 0;
  }
}

}  // namespace

void cut_far(DepthView& view, double widest_pixel) {
  const auto farthest = static_cast<float>(widest_pixel * view.reduction * view.camera.fx);
  for (float& depth : view.depths.pixels) depth = depth < farthest ? depth : -depth;
}

std::vector<DepthView> draw_depths(Engine& engine, std::span<const View> views,
                                   const DepthRules& rules,
                                   const std::function<void(size_t)>& starting) {
  constexpr size_t kBatch = 16;
  // Blurred splats show an outline beyond their densest points, so training leaves those inside
  // the surface by about so many deviations. A smaller picture's own blur makes up for some.
  constexpr float kLead = 1.5F;
  std::vector<DepthView> drawn(views.size());
  parallel_each(views.size(), [&](size_t i) {
    const Camera& whole = views[i].camera;
    const int reduction = lesser(rules.reduction, lesser(whole.width, whole.height));
    const Camera camera = downscale(whole, reduction);
    drawn[i] = {camera, {camera.width, camera.height}, reduction};
  });
  std::array<std::vector<uint32_t>, kBatch> splats;
  for (size_t first = 0; first < views.size(); first += kBatch) {
    starting(first);
    const size_t count = lesser(kBatch, views.size() - first);
    for (size_t i = 0; i < count; ++i) {
      DepthView& view = drawn[first + i];
      if (!rules.unwanted.empty()) splats[i].resize(view.depths.pixels.size());
      engine.render_medians(
          view.camera, {view.depths.pixels.data(), splats[i].empty() ? nullptr : splats[i].data(),
                        kLead / static_cast<float>(view.reduction)});
    }
    parallel_each(
        count, [&](size_t i) { leave_out(drawn[first + i], views[first + i], splats[i], rules); });
  }
  return drawn;
}

}  // namespace splat::mesh
