#include "sfm/import/colmap/model_files.h"

#include <map>

#include "base/byte_reader.h"
#include "base/files.h"
#include "data/readers/colmap_model.h"
#include "sfm/import/pictures.h"

namespace splat::capture {
namespace {

// Each picture's keypoints, by COLMAP's number for it.
using FoundKeypoints = std::map<uint32_t, std::vector<sfm::Sighting>>;

FoundKeypoints read_found_images(const fs::path& folder, sfm::Reconstruction& model) {
  std::map<uint32_t, uint32_t> lenses;
  for (const auto& [number, lens] : colmap::read_cameras(folder / "cameras.bin")) {
    lenses[number] = static_cast<uint32_t>(model.lenses.size());
    model.lenses.push_back(lens);
  }
  const std::string bytes = read_file(folder / "images.bin");
  ByteReader reader(folder / "images.bin", bytes);
  FoundKeypoints keypoints;
  for (auto left = reader.read<uint64_t>(); left > 0; --left) {
    std::vector<sfm::Sighting>& own = keypoints[reader.read<uint32_t>()];
    const auto turn = reader.read<Quat<double>>();
    const auto shift = reader.read<Vec3d>();
    const auto lens = lenses.find(reader.read<uint32_t>());
    const size_t picture = picture_number(reader.read_string()).value_or(model.pictures.size());
    if (picture >= model.pictures.size()) reader.fail("names an image that COLMAP was not given");
    if (lens == lenses.end()) reader.fail("uses a camera that the model lacks");
    model.pictures[picture] = {lens->second, rotation_matrix(turn), shift};
    for (auto count = reader.read<uint64_t>(); count > 0; --count) {
      const auto [x, y] = reader.read<Vec2<double>>();
      own.push_back(
          {static_cast<uint32_t>(picture), {static_cast<float>(x), static_cast<float>(y)}});
      reader.read<uint64_t>();  // Its point.
    }
  }
  return keypoints;
}

}  // namespace

sfm::Reconstruction read_found_model(const fs::path& folder, size_t count) {
  sfm::Reconstruction model;
  model.pictures.resize(count);
  FoundKeypoints keypoints = read_found_images(folder, model);
  for (uint32_t i = 0; i < count; ++i) {
    if (!model.pictures[i]) model.lost.push_back({i, sfm::Loss::unmatched});
  }
  const std::string bytes = read_file(folder / "points3D.bin");
  ByteReader reader(folder / "points3D.bin", bytes);
  for (auto left = reader.read<uint64_t>(); left > 0; --left) {
    reader.read<uint64_t>();  // Its number.
    sfm::ScenePoint point{
        reader.read<Vec3d>(),
        {reader.read<uint8_t>(), reader.read<uint8_t>(), reader.read<uint8_t>(), 255},
        static_cast<float>(reader.read<double>())};
    for (auto length = reader.read<uint64_t>(); length > 0; --length) {
      const std::vector<sfm::Sighting>& own = keypoints[reader.read<uint32_t>()];
      const auto index = reader.read<uint32_t>();
      if (index >= own.size()) reader.fail("uses a keypoint that the model lacks");
      point.track.push_back(own[index]);
    }
    model.points.push_back(std::move(point));
  }
  return model;
}

}  // namespace splat::capture
