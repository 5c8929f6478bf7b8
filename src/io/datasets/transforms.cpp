#include "io/datasets/transforms.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "io/datasets/json_pose.h"
#include "io/datasets/limits.h"
#include "io/datasets/masks.h"
#include "io/datasets/transforms_lens.h"
#include "io/files.h"
#include "io/text_reader.h"

namespace splat {
namespace {

namespace fs = std::filesystem;

// The length of the string, comment or run of spaces and digits that `text` starts with, else 1.
size_t token_length(std::string_view text) {
  const auto is_plain = [](char c) { return c == ' ' || c == '\n' || (c >= '0' && c <= '9'); };
  if (is_plain(text.front())) return std::ranges::find_if_not(text, is_plain) - text.begin();
  size_t last = 0;
  if (text.starts_with("//")) last = text.find_first_of("\r\n");
  if (text.starts_with("/*")) last = std::min(text.find("*/", 2), text.size()) + 1;
  if (text.starts_with('"')) {
    for (last = 1; last < text.size() && text[last] != '"';) last += text[last] == '\\' ? 2 : 1;
  }
  return std::min(last, text.size() - 1) + 1;
}

// Python writes NaN and Infinity, which JSON lacks. They become a string, which no key takes for a
// number.
JsonReader read_json(const fs::path& path) {
  check_file_size(path, kMaxJsonBytes);
  const std::string text = read_text(path);
  std::string json;
  json.reserve(text.size());
  int depth = 0;
  size_t commas = 0;  // In the member of the file that is being passed.
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view token = rest.substr(0, token_length(rest));
    bool is_finite = true;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!rest.starts_with(word)) continue;
      token = word;
      is_finite = false;
    }
    if (token == "]" || token == "}") --depth;
    if ((token == "[" || token == "{") && ++depth > kMaxJsonDepth) {
      throw FileError(path, fmt::format("is nested more than {} deep", kMaxJsonDepth));
    }
    if (depth < 2) commas = 0;
    if (depth == 2 && token == "," && ++commas == kMaxPhotos) {
      throw FileError(path, fmt::format("lists over {} frames or names", kMaxPhotos));
    }
    json += is_finite ? token : R"("NaN")";
    rest.remove_prefix(token.size());
  }
  return {path, json};
}

std::string path_in(const JsonReader& value) {
  std::string path = value.text();
  std::ranges::replace(path, '\\', '/');
  return path;
}

bool holds_nan(const JsonReader& matrix) {
  for (const JsonReader& row : matrix.items()) {
    for (const JsonReader& item : row.items()) {
      if (item.is_null() || (item.is_text() && item.text() == "NaN")) return true;
    }
  }
  return false;
}

class TransformsReader {
 public:
  TransformsReader(FileFinder& finder, const fs::path& path)
      : finder_(finder), capture_{.source = path, .photo_folder = path.parent_path()} {}

  void add_file(const fs::path& path, Split split) {
    const JsonReader file = read_json(path);
    const std::vector<JsonReader> frames = file.member("frames").items();
    for (const JsonReader& frame : frames) add_frame({file, frame}, split);
    if (split != Split::kTrain) return;
    apply_lists(file, frames);
    if (capture_.shots.empty()) file.fail("lists no frames with a valid pose");
    find_points(file);
  }

  Capture finish() {
    if (!missing_masks_.empty()) {
      capture_.warnings.push_back(fmt::format("masks that frames name are missing: {}, such as {}",
                                              missing_masks_.size(), excerpt(missing_masks_[0])));
    }
    find_masks(finder_, capture_, capture_.photo_folder);
    return std::move(capture_);
  }

 private:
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
    if (!holds_nan(matrix)) {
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
    shot.lens = read_lens(keys, size_of(keys, shot.file));
    if (const auto mask = keys.find("mask_path"); mask && !shot.file.empty()) {
      shot.mask = find_photo(path_in(*mask));
      if (shot.mask.empty()) missing_masks_.push_back(mask->text());
    }
    note_unused_keys(keys);
    capture_.shots.push_back(std::move(shot));
  }

  // nerfstudio's splits. A frame that is held out is never trained on, even if it is listed twice.
  void apply_lists(const JsonReader& file, const std::vector<JsonReader>& frames) {
    const auto key_of = [](const std::string& name) {
      return lower_case(fs::path(name).lexically_normal().string());
    };
    std::map<std::string, std::optional<Split>> splits;
    const bool has_train_list = file.find("train_filenames").has_value();
    for (const JsonReader& frame : frames) {
      splits[key_of(path_in(frame.member("file_path")))] =
          has_train_list ? std::nullopt : std::optional(Split::kTrain);
    }
    for (const auto& [key, split] :
         {std::pair{"train_filenames", Split::kTrain}, std::pair{"val_filenames", Split::kVal},
          std::pair{"test_filenames", Split::kTest}}) {
      const std::optional<JsonReader> list = file.find(key);
      for (const JsonReader& item : list ? list->items() : std::vector<JsonReader>{}) {
        const auto found = splits.find(key_of(path_in(item)));
        if (found == splits.end()) item.fail(excerpt(item.text()) + " matches no frame");
        found->second = split;
      }
    }
    const size_t unlisted = std::erase_if(
        capture_.shots, [&](const Shot& shot) { return !splits.at(key_of(shot.name)); });
    if (unlisted > 0) warn_once(fmt::format("frames skipped as in no split's list: {}", unlisted));
    for (Shot& shot : capture_.shots) shot.split = *splits.at(key_of(shot.name));
  }

  void find_points(const JsonReader& file) {
    const std::optional<JsonReader> name = file.find("ply_file_path");
    if (!name) return;
    capture_.points_file = finder_.find(capture_.photo_folder, path_in(*name)).value_or("");
    if (capture_.points_file.empty()) {
      warn_once(excerpt(name->text()) + " is missing, so there are no points to start from");
    }
  }

  FileFinder& finder_;
  Capture capture_;
  std::vector<std::string> missing_masks_;
};

}  // namespace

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
