// From the options of `convert` to edits and moves.
#pragma once

#include "run/inputs.h"
#include "run/jobs.h"
#include "scene/handover.h"

namespace splat {

// Checks all that can be before the model is read. Throws UsageError.
void check_edits(const ConvertJob& job);

// Those of a saved list. An empty path gives none.
std::vector<edits::Edit> saved_edits(const fs::path& file);
// Whether any of them judges by the run's cameras.
bool need_cameras(std::span<const edits::Edit> list);
// Those that the job's other options stand for.
std::vector<edits::Edit> edits_of(const ConvertJob& job, const OpenedModel& model);

// Throws if no splat would be left. `path` is the model's.
Edited edited_by(std::span<const edits::Edit> list, const Original& original, const fs::path& path);

// Whether the job turns, scales or moves the result, beyond any world frame.
bool moves_freely(const ConvertJob& job);
// Turns `up`, if there is one, to -Y, and then scales, turns and moves as the job says.
void place(Handover& result, const ConvertJob& job, std::optional<Vec3d> up);

// An unturned box as --crop takes it. Its corners are rounded outwards.
std::string text_of(const Box& box);

// Nothing unless the text is `count` finite numbers, apart by commas or spaces.
std::optional<std::vector<double>> numbers_in(std::string text, size_t count);

}  // namespace splat
