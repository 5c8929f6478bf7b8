#pragma once

#include "formats/images/image_io.h"
#include "run/jobs.h"
#include "run/subject.h"
#include "scene/handover.h"

namespace splat {

// Whether -o names a video, or one picture, and not a folder.
bool wants_video(const RenderJob& job);
bool wants_still(const RenderJob& job);
// With no source of cameras, a still is the start of the orbit. Anything else is of the run's data.
bool wants_orbit(const RenderJob& job);
inline bool wants_path(const RenderJob& job) { return job.path || !job.through.empty(); }
inline double frames_per_second(const RenderJob& job) { return job.fps.value_or(30); }

std::optional<ImageSize> chosen_size(const RenderJob& job);

// The views that `render` was asked for, named as their files will be. A video's are of one size,
// even on both sides. The engine holds the scene's splats.
std::vector<View> chosen_views(const RenderJob& job, const Subject& subject, const Handover& scene,
                               Engine& engine);

}  // namespace splat
