#include "run/render_views.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/errors.h"
#include "base/name_order.h"
#include "base/text_reader.h"
#include "data/camera_list.h"
#include "data/downscale.h"
#include "data/file_finder.h"
#include "formats/images/image_io.h"
#include "run/allowed.h"
#include "run/view_names.h"
#include "scene/camera_path.h"
#include "scene/keyframes.h"
#include "scene/orbit.h"
#include "scene/tour.h"

namespace splat {
namespace {

Orbit chosen_orbit(const RenderJob& job, const Handover& scene, Observer& observer) {
  Orbit orbit = job.up.empty() ? scene.orbit() : orbit_of(scene.splats, axis_named(job.up));
  if (job.target) {
    const auto [x, y, z] = *job.target;
    orbit = {{x, y, z}, orbit.up, orbit.eye - orbit.centre + Vec3d{x, y, z}, orbit.zoom};
  }
  if (job.radius || job.height) {
    const Vec3d up = normalized(orbit.up);
    const Vec3d offset = orbit.eye - orbit.centre;
    orbit.eye = orbit.centre + job.height.value_or(dot(offset, up)) * up +
                job.radius.value_or(length(cross(offset, up))) * across(up, offset);
  }
  if (orbit.degrees < 360 && !wants_still(job)) {
    observer.note(fmt::format(
        "The photos do not circle the scene, so the orbit swings through {:.0f}°; --up or --target "
        "gives a whole turn, and --path follows the photos.",
        orbit.degrees));
  }
  return orbit;
}

// `seconds` is the length of a video for which no --frames is given.
int frame_count(const RenderJob& job, double seconds) {
  const double usual = wants_video(job)   ? std::ceil(seconds * frames_per_second(job))
                       : wants_still(job) ? 1
                                          : 60;
  return job.frames.value_or(static_cast<int>(usual));
}

std::vector<View> chosen_stops(const RenderJob& job, const std::vector<View>& views) {
  std::vector<View> stops;
  for (const std::string& value : job.through) {
    const bool is_one = !views_called(views, value).empty();
    std::istringstream names(value);
    for (std::string name; std::getline(names, name, is_one ? '\0' : ',');) {
      stops.push_back(view_called(views, name, "--through"));
    }
  }
  return stops;
}

std::vector<View> dataset_views(const RenderJob& job, const Subject& subject, bool is_path) {
  const fs::path& data = job.data;
  std::vector<View> views;
  if (is_path && job.split.empty()) {
    Dataset dataset = open_dataset_for(subject.model, data, subject.settings, Decode::nothing);
    subject.observer.warn_all(dataset.warnings);
    check_effects(subject.sources, dataset);
    views = all_views(std::move(dataset));
  } else {
    views = open_split(subject, data, job.split).views;
  }
  if (is_path || wants_video(job)) std::ranges::stable_sort(views, is_earlier, &View::name);
  if (!is_path) name_as_files(views);
  return views;
}

std::vector<View> tour_views(std::span<const View> stops, int frames, const Splats& splats,
                             Engine& engine, Observer& observer) {
  Tour tour = tour_of(stops, frames, splats, engine, [&] { observer.check(); });
  if (tour.cuts > 0) {
    observer.note(
        fmt::format("The tour leaves out {} blocked or unseen {}; --through flies any path whole.",
                    tour.cuts, tour.cuts == 1 ? "stretch" : "stretches"));
  }
  return std::move(tour.views);
}

// H.264 as players take it keeps one colour for each 2×2 pixels.
void fit_for_video(std::vector<View>& views) {
  const Camera first = views.front().camera;
  for (View& view : views) {
    Camera& camera = view.camera;
    if (camera.width != first.width || camera.height != first.height) {
      throw usage_error(
          "a video has one size, but {} is {}x{} and the first camera {}x{}; give --size",
          excerpt(view.name), camera.width, camera.height, first.width, first.height);
    }
    camera.width += camera.width % 2;
    camera.height += camera.height % 2;
  }
}

}  // namespace

bool wants_video(const RenderJob& job) { return lower_case(job.output.string()).ends_with(".mp4"); }

bool wants_still(const RenderJob& job) {
  const fs::path& output = job.output;
  return (has_photo_extension(output) || has_unreadable_extension(output) ||
          lower_extension(output) == ".npy" || lower_extension(output) == ".gif") &&
         !fs::is_directory(output);
}

bool wants_orbit(const RenderJob& job) {
  return job.orbit || (wants_still(job) && job.data.empty() && job.cameras.empty() &&
                       job.split.empty() && !wants_path(job) && job.keyframes.empty() && !job.top);
}

std::optional<ImageSize> chosen_size(const RenderJob& job) {
  if (!job.size) return std::nullopt;
  const std::string text = fmt::format("{}x{}", (*job.size)[0], (*job.size)[1]);
  const auto [width, height] = parse_picture_size(text);
  const ImageSize size{width, height};
  if (wants_video(job) && (size.width % 2 != 0 || size.height % 2 != 0)) {
    throw UsageError("--size must be even on both sides for a video, not " + text);
  }
  return size;
}

std::array<int, 2> parse_picture_size(const std::string& text) {
  const size_t cross = std::min(text.find_first_of("xX"), text.size() - 1);
  const ImageSize size{parse_number<int>(text.substr(0, cross)).value_or(0),
                       parse_number<int>(text.substr(cross + 1)).value_or(0)};
  if (is_allowed(size)) return {size.width, size.height};
  throw UsageError("--size must be a width and a height such as 1920x1080, not " +
                   excerpt(lower_case(text)));
}

std::vector<View> chosen_views(const RenderJob& job, const Subject& subject, const Handover& scene,
                               Engine& engine) {
  constexpr int kOrbitSize = 800;
  constexpr double kOrbitSeconds = 8;
  const bool is_path = wants_path(job);
  std::optional<ImageSize> size = chosen_size(job);
  std::vector<View> views;
  const bool is_of_dataset = !wants_orbit(job) && job.cameras.empty() && job.keyframes.empty();
  if (is_of_dataset) {
    if (job.data.empty() && subject.model.history.data.empty()) {
      throw UsageError("give exactly one of --data, --cameras and --orbit, unless MODEL is a run");
    }
    views = dataset_views(job, subject, is_path);
  } else {
    if (!job.keyframes.empty()) {
      const Keyframes path = read_keyframes(JsonReader(job.keyframes));
      views = keyframe_views(path, frame_count(job, path.seconds), 1920, 1080);
    } else if (!job.cameras.empty()) {
      views = read_camera_list(job.cameras);
    } else {
      views = orbit_views(chosen_orbit(job, scene, subject.observer),
                          frame_count(job, kOrbitSeconds), kOrbitSize);
    }
    // The run's own downscale describes its photos, not these cameras.
    const int factor = load_settings(subject.sources, Purpose::render).data.downscale;
    for (View& view : views) view = downscale(view, std::max(factor, 1));
  }
  if (!job.through.empty()) views = chosen_stops(job, views);
  if (is_path && !size) size = {views.front().camera.width, views.front().camera.height};
  if (size) {
    for (View& view : views) view.camera = with_size(view.camera, size->width, size->height);
  }
  if (wants_still(job) && views.size() > 1) {
    throw usage_error(
        "-o names one picture, but there are {} views; give a folder, or pick one with --through",
        views.size());
  }
  if (is_path && !wants_still(job)) {
    const int frames = frame_count(job, path_seconds(views.size()));
    views = is_of_dataset && job.through.empty()
                ? tour_views(views, frames, scene.splats, engine, subject.observer)
                : views_along(flight_through(views), frames);
  }
  if (wants_video(job)) fit_for_video(views);
  return views;
}

}  // namespace splat
