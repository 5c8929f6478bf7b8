#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "base/files.h"
#include "base/text_reader.h"
#include "data/json_pose.h"
#include "data/limits.h"
#include "data/masks.h"
#include "data/readers/python_json.h"
#include "data/readers/readers.h"
#include "data/readers/transforms_lens.h"
#include "data/recorded_paths.h"

namespace splat {
namespace {

std::string path_in(const JsonReader& value) { return with_slashes(value.text()); }

std::string frame_key(const std::string& name) {
  return lower_case(fs::path(name).lexically_normal().string());
}

// Finds the frame that an item of a split's list stands for.
class FrameNames {
 public:
  explicit FrameNames(const std::vector<JsonReader>& frames) {
    for (const JsonReader& frame : frames) {
      const std::string key = frame_key(path_in(frame.member("file_path")));
      keys_.insert(key);
      for (const std::string& ending : endings_of(key)) by_ending_[ending].insert(key);
    }
  }

  [[nodiscard]] std::string key_of(const JsonReader& item) const {
    std::string name = frame_key(path_in(item));
    if (keys_.contains(name)) return name;
    const std::vector<std::string> endings = endings_of(name);
    for (size_t folders = endings.size(); folders-- > 0;) {
      const auto found = by_ending_.find(endings[folders]);
      if (found == by_ending_.end()) continue;
      const std::string& key = *found->second.begin();
      // test/a.png is not train/a.png, but another machine's folders are named otherwise.
      const bool is_whole = folders + 1 == endings.size() || key == endings[folders];
      if (!is_whole && (folders == 0 || (!is_foreign(name) && !is_foreign(key)))) break;
      if (found->second.size() == 1) return key;
      item.fail(fmt::format("{} could be {} or {}", excerpt(item.text()), excerpt(key),
                            excerpt(*found->second.rbegin())));
    }
    item.fail(excerpt(item.text()) + " matches no frame");
  }

 private:
  std::set<std::string> keys_;
  std::map<std::string, std::set<std::string>> by_ending_;
};

class TransformsReader {
 public:
  TransformsReader(FileFinder& finder, const fs::path& path)
      : finder_(finder), capture_{.source = path, .photo_folder = path.parent_path()} {}

  void add_file(const fs::path& path, Split split) {
    check_file_size(path, kMaxJsonBytes);
    const JsonReader file = parse_python_json(path, read_text(path));
    const std::vector<JsonReader> frames = file.member("frames").items();
    for (const JsonReader& frame : frames) add_frame({file, frame}, split);
    if (split != Split::kTrain) return;
    apply_lists(file, frames);
    if (frames_.empty()) file.fail("lists no frames with a valid pose");
    find_points(file);
  }

  Capture finish() {
    for (const Frame& frame : frames_) capture_.shots.push_back(frame.shot);
    find_lost_photos(finder_, capture_, capture_.source.parent_path(), /*everywhere=*/false);
    for (size_t i = 0; i < frames_.size(); ++i) {
      Shot& shot = capture_.shots[i];
      shot.lens = read_lens(frames_[i].keys, size_of(frames_[i].keys, shot.file));
      note_unused_keys(frames_[i].keys);
    }
    find_named_masks();
    find_masks(finder_, capture_, capture_.photo_folder);
    return std::move(capture_);
  }

 private:
  struct Frame {
    FrameKeys keys;
    Shot shot;
  };

  void warn_once(const std::string& warning) {
    if (std::ranges::count(capture_.warnings, warning) == 0) capture_.warnings.push_back(warning);
  }

  // nerfstudio keeps reduced copies of images/ in images_2/ and so on, and of masks/ likewise.
  fs::path find_photo(const std::string& name) {
    const size_t slash = name.rfind('/');
    for (const char* suffix : {"", "_2", "_4", "_8"}) {
      const std::string copy =
          slash == std::string::npos ? name : std::string(name).insert(slash, suffix);
      if (auto found = finder_.find_photo(capture_.photo_folder, copy)) return *found;
    }
    return {};
  }

  ImageSize size_of(const FrameKeys& keys, const fs::path& photo) {
    if (keys.find("w") || keys.find("h")) {
      return {keys.member("w").whole_number(1, kMaxImageSide),
              keys.member("h").whole_number(1, kMaxImageSide)};
    }
    if (keys.find("fl_x") || keys.find("fl_y") || keys.find("cx") || keys.find("cy")) {
      warn_once(
          R"(there is no "w" and "h", so the intrinsics are taken to be in the photos' own pixels)");
    }
    return photo.empty() ? ImageSize{1, 1} : read_photo_size(photo);
  }

  void note_unused_keys(const FrameKeys& keys) {
    for (const char* key : {"white_transparent", "black_transparent"}) {
      if (const auto value = keys.find(key); value && value->boolean()) {
        warn_once(fmt::format(R"("{}" is not used; choose that colour with --background)", key));
      }
    }
    if (keys.find("transform_matrix_end") || keys.find("rolling_shutter")) {
      warn_once("a camera's motion during a frame is not used");
    }
    if (!keys.file.find("camera_model")) return;
    for (const char* key : {"fl_x", "fl_y", "cx", "cy", "w", "h"}) {
      if (const auto shared = keys.file.find(key);
          shared && shared->number() != keys.number_or(key, 0)) {
        warn_once(
            "the file and its frames state different intrinsics; the frames' are used, where "
            "nerfstudio uses the file's");
      }
    }
  }

  void add_frame(const FrameKeys& keys, Split split) {
    Shot shot{.name = path_in(keys.frame.member("file_path")), .split = split};
    const std::optional<JsonReader> start = keys.frame.find("transform_matrix_start");
    const JsonReader matrix = start ? *start : keys.frame.member("transform_matrix");
    if (std::ranges::none_of(matrix.items(), holds_nan)) {
      // The file's matrix is world from camera, for a camera with +Y up that looks along -Z.
      const auto [m, position] = read_rigid_transform(matrix, /*drop_scale=*/true);
      shot.rotation = {{m.x.x, m.y.x, m.z.x}, {-m.x.y, -m.y.y, -m.z.y}, {-m.x.z, -m.y.z, -m.z.z}};
      shot.translation = -1.0 * (shot.rotation * position);
    }
    if (shot.rotation == Mat3<double>{} || !std::isfinite(length(shot.translation))) {
      capture_.warnings.push_back(excerpt(shot.name) + " was skipped: its pose is not valid");
      return;
    }
    shot.file = find_photo(shot.name);
    frames_.push_back({keys, std::move(shot)});
  }

  void find_named_masks() {
    std::vector<Shot*> shots;
    std::vector<RecordedFile> masks;
    for (size_t i = 0; i < frames_.size(); ++i) {
      const std::optional<JsonReader> mask = frames_[i].keys.find("mask_path");
      if (!mask || capture_.shots[i].file.empty()) continue;
      const std::string name = path_in(*mask);
      shots.push_back(&capture_.shots[i]);
      masks.push_back({name, find_photo(name), is_foreign(name)});
    }
    find_by_endings(capture_.photo_folder, Sought::kMasks, masks);
    std::vector<std::string> missing;
    for (size_t i = 0; i < masks.size(); ++i) {
      // A photo may end as its mask's path does.
      const bool is_photo = masks[i].file == shots[i]->file && masks[i].name != shots[i]->name;
      if (!is_photo) shots[i]->mask = masks[i].file;
      if (shots[i]->mask.empty()) missing.push_back(masks[i].name);
    }
    if (missing.empty()) return;
    capture_.warnings.push_back(fmt::format("masks that frames name are missing: {}, such as {}",
                                            missing.size(), excerpt(missing[0])));
  }

  // nerfstudio's splits. A frame that is held out is never trained on, even if it is listed twice.
  void apply_lists(const JsonReader& file, const std::vector<JsonReader>& frames) {
    std::map<std::string, std::optional<Split>> splits;
    const bool has_train_list = file.find("train_filenames").has_value();
    for (const JsonReader& frame : frames) {
      splits[frame_key(path_in(frame.member("file_path")))] =
          has_train_list ? std::nullopt : std::optional(Split::kTrain);
    }
    for (const auto& [key, split] :
         {std::pair{"train_filenames", Split::kTrain}, std::pair{"val_filenames", Split::kVal},
          std::pair{"test_filenames", Split::kTest}}) {
      const std::optional<JsonReader> list = file.find(key);
      if (!list) continue;
      const FrameNames names(frames);
      for (const JsonReader& item : list->items()) splits[names.key_of(item)] = split;
    }
    const auto split_of = [&](const Frame& frame) { return splits.at(frame_key(frame.shot.name)); };
    const size_t unlisted = std::erase_if(frames_, std::not_fn(split_of));
    if (unlisted > 0) warn_once(fmt::format("frames skipped as in no split's list: {}", unlisted));
    for (Frame& frame : frames_) frame.shot.split = split_of(frame).value_or(Split::kTrain);
  }

  void find_points(const JsonReader& file) {
    const std::optional<JsonReader> name = file.find("ply_file_path");
    if (!name) return;
    const fs::path& folder = capture_.photo_folder;
    const std::string path = path_in(*name);
    std::vector<RecordedFile> cloud{{.name = path, .is_sought = is_foreign(path)}};
    if (finder_.reaches(folder, path)) cloud[0].file = finder_.find(folder, path).value_or("");
    find_by_endings(folder, Sought::kPoints, cloud);
    capture_.points_file = cloud[0].file;
    if (capture_.points_file.empty()) {
      warn_once(excerpt(name->text()) + " is missing, so there are no points to start from");
    }
  }

  FileFinder& finder_;
  Capture capture_;
  std::vector<Frame> frames_;
};

}  // namespace

bool starts_as_transforms(std::string_view start) {
  const auto has = [&](const char* key) { return start.find(key) != std::string_view::npos; };
  return has(R"("frames")") && has(R"("file_path")") && has(R"("transform_matrix)");
}

Capture read_transforms(FileFinder& finder, const fs::path& path) {
  TransformsReader reader(finder, path);
  reader.add_file(path, Split::kTrain);
  if (lower_name(path) == "transforms_train.json") {
    for (const auto& [name, split] : {std::pair{"transforms_val.json", Split::kVal},
                                      std::pair{"transforms_test.json", Split::kTest}}) {
      if (const auto other = finder.find(path.parent_path(), name)) reader.add_file(*other, split);
    }
  }
  return reader.finish();
}

}  // namespace splat
