#include "run/importing.h"

#include <thread>

#include "base/file_lock.h"
#include "raster/devices.h"
#include "run/allowed.h"
#include "run/sketch.h"
#include "scene/world.h"

namespace splat {
namespace {

Similarity world_frame(const sfm::Glimpse& model, std::span<const std::optional<Fix>> fixes) {
  Clues clues{views_in(model), {}, points_in(model)};
  for (size_t i = 0; i < fixes.size(); ++i) {
    if (model.pictures[i]) clues.fixes.push_back(fixes[i]);
  }
  return world_of(clues).from_model();
}

capture::Kept import_on_card(const capture::Source& source, const PoseRequest& request,
                             const capture::Hooks& hooks, const PoseWatch& watch) {
  const StartingCard& starting = request.card;
  bool has_guessed = false;
  const auto card = [&] {
    has_guessed = starting.guess && !is_ready(starting.verdict);
    if (has_guessed) return starting.guess;
    if (!starting.verdict.get() && watch.on_cpu) watch.on_cpu();
    return starting.verdict.get();
  };
  const capture::ImportOptions options{request.solver,     card,           request.seed,
                                       request.uses_masks, request.memory, world_frame};
  const auto attempt = [&] {
    return request.folder.empty() ? capture::import_source(source, hooks, options)
                                  : capture::import_into(source, request.folder, hooks, options);
  };
  try {
    return attempt();
  } catch (const Error&) {
    if (!has_guessed || hooks.stop() || starting.verdict.get()) throw;
  }
  return attempt();
}

}  // namespace

std::optional<capture::Solver> solver_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  return one_of("--sfm", name, kSolverNames) == "colmap" ? capture::Solver::colmap
                                                         : capture::Solver::splat;
}

StartingCard start_card(const Settings& settings) {
  const bool wants_one = kind_of(settings.device).value_or(EngineKind::cuda) == EngineKind::cuda;
  const int index = settings.device_index.value_or(0);
  const auto start = [wants_one, index, is_named = settings.device == DeviceChoice::cuda] {
    if (!wants_one) return std::optional<int>();
    const Device card = describe(EngineKind::cuda, index);
    if (is_named && !card.unavailable.empty()) throw Error(card.unavailable);
    return card.unavailable.empty() ? card.index : std::nullopt;
  };
  // The driver takes 0.2 s to start where there is one, and no time to be found missing.
  return {std::async(std::launch::async, start),
          wants_one && is_there("/dev/nvidiactl") ? std::optional(index) : std::nullopt};
}

capture::Kept find_poses(const capture::Source& source, const PoseRequest& request,
                         Observer& observer, const PoseWatch& watch) {
  const auto progress = [&](double fraction, std::string_view text) {
    if (is_ready(request.card.verdict)) request.card.verdict.get();  // It may have failed.
    observer.show(fraction, text);
    if (watch.progress) watch.progress(fraction, text);
  };
  const capture::Hooks hooks{
      .note = [&](std::string_view text) { observer.note(std::string(text)); },
      .warn = [&](std::string_view text) { observer.warn(std::string(text)); },
      .progress = progress,
      .stop = [&] { return observer.stop(); },
      .glimpse = watch.glimpse};
  // Commands that start together on one input take turns, so that only the first finds its poses.
  const FileLock turn(source.path);
  if (request.folder.empty() && !turn.take()) {
    observer.note("Waiting for another splat to find the poses of " + source.given.string());
    for (; !turn.take(); observer.check())
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  if (!request.folder.empty() || !capture::find_kept(source, request.solver)) {
    observer.becomes_stoppable();
    if (watch.progress) watch.progress(0, "starting");
  }
  try {
    return import_on_card(source, request, hooks, watch);
  } catch (const capture::Interrupted&) {
    throw Error("interrupted while finding the camera poses; the same command carries on");
  }
}

}  // namespace splat
