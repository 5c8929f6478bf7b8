#include "run/importing.h"

#include <thread>

#include "base/file_lock.h"
#include "raster/devices.h"
#include "run/allowed.h"

namespace splat {

std::optional<capture::Solver> solver_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  return one_of("--sfm", name, kSolverNames) == "colmap" ? capture::Solver::colmap
                                                         : capture::Solver::splat;
}

std::optional<int> card_for_poses(const Settings& settings) {
  if (kind_of(settings.device).value_or(EngineKind::cuda) != EngineKind::cuda) return std::nullopt;
  const Device card = describe(EngineKind::cuda, settings.device_index);
  if (card.unavailable.empty()) return card.index;
  if (settings.device == DeviceChoice::cuda) throw Error(card.unavailable);
  return std::nullopt;
}

capture::Kept find_poses(const capture::Source& source, const fs::path& folder,
                         const capture::ImportOptions& options, Observer& observer,
                         const PoseWatch& watch) {
  const auto progress = [&](double fraction, std::string_view text) {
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
  if (folder.empty() && !turn.take()) {
    observer.note("Waiting for another splat to find the poses of " + source.given.string());
    for (; !turn.take(); observer.check())
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  if (!folder.empty() || !capture::find_kept(source, options.solver)) {
    observer.becomes_stoppable();
    if (watch.progress) watch.progress(0, "Starting");
  }
  try {
    return folder.empty() ? capture::import_source(source, hooks, options)
                          : capture::import_into(source, folder, hooks, options);
  } catch (const capture::Interrupted&) {
    throw Error("interrupted while finding the camera poses; the same command carries on");
  }
}

}  // namespace splat
