// Opening a model that is shown by levels of detail, and not whole.
#pragma once

#include "formats/models/sog_levels.h"
#include "run/subject.h"
#include "viewer/viewer.h"

namespace splat::viewer {

// The most splats that are shown at once. Throws Error if that is too few to show anything.
size_t splat_budget(const Engine& engine, int sh_degree);

// Null unless the model is a streamed SOG over the budget. One with saved edits is also read whole,
// as an edit judges the whole model.
std::unique_ptr<SogLevels> levels_to_stream(const fs::path& model, const SettingSources& sources);

// The coarsest level stands in for the model.
Subject coarsest_subject(const fs::path& model, const SogLevels& levels,
                         const SettingSources& sources, Observer& observer);

// It also gives the scene the level and the scale of the edits.
std::unique_ptr<LevelSource> levels_of_edited(Editor&& editor, size_t budget, Scene& scene,
                                              Observer& observer);

std::string levels_note(size_t count, size_t budget, bool is_streamed);

}  // namespace splat::viewer
