// libFuzzer entry points for the readers that take a path. Each writes its input to a file; any
// input must give a result or an Error.
#include <array>

#include "base/files.h"
#include "data/camera_list.h"
#include "data/dataset_io.h"
#include "data/masks.h"
#include "formats/checkpoint.h"
#include "formats/images/codecs.h"
#include "formats/images/orientation.h"
#include "formats/models/compression.h"
#include "splat/error.h"
#include "survive.h"

namespace splat {
namespace {

namespace fs = std::filesystem;

using fuzz::Folder;
using fuzz::survive;

// The input is the files, with "====" between them. They join a photo, a.png, and its mask in an
// archive, so that no name in them can lead to another file.
int survive_files(std::string_view rest, const std::array<const char*, 3>& names) {
  return survive([&](const Folder& folder) {
    const auto meaning = static_cast<MaskMeaning>(rest.size() % 3);
    Photo mask(5, 4, {255, 255, 255, 255});
    mask.at(0, 0) = {};
    std::vector<ZipEntry> entries{{"a.png", encode_png(Photo(8, 6))},
                                  {"masks/a.png", encode_png(mask)}};
    for (const char* name : names) {
      const std::string_view part = rest.substr(0, rest.find("===="));
      rest.remove_prefix(std::min(rest.size(), part.size() + 4));
      entries.push_back({name, std::string(part)});
    }
    read_dataset(folder.put("a.zip", make_zip(entries)), {.masks = meaning});
  });
}

}  // namespace

extern "C" {
int fuzz_colmap_binary(const char* data, size_t size) {
  return survive_files({data, size}, {"cameras.bin", "images.bin", "points3D.bin"});
}
int fuzz_colmap_text(const char* data, size_t size) {
  return survive_files({data, size}, {"cameras.txt", "images.txt", "points3D.txt"});
}
int fuzz_transforms(const char* data, size_t size) {
  return survive_files({data, size}, {"transforms.json", "points.ply", "b.png"});
}
int fuzz_realityscan(const char* data, size_t size) {
  return survive_files({data, size}, {"cameras.csv", "points.ply", "sub/b.png"});
}
int fuzz_metashape(const char* data, size_t size) {
  return survive_files({data, size}, {"cameras.xml", "points.ply", "sub/b.png"});
}
int fuzz_opensfm(const char* data, size_t size) {
  return survive_files({data, size}, {"reconstruction.json", "points.ply", "sub/b.png"});
}
int fuzz_dataset_zip(const char* data, size_t size) {
  return survive([&](const Folder& folder) { survey_dataset(folder.put("a.zip", {data, size})); });
}
int fuzz_photo(const char* data, size_t size) {
  return survive([&](const Folder& folder) {
    const fs::path path = folder.put("photo", {data, size});
    const ImageSize claimed = read_photo_size(path);
    if (claimed.width * claimed.height > 1 << 20) return;
    turned(read_photo(path), read_turn(path));
    read_mask({.file = path, .mask = path, .lens = {.size = {8, 6}}}, Turn::kNone,
              static_cast<MaskMeaning>(size % 2));
  });
}
int fuzz_camera_list(const char* data, size_t size) {
  return survive([&](const Folder& folder) { read_camera_list(folder.put("a", {data, size})); });
}
int fuzz_checkpoint(const char* data, size_t size) {
  return survive([&](const Folder& folder) { read_checkpoint(folder.put("a", {data, size})); });
}
}

}  // namespace splat
