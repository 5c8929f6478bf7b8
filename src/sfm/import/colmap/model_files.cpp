#include "sfm/import/colmap/model_files.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/byte_reader.h"
#include "base/files.h"

namespace splat::capture {
namespace {

// Reads a value, and appends it to `copy` times `factor`.
template <class T>
T pass_on(ByteReader& reader, std::string& copy, int factor = 1) {
  const T value = reader.read<T>() * static_cast<T>(factor);
  copy.append(reinterpret_cast<const char*>(&value), sizeof value);
  return value;
}

void enlarge_cameras(const fs::path& path, const std::map<uint32_t, int>& factors) {
  // COLMAP's first models, by number: how many lengths in pixels, then how many other parameters.
  constexpr std::array<std::pair<int, int>, 4> kParameters{{{3, 0}, {4, 0}, {3, 1}, {3, 2}}};
  const std::string bytes = read_file(path);
  ByteReader reader(path, bytes);
  std::string copy;
  for (auto left = pass_on<uint64_t>(reader, copy); left > 0; --left) {
    const auto used = factors.find(pass_on<uint32_t>(reader, copy));
    const int factor = used == factors.end() ? 1 : used->second;
    const auto model = pass_on<uint32_t>(reader, copy);
    if (model >= kParameters.size()) reader.fail("has a camera model that was not asked for");
    for (int side = 0; side < 2; ++side) pass_on<uint64_t>(reader, copy, factor);
    for (int i = 0; i < kParameters[model].first; ++i) pass_on<double>(reader, copy, factor);
    copy += reader.take(kParameters[model].second, sizeof(double));
  }
  write_file(path, copy);
}

}  // namespace

Fit read_fit(const fs::path& folder) {
  constexpr size_t kPointBytes = 35;  // Its number, position and colour.
  constexpr size_t kObservationBytes = 8;
  const fs::path path = folder / "points3D.bin";
  const std::string bytes = read_file(path);
  ByteReader reader(path, bytes);
  Fit fit;
  const auto points = reader.read<uint64_t>();
  for (uint64_t i = 0; i < points; ++i) {
    reader.take(kPointBytes);
    fit.mean_error += reader.read<double>() / static_cast<double>(points);
    const auto track = reader.read<uint64_t>();
    reader.take(track, kObservationBytes);
    fit.observations += track;
  }
  return fit;
}

Model describe_photos(const fs::path& folder, const Pictures& pictures) {
  constexpr size_t kPoseBytes = 60;  // With the image's number.
  const std::vector<int> reductions = reductions_of(pictures);
  const fs::path path = folder / "images.bin";
  const std::string bytes = read_file(path);
  ByteReader reader(path, bytes);
  std::string copy;
  Model model{folder, std::vector<bool>(pictures.files.size()), pass_on<uint64_t>(reader, copy)};
  std::map<uint32_t, int> factors;  // By camera.
  for (size_t i = 0; i < model.placed; ++i) {
    copy += reader.take(kPoseBytes);
    int& factor = factors[pass_on<uint32_t>(reader, copy)];
    const auto file = std::ranges::find(pictures.files, reader.read_string());
    if (file == pictures.files.end()) reader.fail("names an image that COLMAP was not given");
    const ptrdiff_t index = file - pictures.files.begin();
    model.is_placed[index] = true;
    factor = reductions[index];
    copy += pictures.names[index] + '\0';
    for (auto keypoints = pass_on<uint64_t>(reader, copy); keypoints > 0; --keypoints) {
      for (int axis = 0; axis < 2; ++axis) pass_on<double>(reader, copy, factor);
      pass_on<uint64_t>(reader, copy);
    }
  }
  write_file(path, copy);
  enlarge_cameras(folder / "cameras.bin", factors);
  read_fit(folder);  // COLMAP does not notice a full disk.
  return model;
}

}  // namespace splat::capture
