#include <fmt/format.h>

#include "base/files.h"
#include "base/parallel.h"
#include "camera/image.h"
#include "formats/models/formats.h"
#include "formats/models/glb.h"
#include "formats/models/notes.h"
#include "math/srgb.h"
#include "model/edit.h"
#include "model/packing.h"

namespace splat {
namespace {

// Each has an accessor and a buffer view of its own.
struct Attribute {
  std::string name;
  std::string accessor;  // The JSON members that say what its values are.
  size_t bytes_each;
  std::function<void(FileWriter&)> write;
};

template <class ValueOf>
Attribute attribute_of(const Splats& splats, std::string name, std::string accessor,
                       ValueOf value_of) {
  using Value = decltype(value_of(0));
  return {std::move(name), std::move(accessor), sizeof(Value),
          [count = splats.size(), value_of](FileWriter& file) {
            std::vector<Value> values(count);
            parallel_each(count, [&](size_t i) { values[i] = value_of(i); });
            file.write_values(std::span(values));
          }};
}

// For viewers that draw only points. glTF's vertex colours are linear.
Rgba8 point_colour(const Splats& splats, size_t i) {
  const auto [r, g, b] = each_of(sh_of(splats, i)[0], [](float dc) {
    return to_byte(255 * light_of(clamped(colour_of(dc), 0.0F, 1.0F)));
  });
  return {r, g, b, to_byte(255 * sigmoid(splats.opacity_logits[i]))};
}

std::vector<Attribute> attributes_of(const Splats& splats) {
  std::vector<Attribute> attributes{
      attribute_of(splats, "POSITION", glb::position_accessor(splats.means),
                   [&](size_t i) { return splats.means[i]; }),
      attribute_of(splats, "COLOR_0", glb::colour_accessor(),
                   [&](size_t i) { return point_colour(splats, i); }),
      attribute_of(splats, glb::attribute("ROTATION"), glb::accessor_of("VEC4"),
                   [&](size_t i) {
                     const auto [w, x, y, z] = unit_rotation(splats.rotations[i]).as<float>();
                     return std::array{x, y, z, w};
                   }),
      attribute_of(splats, glb::attribute("SCALE"), glb::accessor_of("VEC3"),
                   [&](size_t i) { return each_of(splats.log_scales[i], scale_of); }),
      attribute_of(splats, glb::attribute("OPACITY"), glb::accessor_of("SCALAR"),
                   [&](size_t i) { return sigmoid(splats.opacity_logits[i]); })};
  for (int k = 0; k < sh_count(splats.sh_degree); ++k) {
    attributes.push_back(attribute_of(splats, glb::sh_attribute(k), glb::accessor_of("VEC3"),
                                      [&splats, k](size_t i) { return sh_of(splats, i)[k]; }));
  }
  return attributes;
}

}  // namespace

std::string glb::accessor_of(std::string_view type, ComponentType component) {
  return fmt::format(R"("type":"{}","componentType":{})", type, static_cast<int>(component));
}

std::string glb::position_accessor(std::span<const Vec3f> points) {
  Bounds bounds;
  for (const Vec3f& point : points) bounds.include(point);
  const Vec3d low = bounds.low.as<double>();
  const Vec3d high = bounds.high.as<double>();
  return fmt::format(R"({},"min":[{},{},{}],"max":[{},{},{}])", accessor_of("VEC3"), low.x, low.y,
                     low.z, high.x, high.y, high.z);
}

std::string glb::colour_accessor() { return accessor_of("VEC4", kUint8) + R"(,"normalized":true)"; }

// A node's translation would be rounded to floats by viewers.
std::string glb::extras_of(const WriteOptions& options) {
  std::string extras = notes_members(options);
  if (options.origin != Vec3d{}) extras += R"(,"survey_position":"survey_origin + [-x, -y, z]")";
  return extras.empty() ? "" : R"(,"extras":{)" + extras + "}";
}

std::string glb::head_of(std::string json, size_t buffer_size) {
  json.resize(4 * divide_up<size_t>(json.size(), 4), ' ');
  constexpr size_t kHeaderWords = 7;  // The file's three and each chunk's two.
  const size_t total = kHeaderWords * sizeof(uint32_t) + json.size() + buffer_size;
  const auto words = [](auto... values) {
    const std::array all{static_cast<uint32_t>(values)...};
    return std::string(bytes_of(std::span<const uint32_t>(all)));
  };
  return words(kMagic, kVersion, total, json.size(), kJsonChunk) + json +
         words(buffer_size, kBinaryChunk);
}

void write_glb(ModelTarget& target, const Splats& splats) {
  Splats turned = splats;
  transform(turned, glb::kHalfTurn);
  const std::vector<Attribute> attributes = attributes_of(turned);

  std::string names;
  std::string views;
  std::string accessors;
  size_t buffer_size = 0;
  for (size_t i = 0; i < attributes.size(); ++i) {
    const char* comma = i == 0 ? "" : ",";
    const size_t size = splats.size() * attributes[i].bytes_each;
    names += fmt::format(R"({}"{}":{})", comma, attributes[i].name, i);
    views += fmt::format(R"({}{{"buffer":0,"byteOffset":{},"byteLength":{},"target":34962}})",
                         comma, buffer_size, size);
    accessors += fmt::format(R"({}{{"bufferView":{},"count":{},{}}})", comma, i, splats.size(),
                             attributes[i].accessor);
    buffer_size += size;
  }
  const std::string json = fmt::format(
      R"({{"asset":{{"version":"2.0","generator":"splat"{6}}},"extensionsUsed":["{0}"],)"
      R"("scene":0,"scenes":[{{"nodes":[0]}}],"nodes":[{{"mesh":0}}],)"
      R"("meshes":[{{"primitives":[{{"mode":0,"attributes":{{{1}}},)"
      R"("extensions":{{"{0}":{{"kernel":"ellipse","colorSpace":"{2}"}}}}}}]}}],)"
      R"("buffers":[{{"byteLength":{3}}}],"bufferViews":[{4}],"accessors":[{5}]}})",
      glb::kExtension, names, glb::kColourSpace, buffer_size, views, accessors,
      glb::extras_of(target.options));
  const std::string head = glb::head_of(json, buffer_size);
  if (head.size() + buffer_size > UINT32_MAX)
    target.fail("a .glb file holds 4 GiB at most; lower the SH degree");
  FileWriter file(target.path);
  file.write(head);
  for (const Attribute& attribute : attributes) attribute.write(file);
  file.commit();
}

}  // namespace splat
