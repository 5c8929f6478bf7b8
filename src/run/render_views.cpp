#include "run/render_views.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/errors.h"
#include "base/name_order.h"
#include "base/text_reader.h"
#include "data/camera_list.h"
#include "data/downscale.h"
#include "data/file_finder.h"
#include "formats/images/image_io.h"
#include "run/allowed.h"
#include "run/camera_path.h"
#include "run/staging.h"

namespace splat {
namespace {

std::string file_name(const std::string& photo, bool with_folders) {
  fs::path path = fs::path(photo).lexically_normal();
  if (has_photo_extension(path)) path.replace_extension();
  std::string text = with_folders ? path : path.filename();
  std::ranges::replace(text, '/', '_');
  return text;
}

Orbit chosen_orbit(const RenderJob& job, const Subject& subject) {
  if (job.up.empty()) {
    if (const std::optional<Orbit> own = orbit_of_run(subject.model, subject.observer)) {
      if (own->degrees < 360 && !wants_still(job)) {
        subject.observer.note(fmt::format(
            "The photos do not circle the scene, so the orbit swings through {:.0f}°; --up gives a "
            "whole turn, and --path follows the photos.",
            own->degrees));
      }
      return *own;
    }
  }
  return orbit_of(subject.model.state.splats, axis_named(job.up.empty() ? "-y" : job.up));
}

// `seconds` is the length of a video for which no --frames is given.
int frame_count(const RenderJob& job, double seconds) {
  const double usual = wants_video(job)   ? std::ceil(seconds * frames_per_second(job))
                       : wants_still(job) ? 1
                                          : 60;
  return job.frames.value_or(static_cast<int>(usual));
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

// By its whole name or, failing that, without its folders and extension.
std::vector<View> views_called(const std::vector<View>& views, const std::string& name) {
  std::vector<View> found;
  for (const bool whole : {true, false}) {
    std::ranges::copy_if(views, std::back_inserter(found), [&](const View& view) {
      const fs::path path = view.name;
      return whole ? view.name == name
                   : path.filename() == name || file_name(view.name, false) == name ||
                         (path.parent_path() / path.stem()) == name;
    });
    if (!found.empty()) break;
  }
  return found;
}

std::vector<View> chosen_stops(const RenderJob& job, const std::vector<View>& views) {
  std::vector<View> stops;
  for (const std::string& value : job.through) {
    const bool is_one = !views_called(views, value).empty();
    std::istringstream names(value);
    for (std::string name; std::getline(names, name, is_one ? '\0' : ',');) {
      const std::vector<View> found = views_called(views, name);
      if (found.empty()) {
        throw usage_error("--through: there is no camera {}; their names are like {}",
                          excerpt(name), excerpt(views.front().name));
      }
      if (found.size() > 1) {
        throw usage_error("--through: {} could be {} or {}", excerpt(name), excerpt(found[0].name),
                          excerpt(found[1].name));
      }
      stops.push_back(found.front());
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
    for (auto* split : {&dataset.train, &dataset.val, &dataset.test}) {
      std::ranges::move(*split, std::back_inserter(views));
    }
  } else {
    views = open_split(subject, data, job.split).views;
  }
  if (is_path || wants_video(job)) std::ranges::stable_sort(views, is_earlier, &View::name);
  if (!is_path) name_as_files(views);
  return views;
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

void name_as_files(std::vector<View>& views) {
  std::set<std::string> taken;
  for (const View& view : views) taken.insert(file_name(view.name, false));
  const bool with_folders = taken.size() < views.size();
  taken.clear();
  for (View& view : views) {
    const std::string stem = file_name(view.name, with_folders);
    view.name = stem;
    for (int n = 2; !taken.insert(view.name).second; ++n) view.name = fmt::format("{}-{}", stem, n);
  }
}

bool wants_still(const RenderJob& job) {
  const fs::path& output = job.output;
  return (has_photo_extension(output) || has_unreadable_extension(output) ||
          lower_extension(output) == ".npy" || lower_extension(output) == ".gif") &&
         !fs::is_directory(output);
}

bool wants_orbit(const RenderJob& job) {
  return job.orbit || (wants_still(job) && job.data.empty() && job.cameras.empty() &&
                       job.split.empty() && !wants_path(job));
}

std::array<int, 2> parse_picture_size(const std::string& text) {
  const size_t cross = std::min(text.find_first_of("xX"), text.size() - 1);
  const ImageSize size{parse_number<int>(text.substr(0, cross)).value_or(0),
                       parse_number<int>(text.substr(cross + 1)).value_or(0)};
  if (is_allowed(size)) return {size.width, size.height};
  throw UsageError("--size must be a width and a height such as 1920x1080, not " +
                   excerpt(lower_case(text)));
}

std::vector<View> chosen_views(const RenderJob& job, const Subject& subject) {
  constexpr int kOrbitSize = 800;
  constexpr double kOrbitSeconds = 8;
  const bool is_path = wants_path(job);
  std::optional<ImageSize> size = chosen_size(job);
  std::vector<View> views;
  if (!wants_orbit(job) && job.cameras.empty()) {
    if (job.data.empty() && subject.model.history.data.empty()) {
      throw UsageError("give exactly one of --data, --cameras and --orbit, unless MODEL is a run");
    }
    views = dataset_views(job, subject, is_path);
  } else {
    views = !job.cameras.empty() ? read_camera_list(job.cameras)
                                 : orbit_views(chosen_orbit(job, subject),
                                               frame_count(job, kOrbitSeconds), kOrbitSize);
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
    const double seconds = std::clamp(2 * static_cast<double>(views.size() - 1), 4.0, 20.0);
    views = path_views(views, frame_count(job, seconds));
  }
  if (wants_video(job)) fit_for_video(views);
  return views;
}

}  // namespace splat
