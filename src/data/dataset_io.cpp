#include "data/dataset_io.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text_reader.h"
#include "data/file_finder.h"
#include "data/find_capture.h"
#include "data/reposing.h"
#include "data/strays.h"
#include "data/unzipped.h"
#include "data/views.h"
#include "splat/error.h"

namespace splat {
namespace {

Survey load(Capture capture, std::vector<Point> points, const DatasetOptions& options,
            bool photos_optional, const std::shared_ptr<const Unzipped>& zip = {}) {
  Dataset dataset = make_views(capture, options, photos_optional && capture.is_colmap, zip);
  add_doubts(capture);
  dataset.points = std::move(points);
  dataset.origin = capture.origin;
  dataset.warnings = std::move(capture.warnings);
  dataset.capture = std::make_shared<const Capture>(capture);
  const auto shown = [](const fs::path& path) { return path.empty() ? "none" : path.string(); };
  const auto masked =
      std::ranges::find_if(capture.shots, [](const Shot& shot) { return !shot.mask.empty(); });
  const std::string masks =
      masked == capture.shots.end()
          ? "none"
          : fmt::format("{}, such as {}", dataset.masks, masked->mask.string());
  return {std::move(dataset),
          fmt::format("Cameras: {}\nPhotos:  {}\nMasks:   {}\nPoints:  {}\n", shown(capture.source),
                      shown(capture.photo_folder), masks, shown(capture.points_file))};
}

Survey load(Capture capture, const DatasetOptions& options, bool photos_optional,
            const std::shared_ptr<const Unzipped>& zip = {}) {
  identify(capture);
  std::vector<Point> points = recentre_and_read_points(capture);
  if (!options.as_in_0_1) mark_strays(capture, points);
  for (Shot& shot : capture.shots) {
    if (options.as_in_0_1 && shot.is_mask_suffixed) shot.mask.clear();
  }
  if (options.record != nullptr) recognise_poses(capture, *options.record);
  if (options.record != nullptr && options.relation == Relation::own) {
    notice_changed_photos(capture, *options.record);
  }
  if (options.record != nullptr && options.relation != Relation::start) {
    restore_cameras(capture, points, *options.record, options.relation == Relation::own);
  }
  return load(std::move(capture), std::move(points), options, photos_optional, zip);
}

// The zip that a path names or leads into. Empty if there is none.
fs::path archive_of(fs::path path) {
  for (; path.has_relative_path(); path = path.parent_path()) {
    if (lower_extension(path) == ".zip" && is_file(path)) return path;
  }
  return {};
}

fs::path find_dataset(const Unzipped& zip, const fs::path& inner) {
  if (inner != ".") {
    const std::optional<fs::path> found = FileFinder(zip.folder()).find(zip.folder(), inner);
    return found.value_or(zip.folder() / inner);
  }
  // People zip the dataset's folder as often as its contents.
  fs::path folder = zip.folder();
  for (auto inside = list_folder(folder); inside.size() == 1 && fs::is_directory(inside[0]);) {
    folder = inside[0];
    inside = list_folder(folder);
  }
  return folder;
}

Survey open_dataset(const fs::path& path, const DatasetOptions& options, bool photos_optional) {
  const fs::path archive = archive_of(path);
  if (archive.empty()) return load(read_capture(path, {}), options, photos_optional);
  const auto zip = std::make_shared<const Unzipped>(archive);
  try {
    const fs::path inside = find_dataset(*zip, path.lexically_relative(archive));
    Survey survey = load(read_capture(inside, zip->folder()), options, photos_optional, zip);
    survey.sources = zip->renamed(survey.sources);
    for (std::string& warning : survey.dataset.warnings) warning = zip->renamed(warning);
    return survey;
  } catch (const FileError& failure) {
    throw Error(zip->renamed(failure.what()));
  }
}

}  // namespace

Dataset read_dataset(const fs::path& path, const DatasetOptions& options) {
  return open_dataset(path, options, /*photos_optional=*/false).dataset;
}

Dataset read_recorded(const fs::path& photo_folder, const fs::path& root,
                      const DatasetOptions& options) {
  return load(recorded_capture(*options.record, photo_folder, root), std::vector<Point>(), options,
              false)
      .dataset;
}

Survey survey_dataset(const fs::path& path, bool upright) {
  return open_dataset(path, {.decode = {}, .upright = upright}, /*photos_optional=*/true);
}

bool is_dataset_file(const fs::path& path) {
  // meta.json is the heart of a SOG model.
  if (lower_extension(path) == ".zip") return !fs::exists(path) || !zip_holds(path, "meta.json");
  return is_pose_file(path) || !archive_of(path).empty();
}

}  // namespace splat
