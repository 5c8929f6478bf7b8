// For tests only: writes COLMAP models.
#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string>
#include <vector>

#include "io/datasets/colmap_model.h"
#include "io/files.h"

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

}  // namespace splat::colmap
