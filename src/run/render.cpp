#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/process.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "config/effect.h"
#include "run/allowed.h"
#include "run/backdrop.h"
#include "run/drawing.h"
#include "run/edits.h"
#include "run/json.h"
#include "run/overwriting.h"
#include "run/render_top.h"
#include "run/render_views.h"
#include "run/staging.h"
#include "sfm/import/source.h"
#include "splat/error.h"
#include "train/engines.h"

namespace splat {
namespace {

void check_render_usage(const RenderJob& job, const SettingSources& sources) {
  require_given(!job.output.empty(), "--output");
  kFrames.check(job.frames);
  kFps.check(job.fps);
  kRadius.check(job.radius);
  kHeight.check(job.height);
  if (job.target && !std::ranges::all_of(*job.target, [](double n) { return std::abs(n) < 1e30; }))
    throw UsageError("--target takes three numbers, for X, Y and Z");
  if (std::ranges::count(std::array{!job.data.empty(), !job.cameras.empty(), job.orbit}, true) >
      1) {
    throw UsageError("give exactly one of --data, --cameras and --orbit");
  }
  const bool is_own_source = job.top || !job.keyframes.empty();
  if (is_own_source && (job.orbit || wants_path(job) || !job.data.empty() || !job.cameras.empty() ||
                        (job.top && !job.keyframes.empty()))) {
    throw UsageError(
        "--top and --keyframes each bring their own cameras; give no other source of them");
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
  const bool data = !orbit && job.cameras.empty() && !is_own_source;
  if (job.top && !still) throw UsageError("--top needs -o to name one picture");
  require_effect(!job.top || !job.depth, "--depth", "with --top");
  require_effect(orbit || !(job.target || job.radius || job.height),
                 "--target, --radius or --height", "without --orbit");
  require_effect(job.split.empty() || data, "--split", "without --data");
  require_effect(!job.frames || orbit || wants_path(job) || !job.keyframes.empty(), "--frames",
                 "without --orbit or --path");
  require_effect(job.up.empty() || orbit || job.top, "--up", "without --orbit");
  require_effect(!job.path || !orbit, "--path", "with --orbit");
  require_effect(job.through.empty() || !orbit, "--through", "with --orbit");
  require_effect(job.format.empty() || !video, "--format", "on a video");
  require_effect(job.format.empty() || !still, "--format", "when -o names the picture");
  require_effect(!job.frames || !(still && wants_path(job)), "--frames", "on one picture");
  require_effect(!job.fps || video, "--fps", "unless -o ends in .mp4");
  require_effect(!(job.size || job.top) ||
                     std::ranges::count(sources.typed(), "data.downscale", &Assignment::key) == 0,
                 "--downscale", job.top ? "with --top" : "with --size");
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
                 const std::optional<Map>& map, const Observer& observer) {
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
  OrderedJson json{{"folder", folder.string()}, {"files", names}};
  if (map) json.update(map->json());
  return observer.report(map ? text + map->text() : text, indented(json));
}

// The subject's splats, less those that the job's edits drop.
Handover scene_to_draw(const RenderJob& job, const Subject& subject) {
  std::vector<edits::Edit> list = saved_edits(job.edits);
  if (job.subject) list.emplace_back(edits::CutOut());
  const OpenedModel& model = subject.model;
  Site site;
  if (wants_orbit(job) || job.top || !list.empty())
    site = site_of(model, need_cameras(list) ? Cameras::wanted : Cameras::unwanted,
                   subject.observer, job.data);
  const Edited edited = edited_by(list, {model.state.splats, model.history.sky, site}, job.model);
  Handover scene{model.state.splats, {.origin = model.history.origin}, std::move(site)};
  scene.trim(edited);
  if (job.top && !job.up.empty()) {
    World& world = scene.site.world;
    world = {World::Source::edits, axis_named(job.up), {}, world.centre, false,
             world.metres_per_unit};
    world.forward = across(world.up, {0, 1, 1});
  }
  return scene;
}

}  // namespace

Report run_render(RenderJob job, const SettingSources& given, Observer& observer) {
  SettingSources sources = given;
  const Backdrop backdrop(sources);
  job.format = one_of("--format", job.format, kPictureFormats);
  job.split = one_of("--split", job.split, kSplitNames);
  job.up = one_of("--up", job.up, kAxisNames);
  check_render_usage(job, sources);
  const bool video = wants_video(job);
  const std::string extension = lower_extension(job.output);
  if (backdrop.is_none() &&
      (video || job.format == "jpg" || (wants_still(job) && extension.starts_with(".jp"))))
    throw UsageError("--background none needs png or npy pictures, which can hold alpha");
  if (video) capture::require_programs({"ffmpeg"}, "writing a video");
  const Subject subject = open_subject(job.model, sources, Purpose::render, observer);
  Handover scene = scene_to_draw(job, subject);
  std::optional<Map> map;
  if (job.top) map.emplace(scene, chosen_size(job));
  const std::unique_ptr<Engine> engine = viewing_engine(scene.splats, subject.settings);
  const std::vector<View> views =
      map ? std::vector<View>{{"top", map->camera()}} : chosen_views(job, subject, scene, *engine);

  std::map<Layer, std::vector<fs::path>> layers;
  std::vector<fs::path> files;
  for (const Layer layer : {Layer::colour, Layer::depth, Layer::alpha}) {
    if ((layer == Layer::depth && !job.depth) || (layer == Layer::alpha && !job.alpha)) continue;
    layers[layer] = files_of(layer, job, views);
    std::ranges::copy(layers[layer], std::back_inserter(files));
  }
  const bool has_world_file = map && extension != ".npy";
  if (has_world_file) files.push_back(Map::world_file_of(job.output));
  protect_inputs({job.model,
                  job.data,
                  {{"--cameras", job.cameras},
                   {"--config", sources.config},
                   {"--edits", job.edits},
                   {"--keyframes", job.keyframes}}},
                 files);

  LayerWriter drawing(*engine, views, backdrop.colour(subject.settings), observer);
  for (const auto& [layer, paths] : layers) {
    if (paths.front().has_parent_path()) make_folder(paths.front().parent_path());
    if (video) {
      drawing.write_video(layer, paths.front(), frames_per_second(job));
    } else {
      drawing.write_pictures(layer, paths);
    }
  }
  if (has_world_file) write_file(files.back(), map->world_file());
  return report_of(job, views, files, map, observer);
}

}  // namespace splat
