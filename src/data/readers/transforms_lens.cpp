#include "data/readers/transforms_lens.h"

#include <cmath>
#include <numbers>

#include "base/text_reader.h"

namespace splat {
namespace {

Projection read_projection(const FrameKeys& keys) {
  // Ignoring these would give wrong cameras without a word.
  for (const char* key : {"orthographic", "ftheta_p0"}) {
    if (const auto value = keys.find(key)) value->fail("is not supported");
  }
  // In instant-ngp this is an equal-area map, and `latlong` is the usual panorama.
  if (const auto value = keys.find("equirectangular")) {
    value->fail(R"(is not supported; for a 360° photo, set "camera_model": "EQUIRECTANGULAR")");
  }
  if (const auto value = keys.find("latlong"); value && value->boolean()) {
    return Projection::kEquirectangular;
  }
  if (const auto value = keys.find("is_fisheye"); value && value->boolean()) {
    return Projection::kFisheye;
  }
  const std::optional<JsonReader> value = keys.find("camera_model");
  const std::string model = value ? lower_case(value->text()) : "opencv";
  if (model == "opencv_fisheye") return Projection::kFisheye;
  if (model == "equirectangular" || model == "spherical") return Projection::kEquirectangular;
  for (const char* name : {"opencv", "pinhole", "simple_pinhole", "radial", "simple_radial"}) {
    if (model == name) return Projection::kPerspective;
  }
  value->fail(excerpt(value->text()) + " is not supported");
}

Distortion read_distortion(const FrameKeys& keys) {
  if (const auto list = keys.find("distortion_params")) {
    const std::vector<double> v = list->numbers(6);
    return {.k1 = v[0], .k2 = v[1], .p1 = v[4], .p2 = v[5], .k3 = v[2], .k4 = v[3]};
  }
  const auto term = [&](const char* key) { return keys.number_or(key, 0); };
  return {term("k1"), term("k2"), term("p1"), term("p2"), term("k3"), term("k4")};
}

// In pixels, along an axis of `side` pixels.
std::optional<double> read_focal(const JsonReader& object, const std::string& axis, int side) {
  const auto of_angle = [&](double angle) { return 0.5 / std::tan(angle / 2) * side; };
  if (const auto degrees = object.find(axis + "_fov")) {
    if (degrees->positive_number() >= 180) degrees->fail("must be in degrees, below 180");
    return of_angle(degrees->number() * std::numbers::pi / 180);
  }
  if (const auto pixels = object.find("fl_" + axis)) return pixels->positive_number();
  if (const auto angle = object.find("camera_angle_" + axis)) {
    if (angle->positive_number() >= std::numbers::pi) angle->fail("must be in radians, below pi");
    return of_angle(angle->number());
  }
  return std::nullopt;
}

Vec2<double> read_focals(const FrameKeys& keys, ImageSize size) {
  for (const JsonReader* object : {&keys.frame, &keys.file}) {
    const std::optional<double> x = read_focal(*object, "x", size.width);
    const std::optional<double> y = read_focal(*object, "y", size.height);
    if (x || y) return {x ? *x : *y, y ? *y : *x};
  }
  keys.frame.fail(R"(has no "camera_angle_x" or "fl_x", nor has the file)");
}

}  // namespace

Lens read_lens(const FrameKeys& keys, ImageSize size) {
  const Projection projection = read_projection(keys);
  if (projection == Projection::kEquirectangular) return equirectangular(size);
  const Vec2<double> focal = read_focals(keys, size);
  Lens lens{size,
            focal.x,
            focal.y,
            keys.number_or("cx", size.width / 2.0),
            keys.number_or("cy", size.height / 2.0),
            read_distortion(keys),
            projection};
  if (projection == Projection::kFisheye) {
    // This is OPENCV_FISHEYE, which has no tangential terms.
    lens.distortion.p1 = lens.distortion.p2 = 0;
    lens.circle = keys.number_or("fisheye_crop_radius", 0) / size.width;
  }
  return lens;
}

}  // namespace splat
