#include "data/readers/metashape_lens.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.h"
#include "base/text_reader.h"

namespace splat {
namespace {

[[noreturn]] void fail_sensor(pugi::xml_node sensor, const std::string& cause) {
  throw work_error("sensor {} {}", excerpt(sensor.attribute("id").value()), cause);
}

// What alignment found wins over what it started from.
pugi::xml_node calibration_of(pugi::xml_node owner) {
  const pugi::xml_node adjusted = owner.find_child_by_attribute("calibration", "class", "adjusted");
  return adjusted.empty() ? owner.child("calibration") : adjusted;
}

ImageSize sensor_size(pugi::xml_node sensor, pugi::xml_node calibration) {
  const pugi::xml_node own = calibration.child("resolution");
  const pugi::xml_node resolution = own.empty() ? sensor.child("resolution") : own;
  const ImageSize size{resolution.attribute("width").as_int(),
                       resolution.attribute("height").as_int()};
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > kMaxImageSide) {
    fail_sensor(sensor, fmt::format("cannot be {}x{} pixels", size.width, size.height));
  }
  return size;
}

Projection sensor_projection(pugi::xml_node sensor, pugi::xml_node calibration) {
  const std::string_view type =
      sensor.attribute("type").as_string(calibration.attribute("type").as_string("frame"));
  if (type == "frame") return Projection::kPerspective;
  if (type == "fisheye" || type == "equidistant_fisheye") return Projection::kFisheye;
  if (type == "equisolid_fisheye") return Projection::kEquisolid;
  if (type == "spherical") return Projection::kEquirectangular;
  fail_sensor(sensor, fmt::format("is of type {}, which is not supported", excerpt(type)));
}

// A sensor whose calibration was held fixed may give only millimetres.
double nominal_focal(pugi::xml_node sensor) {
  const auto property = [&](const char* name) {
    const pugi::xml_node node = sensor.find_child_by_attribute("property", "name", name);
    const std::optional<double> value = parse_number<double>(node.attribute("value").value());
    if (!value) fail_sensor(sensor, "has no calibration");
    return *value;
  };
  return property("focal_length") / property("pixel_width");
}

}  // namespace

std::vector<double> numbers_in(pugi::xml_node element, size_t count) {
  constexpr std::string_view kSpace = " \t\r\n";
  std::vector<double> values;
  std::string_view text = element.child_value();
  while (values.size() <= count && text.find_first_not_of(kSpace) != std::string_view::npos) {
    text.remove_prefix(text.find_first_not_of(kSpace));
    const std::string_view word = text.substr(0, text.find_first_of(kSpace));
    const std::optional<double> value = parse_number<double>(word);
    if (!value) throw work_error("{} in <{}> is not a number", excerpt(word), element.name());
    values.push_back(*value);
    text.remove_prefix(word.size());
  }
  if (values.size() != count) {
    throw work_error("<{}> must hold {} number{}, not {}", element.name(), count,
                     count > 1 ? "s" : "", excerpt(element.child_value()));
  }
  return values;
}

Lens read_metashape_lens(pugi::xml_node sensor, pugi::xml_node camera) {
  const pugi::xml_node own = calibration_of(camera);
  const pugi::xml_node calibration = own.empty() ? calibration_of(sensor) : own;
  const ImageSize size = sensor_size(sensor, calibration);
  const Projection projection = sensor_projection(sensor, calibration);
  if (projection == Projection::kEquirectangular) return equirectangular(size);
  const auto has = [&](const char* name) { return !calibration.child(name).empty(); };
  const auto term = [&](const char* name) {
    return has(name) ? numbers_in(calibration.child(name), 1)[0] : 0;
  };
  // Metashape's p1 is OpenCV's p2.
  const Distortion distortion{.k1 = term("k1"),
                              .k2 = term("k2"),
                              .p1 = term("p2"),
                              .p2 = term("p1"),
                              .k3 = term("k3"),
                              .k4 = term("k4"),
                              .p3 = term("p3"),
                              .p4 = term("p4")};
  if (has("fx") && !has("f")) {
    // PhotoScan's early versions, which do not agree on the order of p1 and p2.
    if (distortion.p1 != 0 || distortion.p2 != 0) {
      fail_sensor(sensor, "has PhotoScan's old calibration; export it again from Metashape");
    }
    return {.size = size,
            .fx = term("fx"),
            .fy = term("fy"),
            .cx = term("cx"),
            .cy = term("cy"),
            .distortion = distortion,
            .projection = projection,
            .skew = term("skew")};
  }
  const double focal = has("f") ? term("f") : nominal_focal(sensor);
  return {.size = size,
          .fx = focal + term("b1"),
          .fy = focal,
          .cx = size.width / 2.0 + term("cx"),
          .cy = size.height / 2.0 + term("cy"),
          .distortion = distortion,
          .projection = projection,
          .skew = term("b2")};
}

}  // namespace splat
