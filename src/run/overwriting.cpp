#include "run/overwriting.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.h"
#include "data/file_finder.h"
#include "data/find_capture.h"
#include "formats/images/image_io.h"
#include "run/inputs.h"
#include "run/run_folder.h"
#include "sfm/import/not_photos.h"
#include "sfm/import/source.h"

namespace splat {
namespace {

// The run that has this file among its blocks' files, if any does.
std::optional<fs::path> run_with_block(const fs::path& file) {
  std::error_code absent;
  for (fs::path part = fs::weakly_canonical(fs::absolute(file), absent); part.has_relative_path();
       part = part.parent_path()) {
    if (capture::holds_run(part)) break;
    if (part.filename() == kBlocksFolder && capture::holds_run(part.parent_path()))
      return part.parent_path();
  }
  return std::nullopt;
}

class Inputs {
 public:
  // A path into a zip stands for the zip.
  void add(fs::path path, const std::string& what) {
    while (path.has_relative_path() && !is_there(path)) path = path.parent_path();
    if (const auto id = id_of(path)) files_.emplace(*id, what);
  }

  // Runs may start from one another in a ring, once folders have been renamed.
  void add_model(const fs::path& model, const std::string& what, int depth = 0) {
    add(model, what);
    add(model_in(model), what);
    const History history = history_of(run_with_block(model).value_or(model));
    if (history.run.empty()) return;
    for (const fs::path& file : files_of_run(history.run)) add(file, "one of a run's own files");
    if (!history.data.empty()) add_dataset(history.data, history);
    if (!history.record) return;
    const std::string& id = history.record->import_key;
    import_keys_.insert(id.substr(0, id.find('-')));  // Without the solver.
    add(history.record->config, "the file of the run's --config");
    if (!history.record->started_from.empty() && depth < kLongestLine) {
      add_model(history.record->started_from, "the model that the run started from", depth + 1);
    }
  }

  void add_dataset(const fs::path& data, const History& history) {
    add(data, "the capture itself");
    folders_.push_back(data);
    try {
      if (const auto source = capture::find_source(data)) {
        for (const std::string& name : source->photos) add(source->photo_folder / name, kPart);
        for (const fs::path& video : source->videos) add(video, kPart);
        std::ranges::copy(capture::places_for(*source), std::back_inserter(folders_));
      }
      Settings settings = default_settings();
      settings.data.masks = MaskMeaning::none;
      const Dataset dataset = open_dataset_of(history, data, settings, Decode::nothing);
      const Capture& capture = *dataset.capture;
      for (const fs::path& path : {capture.source, capture.points_file}) add(path, kPart);
      for (const Shot& shot : capture.shots) {
        add(shot.file, kPart);
        add(shot.mask, kPart);
      }
      folders_.insert(folders_.end(), {capture.photo_folder, capture.source});
      if (!fs::is_directory(capture.source)) folders_.push_back(capture.source.parent_path());
    } catch (const Error&) {
      // It has moved or is damaged. What lies in its folder is still looked after.
      is_vague_ = true;
    }
  }

  // Empty if the file is no input.
  [[nodiscard]] std::string role_of(const fs::path& file) const {
    if (const auto found = files_.find(id_of(file).value()); found != files_.end())
      return found->second;
    // The run may know it by another name, or only through its poses.
    if (const auto video =
            capture::has_video_extension(file) ? capture::find_source(file) : std::nullopt;
        video && (import_keys_.contains(video->key) || capture::find_kept(*video))) {
      return "a capture that was trained on";
    }
    const auto holds_it = [&](const fs::path& folder) {
      std::error_code absent;
      const fs::path within = fs::relative(fs::absolute(file).parent_path(), folder, absent);
      return !folder.empty() && !within.empty() && *within.begin() != "..";
    };
    // Such as a photo that has no pose, or the same photo at another size.
    const bool may_belong = has_photo_extension(file)
                                ? !is_render(file)
                                : is_pose_file(file) || (is_vague_ && file.extension() == ".ply");
    return may_belong && std::ranges::any_of(folders_, holds_it) ? kPart : "";
  }

 private:
  using FileId = std::pair<dev_t, ino_t>;
  static constexpr int kLongestLine = 20;
  static constexpr const char* kPart = "inside the dataset";

  static std::optional<FileId> id_of(const fs::path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return std::nullopt;
    return FileId{status.st_dev, status.st_ino};
  }

  std::map<FileId, std::string> files_;
  std::vector<fs::path> folders_;
  std::set<std::string> import_keys_;
  bool is_vague_ = false;
};

}  // namespace

void protect_inputs(const JobInputs& given, std::span<const fs::path> outputs) {
  std::vector<fs::path> replaced;
  std::ranges::copy_if(outputs, std::back_inserter(replaced), is_file);
  if (replaced.empty()) return;
  Inputs inputs;
  inputs.add_model(given.model, "the same file as the model");
  if (const History history = history_of(given.model);
      !given.data.empty() && !is_same_file(given.data, history.data)) {
    inputs.add_dataset(given.data, history);
  }
  for (const auto& [option, file] : given.files) inputs.add(file, "the file of " + option);
  for (const fs::path& file : replaced) {
    if (const std::string role = inputs.role_of(file); !role.empty()) {
      throw usage_error("{} is {}, and would be replaced; choose another name", file.string(),
                        role);
    }
  }
}

}  // namespace splat
