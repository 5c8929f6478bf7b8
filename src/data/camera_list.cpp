#include "data/camera_list.h"

#include <algorithm>
#include <set>

#include "base/text_reader.h"
#include "data/json_pose.h"
#include "formats/images/image_io.h"

namespace splat {
namespace {

std::string read_name(const JsonReader& value) {
  // File systems allow 255 bytes, and an extension and a temporary suffix get added.
  constexpr size_t kLongest = 200;
  std::string name = value.text();
  const auto is_unsafe = [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; };
  if (name.empty() || name.size() > kLongest || name == "." || name == ".." ||
      std::ranges::any_of(name, is_unsafe)) {
    value.fail("must be a plain file name, with no slash, not " + excerpt(name));
  }
  return name;
}

Camera read_camera(const JsonReader& entry) {
  const ImageSize size{entry.member("width").whole_number(1, kMaxImageSide),
                       entry.member("height").whole_number(1, kMaxImageSide)};
  if (!is_allowed(size)) entry.fail("has too many pixels");
  const RigidTransform pose =
      read_rigid_transform(entry.member("world_to_camera"), /*drop_scale=*/false);
  return {.width = size.width,
          .height = size.height,
          .fx = entry.member("fx").positive_number(),
          .fy = entry.member("fy").positive_number(),
          .cx = entry.member("cx").number(),
          .cy = entry.member("cy").number(),
          .rotation = pose.rotation,
          .translation = pose.translation};
}

}  // namespace

std::vector<View> read_camera_list(const fs::path& path) {
  const JsonReader list(path);
  std::vector<View> views;
  std::set<std::string> names;
  for (const JsonReader& entry : list.items()) {
    const std::string name = read_name(entry.member("name"));
    if (!names.insert(name).second) entry.fail("repeats the name " + excerpt(name));
    views.push_back({.name = name, .camera = read_camera(entry)});
  }
  if (views.empty()) list.fail("lists no cameras");
  return views;
}

}  // namespace splat
