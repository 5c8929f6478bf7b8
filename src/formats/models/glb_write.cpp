#include <fmt/format.h>

#include "base/files.h"
#include "base/parallel.h"
#include "camera/image.h"
#include "formats/models/formats.h"
#include "formats/models/glb.h"
#include "formats/models/notes.h"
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

std::string accessor_of(std::string_view type, glb::ComponentType component = glb::kFloat) {
  return fmt::format(R"("type":"{}","componentType":{})", type, static_cast<int>(component));
}

// For viewers that draw only points. glTF's vertex colours are linear.
Rgba8 point_colour(const Splats& splats, size_t i) {
  const auto [r, g, b] = each_of(sh_of(splats, i)[0], [](float dc) {
    const float c = clamped(colour_of(dc), 0.0F, 1.0F);
    return to_byte(255 * (c <= 0.04045F ? c / 12.92F : std::pow((c + 0.055F) / 1.055F, 2.4F)));
  });
  return {r, g, b, to_byte(255 * sigmoid(splats.opacity_logits[i]))};
}

std::vector<Attribute> attributes_of(const Splats& splats) {
  Bounds bounds;
  for (const Vec3f& mean : splats.means) bounds.include(mean);
  const Vec3d low = bounds.low.as<double>();
  const Vec3d high = bounds.high.as<double>();
  std::vector<Attribute> attributes{
      attribute_of(splats, "POSITION",
                   fmt::format(R"({},"min":[{},{},{}],"max":[{},{},{}])", accessor_of("VEC3"),
                               low.x, low.y, low.z, high.x, high.y, high.z),
                   [&](size_t i) { return splats.means[i]; }),
      attribute_of(splats, "COLOR_0", accessor_of("VEC4", glb::kUint8) + R"(,"normalized":true)",
                   [&](size_t i) { return point_colour(splats, i); }),
      attribute_of(splats, glb::attribute("ROTATION"), accessor_of("VEC4"),
                   [&](size_t i) {
                     const auto [w, x, y, z] = unit_rotation(splats.rotations[i]).as<float>();
                     return std::array{x, y, z, w};
                   }),
      attribute_of(splats, glb::attribute("SCALE"), accessor_of("VEC3"),
                   [&](size_t i) { return each_of(splats.log_scales[i], scale_of); }),
      attribute_of(splats, glb::attribute("OPACITY"), accessor_of("SCALAR"),
                   [&](size_t i) { return sigmoid(splats.opacity_logits[i]); })};
  for (int k = 0; k < sh_count(splats.sh_degree); ++k) {
    attributes.push_back(attribute_of(splats, glb::sh_attribute(k), accessor_of("VEC3"),
                                      [&splats, k](size_t i) { return sh_of(splats, i)[k]; }));
  }
  return attributes;
}

}  // namespace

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
  // A node's translation would be rounded to floats by viewers.
  std::string extras = notes_members(target.options);
  if (target.options.origin != Vec3d{})
    extras += R"(,"survey_position":"survey_origin + [-x, -y, z]")";
  if (!extras.empty()) extras = R"(,"extras":{)" + extras + "}";
  std::string json = fmt::format(
      R"({{"asset":{{"version":"2.0","generator":"splat"{6}}},"extensionsUsed":["{0}"],)"
      R"("scene":0,"scenes":[{{"nodes":[0]}}],"nodes":[{{"mesh":0}}],)"
      R"("meshes":[{{"primitives":[{{"mode":0,"attributes":{{{1}}},)"
      R"("extensions":{{"{0}":{{"kernel":"ellipse","colorSpace":"{2}"}}}}}}]}}],)"
      R"("buffers":[{{"byteLength":{3}}}],"bufferViews":[{4}],"accessors":[{5}]}})",
      glb::kExtension, names, glb::kColourSpace, buffer_size, views, accessors, extras);
  json.resize(4 * divide_up<size_t>(json.size(), 4), ' ');

  constexpr size_t kHeaderWords = 7;  // The file's three and each chunk's two.
  const size_t total = kHeaderWords * sizeof(uint32_t) + json.size() + buffer_size;
  if (total > UINT32_MAX) target.fail("a .glb file holds 4 GiB at most; lower the SH degree");
  FileWriter file(target.path);
  const auto write_words = [&](auto... values) {
    const std::array words{static_cast<uint32_t>(values)...};
    file.write_values(std::span<const uint32_t>(words));
  };
  write_words(glb::kMagic, glb::kVersion, total, json.size(), glb::kJsonChunk);
  file.write(json);
  write_words(buffer_size, glb::kBinaryChunk);
  for (const Attribute& attribute : attributes) attribute.write(file);
  file.commit();
}

}  // namespace splat
