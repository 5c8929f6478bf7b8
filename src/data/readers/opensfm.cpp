#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/errors.h"
#include "base/mapped_file.h"
#include "base/text_reader.h"
#include "data/limits.h"
#include "data/readers/exports.h"
#include "data/readers/python_json.h"
#include "data/readers/readers.h"
#include "math/rotation.h"

namespace splat {
namespace {

// Points are most of the file, and would take several times their size if parsed at once.
struct ReconstructionText {
  std::string without_points;
  // By reconstruction: runs of members of "points", each short enough to parse.
  std::map<size_t, std::vector<std::string_view>> points;
};

ReconstructionText cut_out_points(const fs::path& path, std::string_view rest) {
  constexpr ptrdiff_t kRunBytes = 1 << 18;
  ReconstructionText parts;
  size_t reconstruction = 0;
  int depth = 0;
  std::string_view key;
  const char* run = nullptr;
  while (!rest.empty()) {
    const std::string_view token = first_json_token(rest.substr(0, kMaxJsonBytes));
    rest.remove_prefix(token.size());
    const char mark = token.front();
    if (run != nullptr && depth == 3 &&
        (mark == '}' || (mark == ',' && token.data() - run > kRunBytes))) {
      parts.points[reconstruction].emplace_back(run, token.data());
      run = mark == ',' ? rest.data() : nullptr;
    }
    if (run == nullptr) parts.without_points += token;
    if (mark == '[' || mark == '{') depth = std::min(depth, kMaxJsonDepth) + 1;
    if (mark == ']' || mark == '}') depth = std::max(depth, 1) - 1;
    if (depth == 1 && mark == ',') ++reconstruction;
    if (depth == 2 && mark == '"') key = token;
    if (depth == 3 && mark == '{' && key == R"("points")") run = rest.data();
    if (parts.without_points.size() > kMaxJsonBytes ||
        (run != nullptr && static_cast<uint64_t>(rest.data() - run) > kMaxJsonBytes)) {
      throw file_error(path, "has over {} MiB that are not points", kMaxJsonBytes >> 20);
    }
  }
  return parts;
}

// The reconstruction of a file that has most photos.
class Reconstruction {
 public:
  explicit Reconstruction(const fs::path& path) : file_(checked(path)) {
    ReconstructionText text = cut_out_points(path, utf8_text(path, file_.bytes()));
    all_ = parse_python_json(path, text.without_points).items();
    if (all_.empty()) throw FileError(path, "holds no posed photos");
    for (const JsonReader& each : all_) sizes.push_back(each.member("shots").members().size());
    largest_ = std::ranges::max_element(sizes) - sizes.begin();
    points = std::move(text.points[largest_]);
  }

  [[nodiscard]] JsonReader member(const std::string& key) const {
    return all_[largest_].member(key);
  }

  std::vector<size_t> sizes;  // Of all, in photos.
  std::vector<std::string_view> points;

 private:
  static fs::path checked(const fs::path& path) {
    check_file_size(path, kMaxTableBytes);
    return path;
  }

  MappedFile file_;
  std::vector<JsonReader> all_;
  size_t largest_ = 0;
};

struct OpensfmModel {
  std::string_view name;
  Projection projection;
};

// Each has a subset of the same terms. The tangential and prism terms of the last two act on the
// undistorted angle, unlike those of COLMAP's model of that name.
constexpr std::array<OpensfmModel, 11> kOpensfmModels{{
    {"perspective", Projection::kPerspective},
    {"brown", Projection::kPerspective},
    {"radial", Projection::kPerspective},
    {"simple_radial", Projection::kPerspective},
    {"spherical", Projection::kEquirectangular},
    {"equirectangular", Projection::kEquirectangular},
    {"dual", Projection::kDual},
    {"fisheye", Projection::kFisheye},
    {"fisheye_opencv", Projection::kFisheye},
    {"fisheye62", Projection::kFisheye},
    {"fisheye624", Projection::kFisheye},
}};

// Its numbers are in units of the photo's longer side, from its centre.
Lens read_opensfm_lens(const JsonReader& camera) {
  const std::optional<JsonReader> type = camera.find("projection_type");
  const std::string name = type ? type->text() : "perspective";
  const auto* model = std::ranges::find(kOpensfmModels, name, &OpensfmModel::name);
  if (model == kOpensfmModels.end()) {
    camera.fail(fmt::format("is of type {}, which is not supported", excerpt(name)));
  }
  const ImageSize size{camera.member("width").whole_number(1, kMaxImageSide),
                       camera.member("height").whole_number(1, kMaxImageSide)};
  const double side = std::max(size.width, size.height);
  if (model->projection == Projection::kEquirectangular) {
    if (std::abs(size.width - 2 * size.height) > 2) camera.fail("must be twice as wide as high");
    return equirectangular(size);
  }
  const auto term = [&](const char* key, double usual = 0) {
    const std::optional<JsonReader> value = camera.find(key);
    return value ? value->number() : usual;
  };
  const auto focal = [&](const char* key) {
    return side * camera.member(camera.find(key) ? key : "focal").number();
  };
  return {.size = size,
          .fx = focal("focal_x"),
          .fy = focal("focal_y"),
          .cx = size.width / 2.0 + side * term("c_x"),
          .cy = size.height / 2.0 + side * term("c_y"),
          .distortion = {.k1 = term("k1"),
                         .k2 = term("k2"),
                         .p1 = term("p1"),
                         .p2 = term("p2"),
                         .k3 = term("k3"),
                         .k4 = term("k4"),
                         .k5 = term("k5"),
                         .k6 = term("k6"),
                         .sx1 = term("s0"),
                         .sx2 = term("s1"),
                         .sy1 = term("s2"),
                         .sy2 = term("s3")},
          .projection = model->projection,
          .alpha = model->projection == Projection::kDual ? term("transition", 0.5) : 0};
}

Vec3d read_triple(const JsonReader& list) {
  if (holds_nan(list)) return {NAN, NAN, NAN};
  const std::vector<double> v = list.numbers(3);
  return {v[0], v[1], v[2]};
}

// A shot holds camera from world, with the rotation as its axis times its angle.
RigidTransform read_shot_pose(const JsonReader& shot) {
  const Vec3d turn = read_triple(shot.member("rotation"));
  const double angle = length(turn);
  const Vec3d v = (angle > 0 ? -std::sin(angle / 2) / angle : 0) * turn;
  const Mat3<double> back = rotation_matrix(Quat<double>{std::cos(angle / 2), v.x, v.y, v.z});
  return {back, -1.0 * (back * read_triple(shot.member("translation")))};
}

}  // namespace

bool starts_as_opensfm(std::string_view start) {
  const auto has = [&](const char* key) { return start.find(key) != std::string_view::npos; };
  while (start.find_first_of(" \t\r\n/") == 0) {
    const size_t space = std::min(start.find_first_not_of(" \t\r\n"), start.size());
    start.remove_prefix(space > 0 ? space : first_json_token(start).size());
  }
  // Any member may come first, and fill the start.
  return start.starts_with('[') &&
         ((has(R"("cameras")") && (has(R"("projection_type")") || has(R"("focal")"))) ||
          (has(R"("shots")") && has(R"("rotation")") && has(R"("translation")")) ||
          (has(R"("points")") && has(R"("coordinates")") && has(R"("color")")));
}

Capture read_opensfm(FileFinder& finder, const fs::path& path) {
  const Reconstruction reconstruction(path);
  Capture capture{.source = path};
  if (reconstruction.sizes.size() > 1) {
    capture.warnings.push_back(parts_left_out("reconstruction", reconstruction.sizes));
  }
  const JsonReader cameras = reconstruction.member("cameras");
  for (const auto& [name, shot] : reconstruction.member("shots").members()) {
    const Lens lens = read_opensfm_lens(cameras.member(shot.member("camera").text()));
    add_posed_shot(capture, {.name = name, .lens = lens}, read_shot_pose(shot));
  }
  find_exported_photos(finder, capture);
  if (std::ranges::any_of(reconstruction.points, [](std::string_view run) {
        return run.find('{') != std::string_view::npos;
      })) {
    capture.points_file = path;
  } else {
    find_nearby_cloud(capture);
  }
  return capture;
}

std::vector<Point> read_opensfm_points(const fs::path& path, Vec3d origin) {
  const Reconstruction reconstruction(path);
  std::vector<Point> points;
  for (const std::string_view run : reconstruction.points) {
    const JsonReader some = parse_python_json(path, fmt::format(R"({{"points": {{{}}}}})", run));
    for (const auto& [id, point] : some.member("points").members()) {
      const std::optional<JsonReader> given = point.find("color");
      const Vec3d colour = given ? (1.0 / 255) * read_triple(*given) : Vec3d{0.5, 0.5, 0.5};
      // fmax() drops a NaN.
      const auto level = [](double c) { return std::fmin(std::fmax(c, 0.0), 1.0); };
      points.push_back({(read_triple(point.member("coordinates")) - origin).as<float>(),
                        Vec3d{level(colour.x), level(colour.y), level(colour.z)}.as<float>()});
    }
  }
  return points;
}

}  // namespace splat
