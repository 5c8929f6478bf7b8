#include "raster/vulkan/trial.h"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "raster/scenes.h"
#include "raster/vulkan/executor.h"

namespace splat::vulkan {
namespace {

// Looser than the engine suite, which has the same scene: these tell a fault from rounding.
constexpr double kMostRenderError = 0.005;
constexpr double kMostGradientError = 0.05;

// In the L2 norm, of items that are made of floats.
template <class Item>
double relative_error(const std::vector<Item>& got, const std::vector<Item>& wanted) {
  constexpr size_t kItemBytes = sizeof(Item);
  using Floats = std::array<float, kItemBytes / sizeof(float)>;
  if (got.size() != wanted.size()) return INFINITY;
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const auto a = std::bit_cast<Floats>(got[i]);
    const auto b = std::bit_cast<Floats>(wanted[i]);
    for (size_t k = 0; k < a.size(); ++k) {
      error += std::pow(static_cast<double>(a[k]) - b[k], 2);
      norm += std::pow(static_cast<double>(b[k]), 2);
    }
  }
  return std::isnan(error) ? INFINITY : std::sqrt(error / norm);
}

struct Answers {
  Splats gradients;
  Image render;
};

Answers answers_of(Engine& engine, const test::Scene& scene) {
  engine.set_views(scene.views);
  engine.set_splats(scene.splats);
  engine.set_objective(scene.objective);
  return {engine.gradients(0).splats, engine.render(scene.cameras[0], scene.objective.background)};
}

}  // namespace

Trial run_trial(const Device& device) {
  const test::Scene scene = test::mixed_scene();
  const Answers wanted = answers_of(*splat::make_engine({.kind = EngineKind::reference}), scene);
  Engine engine(EngineKind::vulkan, {}, make_executor({.kind = EngineKind::vulkan}, device));
  const Answers got = answers_of(engine, scene);
  const double render = relative_error(got.render.pixels, wanted.render.pixels);
  const auto error_in = [&](auto Splats::* part) {
    return relative_error(got.gradients.*part, wanted.gradients.*part);
  };
  const double gradient = std::max({error_in(&Splats::means), error_in(&Splats::log_scales),
                                    error_in(&Splats::rotations), error_in(&Splats::opacity_logits),
                                    error_in(&Splats::sh)});
  return {render <= kMostRenderError && gradient <= kMostGradientError,
          fmt::format("its render is {:.3g}% from the reference, and its gradients {:.3g}%",
                      100 * render, 100 * gradient)};
}

}  // namespace splat::vulkan
