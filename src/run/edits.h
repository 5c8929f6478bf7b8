// What `convert` does to a model between reading and writing it.
#pragma once

#include "formats/models/model.h"
#include "model/region.h"
#include "run/jobs.h"

namespace splat {

// Checks all that can be before the model is read. Throws UsageError.
void check_edits(const ConvertJob& job);

// Whether the result is in another frame than the model's.
bool changes_frame(const ConvertJob& job);

// Drops the splats and the SH bands that are not wanted. Throws if no splat would be left.
void trim(Splats& splats, const ConvertJob& job, SkyMark sky);

// Turns `up`, if there is one, to -Y, and then scales, turns and moves as the job says. The origin,
// sky and home in `notes` go along.
void place(Splats& splats, WriteOptions& notes, const ConvertJob& job, std::optional<Vec3d> up);

// An unturned box as --crop takes it. Its corners are rounded outwards.
std::string text_of(const Box& box);

// Nothing unless the text is `count` finite numbers, apart by commas or spaces.
std::optional<std::vector<double>> numbers_in(std::string text, size_t count);

}  // namespace splat
