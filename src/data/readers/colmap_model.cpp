#include "data/readers/colmap_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/byte_reader.h"
#include "base/errors.h"
#include "base/mapped_file.h"
#include "base/text_reader.h"
#include "data/limits.h"

namespace splat::colmap {
namespace {

constexpr size_t kSmallestRecord = 40;  // In bytes.

using enum Projection;
using D = Distortion;

// Parameters are the focal lengths, cx, cy, `shape_count` of alpha and beta, and then the terms.
struct CameraModel {
  std::string_view name;
  Projection projection;
  int focal_count = 0;
  std::array<double D::*, 12> terms{};
  int shape_count = 0;
};

// By id.
constexpr std::array<CameraModel, 18> kModels{{
    {"SIMPLE_PINHOLE", kPerspective, 1},
    {"PINHOLE", kPerspective, 2},
    {"SIMPLE_RADIAL", kPerspective, 1, {&D::k1}},
    {"RADIAL", kPerspective, 1, {&D::k1, &D::k2}},
    {"OPENCV", kPerspective, 2, {&D::k1, &D::k2, &D::p1, &D::p2}},
    {"OPENCV_FISHEYE", kFisheye, 2, {&D::k1, &D::k2, &D::k3, &D::k4}},
    {"FULL_OPENCV",
     kPerspective,
     2,
     {&D::k1, &D::k2, &D::p1, &D::p2, &D::k3, &D::d1, &D::d2, &D::d3}},
    {"FOV", kFov, 2, {}, 1},
    {"SIMPLE_RADIAL_FISHEYE", kFisheye, 1, {&D::k1}},
    {"RADIAL_FISHEYE", kFisheye, 1, {&D::k1, &D::k2}},
    {"THIN_PRISM_FISHEYE",
     kFisheye,
     2,
     {&D::k1, &D::k2, &D::p1, &D::p2, &D::k3, &D::k4, &D::sx1, &D::sy1}},
    {"RAD_TAN_THIN_PRISM_FISHEYE",
     kFisheye624,
     2,
     {&D::k1, &D::k2, &D::k3, &D::k4, &D::k5, &D::k6, &D::p2, &D::p1, &D::sx1, &D::sx2, &D::sy1,
      &D::sy2}},
    {"SIMPLE_DIVISION", kDivision, 1, {}, 1},
    {"DIVISION", kDivision, 2, {}, 1},
    {"SIMPLE_FISHEYE", kFisheye, 1},
    {"FISHEYE", kFisheye, 2},
    {"EUCM", kUnified, 2, {}, 2},
    {"EQUIRECTANGULAR", kEquirectangular},
}};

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
  // The last model's earlier name.
  if (lower_case(name) == "spherical") return kModels.back();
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

// Calls `read` with a reader at the start of each record, of which there may be `most`.
template <class Read>
void for_each_record(const fs::path& path, uint64_t most, const Read& read) {
  const auto check_count = [&](uint64_t count) {
    if (count > most) throw file_error(path, "has over {} records", most);
  };
  check_file_size(path, kMaxTableBytes);
  const MappedFile file(path);
  if (lower_extension(path) == ".bin") {
    ByteReader reader(path, file.bytes());
    const auto count = reader.read<uint64_t>();
    reader.require(count, kSmallestRecord);
    check_count(count);
    for (uint64_t i = 0; i < count; ++i) read(reader);
    reader.expect_end();
  } else {
    TextReader reader(path, utf8_text(path, file.bytes()));
    for (uint64_t count = 1; reader.next_line(); ++count) {
      check_count(count);
      read(reader);
    }
  }
}

template <class Reader>
Lens next_lens(Reader& reader) {
  const CameraModel& model = next_model(reader);
  const auto width = next<uint64_t>(reader);
  const auto height = next<uint64_t>(reader);
  if (std::min(width, height) == 0 || std::max(width, height) > kMaxImageSide) {
    reader.fail(fmt::format("a camera cannot be {}x{} pixels", width, height));
  }
  Lens lens{.size = {static_cast<int>(width), static_cast<int>(height)}};
  if (model.projection == kEquirectangular) {
    if (next<double>(reader) != lens.size.width || next<double>(reader) != lens.size.height) {
      reader.fail("the parameters of an EQUIRECTANGULAR camera must be its width and height");
    }
    end_camera(reader);
    return equirectangular(lens.size);
  }
  lens.projection = model.projection;
  lens.fx = next<double>(reader);
  lens.fy = model.focal_count == 2 ? next<double>(reader) : lens.fx;
  lens.cx = next<double>(reader);
  lens.cy = next<double>(reader);
  if (model.shape_count > 0) lens.alpha = next<double>(reader);
  if (model.shape_count > 1) lens.beta = next<double>(reader);
  for (const auto term : model.terms) {
    if (term != nullptr) lens.distortion.*term = next<double>(reader);
  }
  end_camera(reader);
  return lens;
}

}  // namespace

Lenses read_cameras(const fs::path& path) {
  Lenses lenses;
  for_each_record(path, kMaxPhotos, [&](auto& reader) {
    const auto id = next<uint32_t>(reader);
    if (!lenses.emplace(id, next_lens(reader)).second) {
      reader.fail(fmt::format("camera {} is defined twice", id));
    }
  });
  return lenses;
}

std::vector<PosedImage> read_images(const fs::path& path) {
  std::vector<PosedImage> images;
  for_each_record(path, kMaxPhotos, [&](auto& reader) {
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

std::vector<Point> read_points_from(const fs::path& path, Vec3d origin) {
  std::vector<Point> points;
  for_each_record(path, UINT64_MAX, [&](auto& reader) {
    const auto channel = [&] { return static_cast<float>(next<uint8_t>(reader)) / 255; };
    next<uint64_t>(reader);  // Its id.
    const Vec3d position = next_vector(reader) - origin;
    points.push_back({position.as<float>(), {channel(), channel(), channel()}});
    next<double>(reader);  // Its reprojection error.
    skip_track(reader);
  });
  return points;
}

}  // namespace splat::colmap
