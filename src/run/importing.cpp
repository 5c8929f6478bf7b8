#include "run/importing.h"

#include <thread>

#include "base/file_lock.h"
#include "sfm/import/import.h"
#include "train/engines.h"

namespace splat {

void import_if_unposed(const fs::path& data, const Settings& settings, Observer& observer) {
  const std::optional<capture::Source> source = capture::find_source(data);
  if (!source) return;
  // Runs that start together on one input take turns, so that only the first finds its poses.
  const FileLock turn(source->path);
  if (!turn.take()) {
    observer.note("Waiting for another splat train to find the poses of " + source->given.string());
    for (; !turn.take(); observer.check())
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  // A device that cannot be used is better known now than after minutes of COLMAP.
  if (!capture::find_kept(*source)) {
    make_engine(engine_request(settings));
    observer.becomes_stoppable();
  }
  try {
    capture::import_source(
        *source,
        {.note = [&](std::string_view text) { observer.note(std::string(text)); },
         .warn = [&](std::string_view text) { observer.warn(std::string(text)); },
         .progress = [&](double share, std::string_view text) { observer.show(share, text); },
         .stop = [&] { return observer.stop(); }});
  } catch (const capture::Interrupted&) {
    throw Error("interrupted while finding the camera poses; the same command carries on");
  }
}

}  // namespace splat
