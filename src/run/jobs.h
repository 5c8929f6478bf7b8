// The whole jobs that need no run folder of their own. For training, see run.h.
#pragma once

#include "base/fs.h"
#include "config/settings.h"
#include "run/observer.h"

namespace splat {

using v1::ConvertJob;
using v1::EvalJob;
using v1::PosesJob;
using v1::RenderJob;
using v1::SampleJob;

// Of the settings it takes `device`, `seed` and `threads`.
Report run_poses(const PosesJob& job, const SettingSources& sources, Observer& observer);
Report run_eval(EvalJob job, const SettingSources& sources, Observer& observer);
Report run_render(RenderJob job, const SettingSources& given, Observer& observer);
Report run_convert(const ConvertJob& asked, const SettingSources& given, Observer& observer);
// Of a dataset, a model or a run. With no path, of the devices.
Report run_info(const fs::path& path, Observer& observer);
// A failure leaves the folder empty, so that the same call can be tried again.
Report run_sample(const SampleJob& job, const SettingSources& sources, Observer& observer);
bool is_new_or_empty(const fs::path& folder);

// The text of --size, --crop, --sphere, and an option that takes X,Y,Z.
std::array<int, 2> parse_picture_size(const std::string& text);
std::array<float, 6> parse_crop(const std::string& text);
std::array<double, 4> parse_sphere(const std::string& text);
std::array<double, 3> parse_triple(std::string_view option, const std::string& text);

}  // namespace splat
