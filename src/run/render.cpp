#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/process.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "config/effect.h"
#include "run/allowed.h"
#include "run/drawing.h"
#include "run/json.h"
#include "run/overwriting.h"
#include "run/render_views.h"
#include "sfm/import/source.h"
#include "splat/error.h"

namespace splat {
namespace {

void check_render_usage(const RenderJob& job, const SettingSources& sources) {
  require_given(!job.output.empty(), "--output");
  kFrames.check(job.frames);
  kFps.check(job.fps);
  if (std::ranges::count(std::array{!job.data.empty(), !job.cameras.empty(), job.orbit}, true) >
      1) {
    throw UsageError("give exactly one of --data, --cameras and --orbit");
  }
  const bool video = wants_video(job);
  if (!video && capture::has_video_extension(job.output)) {
    throw UsageError("-o must be a folder, or end in .mp4: no other kind of video is written");
  }
  const bool still = wants_still(job);
  constexpr std::array kStills{".png", ".jpg", ".jpeg", ".npy"};
  if (still && std::ranges::count(kStills, lower_extension(job.output)) == 0) {
    throw UsageError("-o must end in .png, .jpg or .npy: no other kind of picture is written");
  }
  const bool orbit = wants_orbit(job);
  const bool data = !orbit && job.cameras.empty();
  require_effect(job.split.empty() || data, "--split", "without --data");
  require_effect(!job.frames || orbit || wants_path(job), "--frames", "without --orbit or --path");
  require_effect(job.up.empty() || orbit, "--up", "without --orbit");
  require_effect(!job.path || !orbit, "--path", "with --orbit");
  require_effect(job.through.empty() || !orbit, "--through", "with --orbit");
  require_effect(job.format.empty() || !video, "--format", "on a video");
  require_effect(job.format.empty() || !still, "--format", "when -o names the picture");
  require_effect(!job.frames || !(still && wants_path(job)), "--frames", "on one picture");
  require_effect(!job.fps || video, "--fps", "unless -o ends in .mp4");
  require_effect(
      !job.size || std::ranges::count(sources.typed(), "data.downscale", &Assignment::key) == 0,
      "--downscale", "with --size");
  if (!data) refuse_data_settings(sources, "data.downscale");
}

// The files of one layer.
std::vector<fs::path> files_of(Layer layer, const RenderJob& job, std::span<const View> views) {
  fs::path output = job.output;
  if (wants_video(job) || wants_still(job)) {
    if (layer != Layer::colour)
      output.replace_extension(name_of(layer) + output.extension().string());
    return {output};
  }
  return mapped(views, [&](const View& view) {
    return output / name_of(layer) / (view.name + "." + (job.format.empty() ? "png" : job.format));
  });
}

Report report_of(const RenderJob& job, std::span<const View> views, std::span<const fs::path> files,
                 const Observer& observer) {
  const fs::path folder = files.front().has_parent_path() ? files.front().parent_path() : ".";
  std::vector<std::string> names;
  std::string text;
  for (const fs::path& file : files) {
    names.push_back(file.lexically_relative(folder));
    if (wants_still(job)) text += fmt::format("Rendered {}\n", file.string());
    if (!wants_video(job)) continue;
    text += fmt::format("Rendered {} frames of {}×{} into {}\n", views.size(),
                        views[0].camera.width, views[0].camera.height, file.string());
  }
  if (text.empty()) text = fmt::format("Rendered {} views into {}", views.size(), folder.string());
  return observer.report(text, indented({{"folder", folder.string()}, {"files", names}}));
}

}  // namespace

Report run_render(RenderJob job, const SettingSources& sources, Observer& observer) {
  job.format = one_of("--format", job.format, kPictureFormats);
  job.split = one_of("--split", job.split, kSplitNames);
  job.up = one_of("--up", job.up, kAxisNames);
  check_render_usage(job, sources);
  const bool video = wants_video(job);
  if (video) capture::require_programs({"ffmpeg"}, "writing a video");
  const Subject subject = open_subject(job.model, sources, Purpose::render, observer);
  const std::vector<View> views = chosen_views(job, subject);

  std::map<Layer, std::vector<fs::path>> layers;
  std::vector<fs::path> files;
  for (const Layer layer : {Layer::colour, Layer::depth, Layer::alpha}) {
    if ((layer == Layer::depth && !job.depth) || (layer == Layer::alpha && !job.alpha)) continue;
    layers[layer] = files_of(layer, job, views);
    std::ranges::copy(layers[layer], std::back_inserter(files));
  }
  protect_inputs({job.model, job.data, {{"--cameras", job.cameras}, {"--config", sources.config}}},
                 files);

  const std::unique_ptr<Engine> engine = viewing_engine(subject);
  LayerWriter drawing(*engine, views, background_of(subject.settings), observer);
  for (const auto& [layer, paths] : layers) {
    if (paths.front().has_parent_path()) make_folder(paths.front().parent_path());
    if (video) {
      drawing.write_video(layer, paths.front(), frames_per_second(job));
    } else {
      drawing.write_pictures(layer, paths);
    }
  }
  return report_of(job, views, files, observer);
}

}  // namespace splat
