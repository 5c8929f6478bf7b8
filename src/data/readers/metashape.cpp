#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/errors.h"
#include "base/files.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "data/limits.h"
#include "data/readers/exports.h"
#include "data/readers/metashape_lens.h"
#include "data/readers/readers.h"
#include "math/turns.h"

namespace splat {
namespace {

using pugi::xml_node;

constexpr uint64_t kMaxXmlBytes = uint64_t{256} << 20;

// The world from a component's own frame.
struct Placement {
  Mat3<double> rotation{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  Vec3d translation{};
  double scale = 1;
};

Placement read_placement(xml_node chunk, const std::string& component) {
  const xml_node own = chunk.child("components")
                           .find_child_by_attribute("component", "id", component.c_str())
                           .child("transform");
  // The chunk's transform repeats that of its active component.
  const char* active = chunk.child("components").attribute("active_id").value();
  const bool is_active = component.empty() || *active == 0 || component == active;
  const xml_node transform = own.empty() && is_active ? chunk.child("transform") : own;
  Placement placement;
  if (const xml_node node = transform.child("rotation")) {
    const std::vector<double> v = numbers_in(node, 9);
    placement.rotation = {{v[0], v[1], v[2]}, {v[3], v[4], v[5]}, {v[6], v[7], v[8]}};
  }
  if (const xml_node node = transform.child("translation")) {
    const std::vector<double> v = numbers_in(node, 3);
    placement.translation = {v[0], v[1], v[2]};
  }
  if (const xml_node node = transform.child("scale")) placement.scale = numbers_in(node, 1)[0];
  if (!is_rotation(placement.rotation) || placement.scale <= 0) {
    throw Error("the chunk's transform must be a rotation, a translation and a scale above 0");
  }
  return placement;
}

RigidTransform read_camera_pose(xml_node camera, const Placement& placement) {
  const std::vector<double> v = numbers_in(camera.child("transform"), 16);
  const Mat3<double> rotation{{v[0], v[1], v[2]}, {v[4], v[5], v[6]}, {v[8], v[9], v[10]}};
  if (std::isfinite(std::reduce(v.begin(), v.end())) && !is_rotation(rotation)) {
    throw work_error("the transform of {} must be a rotation and a translation",
                     excerpt(camera.attribute("label").value()));
  }
  return {
      product(placement.rotation, rotation),
      placement.scale * (placement.rotation * Vec3d{v[3], v[7], v[11]}) + placement.translation};
}

class MetashapeReader {
 public:
  explicit MetashapeReader(const fs::path& path) : capture_{.source = path} {}

  Capture read(xml_node document) {
    for (const xml_node chunk : document.children("chunk")) {
      for (const xml_node child : chunk.child("cameras").children()) {
        for (const xml_node camera : child.children("camera")) sort_camera(chunk, camera);
        if (std::string_view(child.name()) == "camera") sort_camera(chunk, child);
      }
    }
    if (components_.empty()) {
      throw Error("holds no aligned cameras; in Metashape, align the photos and Export Cameras");
    }
    for (const auto& [reason, labels] : skipped_) {
      capture_.warnings.push_back(fmt::format("cameras skipped as {}: {}, such as {}", reason,
                                              labels.size(), excerpt(labels.front())));
    }
    const auto sizes = mapped(components_, [](const auto& each) { return each.second.size(); });
    if (sizes.size() > 1) capture_.warnings.push_back(parts_left_out("component", sizes));
    const auto& [key, cameras] =
        *std::next(components_.begin(), std::ranges::max_element(sizes) - sizes.begin());
    add_cameras(key.first, key.second, cameras);
    return std::move(capture_);
  }

 private:
  void sort_camera(xml_node chunk, xml_node camera) {
    // A keyframe of an animation is a camera with no photo.
    if (std::string_view(camera.attribute("type").value()) == "keyframe") return;
    const std::string label = camera.attribute("label").value();
    if (++count_ > kMaxPhotos) throw work_error("lists over {} photos", kMaxPhotos);
    ++uses_[{chunk, label}];
    if (!camera.attribute("enabled").as_bool(true)) {
      skipped_["disabled"].push_back(label);
    } else if (!camera.child("transform").empty()) {
      components_[{chunk, camera.attribute("component_id").value()}].push_back(camera);
    } else if (!camera.attribute("master_id").empty()) {
      skipped_["posed only through their rig, which a COLMAP export would resolve"].push_back(
          label);
    } else {
      skipped_["not aligned"].push_back(label);
    }
  }

  void add_cameras(xml_node chunk, const std::string& component,
                   const std::vector<xml_node>& cameras) {
    const Placement placement = read_placement(chunk, component);
    std::map<std::string, xml_node> sensors;
    for (const xml_node sensor : chunk.child("sensors").children("sensor")) {
      sensors[sensor.attribute("id").value()] = sensor;
    }
    for (const xml_node camera : cameras) {
      std::string name = camera.attribute("label").value();
      const auto sensor = sensors.find(camera.attribute("sensor_id").value());
      if (sensor == sensors.end()) {
        throw work_error("{} uses sensor {}, which the file lacks", excerpt(name),
                         excerpt(camera.attribute("sensor_id").value()));
      }
      // Adding a folder of folders makes a group of each, named as it is.
      const pugi::xml_attribute group = camera.parent().attribute("label");
      if (uses_[{chunk, name}] > 1 && !group.empty())
        name = fmt::format("{}/{}", group.value(), name);
      add_posed_shot(capture_, {.name = name, .lens = read_metashape_lens(sensor->second, camera)},
                     read_camera_pose(camera, placement));
    }
    if (!chunk.select_node("sensors/sensor/calibration/corrections").node().empty()) {
      capture_.warnings.emplace_back("the calibration's additional corrections are not used");
    }
  }

  using InChunk = std::pair<xml_node, std::string>;

  Capture capture_;
  size_t count_ = 0;
  std::map<InChunk, std::vector<xml_node>> components_;  // Their aligned cameras, by id.
  std::map<InChunk, size_t> uses_;                       // Of each label.
  std::map<std::string, std::vector<std::string>> skipped_;
};

}  // namespace

bool starts_as_metashape(std::string_view start) {
  const auto has = [&](const char* text) { return start.find(text) != std::string_view::npos; };
  // An export of markers lists cameras too, but without poses.
  return has("<document") && has("<chunk") && has("<sensor") &&
         (has("<transform") || (!has("</cameras>") && !has("</chunk>")));
}

Capture read_metashape(FileFinder& finder, const fs::path& path) {
  check_file_size(path, kMaxXmlBytes);
  std::string text = read_file(path);
  pugi::xml_document xml;
  if (const pugi::xml_parse_result parsed = xml.load_buffer_inplace(text.data(), text.size());
      !parsed) {
    throw file_error(path, "is not valid XML: {} at byte {}", lower_case(parsed.description()),
                     parsed.offset);
  }
  Capture capture;
  try {
    capture = MetashapeReader(path).read(xml.child("document"));
  } catch (const Error& error) {
    throw FileError(path, error.what());
  }
  find_exported_photos(finder, capture);
  find_nearby_cloud(capture);
  return capture;
}

}  // namespace splat
