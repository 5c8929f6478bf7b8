// What a run's folder tells of how to show its model.
#pragma once

#include "base/fs.h"
#include "run/inputs.h"
#include "scene/handover.h"

namespace splat {

// A run's own files go by the run's name, and a streamed SOG by its folder's.
std::string title_of(const fs::path& model);

enum class Cameras : uint8_t { unwanted, wanted };

// It opens the run's dataset if the cameras are wanted, or if the run has stored no world frame.
// It warns if that is gone. `data` stands in for it, if it is given.
Site site_of(const OpenedModel& model, Cameras cameras, Observer& observer,
             const fs::path& data = {});

// Where the viewer saves a model's edits.
fs::path edits_file_of(const fs::path& model);

}  // namespace splat
