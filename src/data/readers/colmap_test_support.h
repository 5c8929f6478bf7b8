// For tests only: writes COLMAP models.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/files.h"
#include "data/dataset_io.h"
#include "data/readers/colmap_model.h"
#include "testing/files.h"

namespace splat::colmap {

struct TestCamera {
  uint32_t id;
  int32_t model_id;
  std::string model_name;
  uint64_t width, height;
  std::vector<double> parameters;
};

// Images and points have two keypoints and one observation each. Every point is orange.
struct TestModel {
  std::vector<TestCamera> cameras;
  std::vector<PosedImage> images;
  std::vector<Vec3d> points;

  void write(const std::filesystem::path& folder, bool binary) const {
    std::string bytes;
    const auto put = [&](auto... values) {
      if (binary) {
        (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
      } else {
        ((bytes += fmt::format("{} ", values)), ...);
      }
    };
    const auto put_count = [&](uint64_t count) { binary ? put(count) : void(); };
    const auto write_table = [&](const std::string& stem, const auto& records, auto put_record) {
      bytes = binary ? "" : "# A comment\n";
      put_count(records.size());
      for (const auto& record : records) {
        put_record(record);
        bytes += binary ? "" : "\n";
      }
      write_file(folder / (stem + (binary ? ".bin" : ".txt")), bytes);
    };

    make_folder(folder);
    write_table("cameras", cameras, [&](const TestCamera& camera) {
      binary ? put(camera.id, camera.model_id) : put(camera.id, camera.model_name.c_str());
      put(camera.width, camera.height);
      for (const double parameter : camera.parameters) put(parameter);
    });
    write_table("images", images, [&](const PosedImage& image) {
      const auto [w, x, y, z] = image.rotation;
      const Vec3d t = image.translation;
      put(uint32_t{7}, w, x, y, z, t.x, t.y, t.z, image.camera);
      bytes += image.name + (binary ? '\0' : '\n');
      put_count(2);
      put(1.5, 2.5, int64_t{-1}, 3.5, 4.5, int64_t{9});
    });
    write_table("points3D", points, [&](Vec3d point) {
      put(uint64_t{9}, point.x, point.y, point.z, uint8_t{255}, uint8_t{51}, uint8_t{0}, -1.0);
      put_count(1);
      put(uint32_t{7}, uint32_t{1});
    });
  }
};

inline void add_exif_orientation(const std::filesystem::path& jpeg, char orientation) {
  using namespace std::string_literals;
  const std::string exif = "\xff\xe1\0\x22"s +
                           "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
                           orientation + std::string(6, 0);
  write_file(jpeg, read_file(jpeg).insert(2, exif));
}

// A dataset of one photo and one point, to be added to.
class TestCapture : public testing::Test {
 protected:
  TestCapture() { add_photo("a.png"); }

  static auto named(const std::string& name) { return testing::Field(&View::name, name); }
  static auto mentions(const std::string& text) {
    return testing::Contains(testing::HasSubstr(text));
  }

  void add_photo(const std::string& name, ImageSize size = {40, 30}, uint32_t camera = 5) {
    // A quarter turn about Z.
    model.images.push_back(
        {{1, 0, 0, 1}, {1, 2, static_cast<double>(3 + model.images.size())}, camera, name});
    make_folder((folder / "images" / name).parent_path());
    write_photo(folder / "images" / name, Photo(size.width, size.height, {9, 8, 7, 255}));
  }
  Dataset read(const DatasetOptions& options = {}) {
    model.write(folder / "sparse/0", /*binary=*/true);
    return read_dataset(folder.path(), options);
  }
  std::string refusal() {
    return error_of([&] { read(); });
  }

  ScratchFolder folder;
  TestModel model{.cameras = {{5, 1, "PINHOLE", 40, 30, {50, 60, 18, 16}}}, .points = {{1, 2, 3}}};
};

}  // namespace splat::colmap
