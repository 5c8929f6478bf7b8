#include "io/datasets/colmap_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/byte_reader.h"
#include "io/files.h"
#include "io/text_reader.h"

namespace splat::colmap {
namespace {

namespace fs = std::filesystem;

// Parameters are one or two focal lengths, cx, cy, and then the first few of k1, k2, p1, p2.
struct CameraModel {
  std::string_view name;
  int focal_count = 0;  // 0 if the model is not supported.
  int distortion_count = 0;
};

// By id.
constexpr std::array<CameraModel, 18> kModels{{{"SIMPLE_PINHOLE", 1, 0},
                                               {"PINHOLE", 2, 0},
                                               {"SIMPLE_RADIAL", 1, 1},
                                               {"RADIAL", 1, 2},
                                               {"OPENCV", 2, 4},
                                               {"OPENCV_FISHEYE"},
                                               {"FULL_OPENCV"},
                                               {"FOV"},
                                               {"SIMPLE_RADIAL_FISHEYE"},
                                               {"RADIAL_FISHEYE"},
                                               {"THIN_PRISM_FISHEYE"},
                                               {"RAD_TAN_THIN_PRISM_FISHEYE"},
                                               {"SIMPLE_DIVISION"},
                                               {"DIVISION"},
                                               {"SIMPLE_FISHEYE"},
                                               {"FISHEYE"},
                                               {"EUCM"},
                                               {"EQUIRECTANGULAR"}}};

// The two encodings hold the same fields in the same order. What differs is in these overloads.

template <class T>
T next(ByteReader& reader) {
  return reader.read<T>();
}
template <class T>
T next(TextReader& reader) {
  return reader.number<T>();
}

const CameraModel& next_model(ByteReader& reader) {
  const auto id = reader.read<uint32_t>();
  if (id >= kModels.size()) reader.fail(fmt::format("camera model {} is unknown", id));
  return kModels[id];
}
const CameraModel& next_model(TextReader& reader) {
  const std::string_view name = reader.word();
  for (const CameraModel& model : kModels) {
    if (lower_case(model.name) == lower_case(name)) return model;
  }
  reader.fail(fmt::format("camera model {} is unknown", excerpt(name)));
}

void end_camera(const ByteReader& /*reader*/) {}
void end_camera(const TextReader& reader) {
  if (!reader.rest().empty()) reader.fail("too many parameters for this camera model");
}

std::string next_name(ByteReader& reader) { return std::string(reader.read_string()); }
std::string next_name(TextReader& reader) {
  if (reader.rest().empty()) reader.fail("the photo's name is missing");
  return std::string(reader.rest());
}

void skip_keypoints(ByteReader& reader) { reader.take(reader.read<uint64_t>(), 24); }
// An empty line of keypoints is often lost, so the next line is skipped only if it ends in a number
// and is made of triples, as no image's line is.
void skip_keypoints(TextReader& reader) {
  TextReader ahead = reader;
  if (!ahead.next_line()) return;
  size_t count = 0;
  std::string_view last;
  for (; !ahead.rest().empty(); ++count) last = ahead.word();
  if (!parse_number<double>(last)) return;
  if (count % 3 != 0) ahead.fail("keypoints must come as triples of x, y and point id");
  reader = ahead;
}

void skip_track(ByteReader& reader) { reader.take(reader.read<uint64_t>(), 8); }
void skip_track(const TextReader& /*reader*/) {}

template <class Reader>
Vec3d next_vector(Reader& reader) {
  return {next<double>(reader), next<double>(reader), next<double>(reader)};
}

// Calls `read` with a reader at the start of each record.
template <class Read>
void for_each_record(const fs::path& path, const Read& read) {
  if (lower_case(path.extension().string()) == ".bin") {
    const std::string bytes = read_file(path);
    ByteReader reader(path, bytes);
    for (auto count = reader.read<uint64_t>(); count > 0; --count) read(reader);
    reader.expect_end();
  } else {
    const std::string text = read_text(path);
    TextReader reader(path, text);
    while (reader.next_line()) read(reader);
  }
}

template <class Reader>
Lens next_lens(Reader& reader) {
  const CameraModel& model = next_model(reader);
  if (model.focal_count == 0) {
    reader.fail(fmt::format(
        "the camera model {} is not supported; run 'colmap image_undistorter' first", model.name));
  }
  const auto width = next<uint64_t>(reader);
  const auto height = next<uint64_t>(reader);
  if (std::min(width, height) == 0 || std::max(width, height) > kMaxImageSide) {
    reader.fail(fmt::format("a camera cannot be {}x{} pixels", width, height));
  }
  Lens lens{.size = {static_cast<int>(width), static_cast<int>(height)}};
  lens.fx = next<double>(reader);
  lens.fy = model.focal_count == 2 ? next<double>(reader) : lens.fx;
  lens.cx = next<double>(reader);
  lens.cy = next<double>(reader);
  std::array<double, 4> terms{};
  for (int i = 0; i < model.distortion_count; ++i) terms[i] = next<double>(reader);
  lens.distortion = {terms[0], terms[1], terms[2], terms[3]};
  end_camera(reader);
  return lens;
}

}  // namespace

Lenses read_cameras(const fs::path& path) {
  Lenses lenses;
  for_each_record(path, [&](auto& reader) {
    const auto id = next<uint32_t>(reader);
    if (!lenses.emplace(id, next_lens(reader)).second) {
      reader.fail(fmt::format("camera {} is defined twice", id));
    }
  });
  return lenses;
}

std::vector<PosedImage> read_images(const fs::path& path) {
  std::vector<PosedImage> images;
  for_each_record(path, [&](auto& reader) {
    next<uint32_t>(reader);  // Its id.
    const auto w = next<double>(reader);
    const Vec3d axis = next_vector(reader);
    images.push_back({.rotation = {w, axis.x, axis.y, axis.z},
                      .translation = next_vector(reader),
                      .camera = next<uint32_t>(reader),
                      .name = next_name(reader)});
    skip_keypoints(reader);
  });
  return images;
}

std::vector<Point> read_points(const fs::path& path) {
  std::vector<Point> points;
  for_each_record(path, [&](auto& reader) {
    const auto channel = [&] { return static_cast<float>(next<uint8_t>(reader)) / 255; };
    next<uint64_t>(reader);  // Its id.
    const Vec3d position = next_vector(reader);
    points.push_back({position.as<float>(), {channel(), channel(), channel()}});
    next<double>(reader);  // Its reprojection error.
    skip_track(reader);
  });
  return points;
}

}  // namespace splat::colmap
