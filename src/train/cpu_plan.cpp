#include "train/cpu_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "train/engines.h"

namespace splat {
namespace {

// Drawn in all the steps of a run. `quality` stays below it unless there are several hundred
// photos.
constexpr double kLongRunPixels = 1e10;

double pixels_of(const Camera& camera) { return static_cast<double>(camera.width) * camera.height; }

}  // namespace

int cpu_downscale(const Settings& settings, std::span<const Camera> cameras) {
  if (settings.scale.cpu_pixels == 0 || cameras.empty()) return 1;
  double pixels = 0;
  int largest_factor = kMaxDownscale;
  for (const Camera& camera : cameras) {
    pixels += pixels_of(camera);
    largest_factor = std::min({largest_factor, camera.width, camera.height});
  }
  // More photos take more steps, so each step has to be cheaper. Fewer take no fewer.
  const auto count = static_cast<double>(cameras.size());
  const double allowed =
      static_cast<double>(settings.scale.cpu_pixels) / std::sqrt(std::max(count / 100, 1.0));
  return static_cast<int>(
      std::min<double>(std::ceil(std::sqrt(pixels / count / allowed)), largest_factor));
}

std::optional<std::string> cpu_fallback_note(const Settings& settings, EngineKind engine) {
  if (settings.device != DeviceChoice::automatic || engine != EngineKind::cpu) return std::nullopt;
  return "Using the CPU: " + why_no_gpu();
}

bool Plan::is_cut_down() const {
  const Settings::Scale& scale = asked.scale;
  return engine == EngineKind::cpu &&
         ((asked.steps != planned.steps && scale.cpu_steps < 1) ||
          (asked.max_splats == 0 && scale.splats > 0 && scale.cpu_splats < 1));
}

std::string Plan::summary() const {
  return fmt::format("preset {}{}, {}, {}", planned.preset,
                     is_cut_down() ? " cut down for the CPU" : "",
                     planned.seconds > 0 ? fmt::format("{} s", planned.seconds)
                                         : fmt::format("{} steps", planned.steps),
                     planned.max_splats > 0 ? fmt::format("at most {} splats", planned.max_splats)
                                            : "as many splats as fit in memory");
}

std::vector<std::string> Plan::notes() const {
  std::vector<std::string> notes;
  if (engine != EngineKind::cpu) return notes;
  if (asked.data.downscale == 0 && planned.data.downscale > 1) {
    notes.push_back(fmt::format(
        "The photos are downscaled by {} for the CPU, the first to {}x{}; a downscale of 1 keeps "
        "their size.",
        planned.data.downscale, views.front().camera.width, views.front().camera.height));
  }
  double pixels = 0;
  for (const View& view : views) pixels += pixels_of(view.camera);
  const double drawn =
      static_cast<double>(planned.steps) * pixels / static_cast<double>(views.size());
  if (asked.steps != planned.steps && asked.scale.cpu_steps == 1) {
    notes.emplace_back(
        "This will take long on a CPU, since its steps are not cut down. Left to itself, the "
        "default preset finishes in minutes.");
  } else if (drawn > kLongRunPixels) {
    notes.emplace_back(
        "This will take long on a CPU. Fewer steps or a larger downscale would shorten it.");
  }
  return notes;
}

}  // namespace splat
