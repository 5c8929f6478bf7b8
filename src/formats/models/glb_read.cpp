#include <fmt/format.h>

#include <cstring>
#include <set>

#include "base/byte_reader.h"
#include "base/json_reader.h"
#include "base/parallel.h"
#include "base/text_reader.h"
#include "formats/models/formats.h"
#include "formats/models/glb.h"
#include "formats/models/notes.h"
#include "math/turns.h"
#include "model/edit.h"
#include "model/packing.h"

namespace splat {
namespace {

constexpr size_t kMaxPrimitives = 4096;
constexpr size_t kFreeCopies = 250'000;  // Splats that a file of any size may show.

struct Component {
  int code;
  size_t size;
  float top;  // The value that stands for 1 when normalised.
  float (*load)(const char*);
};

template <class T>
constexpr Component component(glb::ComponentType code) {
  return {code, sizeof(T), std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1.0F,
          [](const char* bytes) {
            T value;
            std::memcpy(&value, bytes, sizeof(T));
            return static_cast<float>(value);
          }};
}

constexpr std::array kComponents{component<float>(glb::kFloat), component<int8_t>(glb::kInt8),
                                 component<uint8_t>(glb::kUint8), component<int16_t>(glb::kInt16),
                                 component<uint16_t>(glb::kUint16)};

// An attribute's values, known to lie within the file.
struct Accessor {
  std::string_view bytes;
  size_t count, stride;
  Component type;
  bool normalized;

  [[nodiscard]] float at(size_t i, size_t k) const {
    const float value = type.load(&bytes[i * stride + k * type.size]);
    return normalized ? greater(value / type.top, -1.0F) : value;
  }
  [[nodiscard]] Vec3f vector(size_t i) const { return {at(i, 0), at(i, 1), at(i, 2)}; }
};

// From a node's frame to the model's.
struct Placement {
  Mat3<double> linear;
  Vec3d shift;
};

std::vector<JsonReader> list(const JsonReader& object, const std::string& key) {
  const std::optional<JsonReader> found = object.find(key);
  return found ? found->items() : std::vector<JsonReader>();
}

size_t size_of(const JsonReader& value) {
  const double size = value.number();
  if (size < 0 || size > UINT32_MAX || size != std::floor(size)) value.fail("is out of range");
  return static_cast<size_t>(size);
}

size_t size_or(const JsonReader& object, const std::string& key, size_t fallback) {
  const std::optional<JsonReader> found = object.find(key);
  return found ? size_of(*found) : fallback;
}

const JsonReader& pick(const std::vector<JsonReader>& items, const JsonReader& index) {
  if (size_of(index) >= items.size()) index.fail("refers to something that is not there");
  return items[size_of(index)];
}

std::vector<double> numbers_or(const JsonReader& node, const std::string& key,
                               const std::vector<double>& fallback) {
  const std::optional<JsonReader> found = node.find(key);
  return found ? found->numbers(fallback.size()) : fallback;
}

Placement place(const JsonReader& node, const Placement& parent) {
  const std::vector<double> t = numbers_or(node, "translation", {0, 0, 0});
  const std::vector<double> q = numbers_or(node, "rotation", {0, 0, 0, 1});
  const std::vector<double> s = numbers_or(node, "scale", {1, 1, 1});
  const Mat3<double> r = rotation_matrix(Quat<double>{q[3], q[0], q[1], q[2]});
  const Vec3d scale{s[0], s[1], s[2]};
  Placement own{{r.x * scale, r.y * scale, r.z * scale}, {t[0], t[1], t[2]}};
  if (const std::optional<JsonReader> matrix = node.find("matrix")) {
    const std::vector<double> m = matrix->numbers(16);
    own = {{{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}}, {m[12], m[13], m[14]}};
  }
  const Mat3<double>& outer = parent.linear;
  return {product(outer, own.linear), outer * own.shift + parent.shift};
}

class Document {
 public:
  Document(const ModelSource& source, const JsonReader& root, std::string_view buffer)
      : source_(source),
        buffer_(buffer),
        accessors_(list(root, "accessors")),
        views_(list(root, "bufferViews")),
        buffers_(list(root, "buffers")) {}

  // Many nodes can show one mesh, so every primitive is counted before any is read.
  void add_mesh(const JsonReader& mesh, const Placement& placement) {
    for (const JsonReader& primitive : list(mesh, "primitives")) {
      if (++primitives_ > kMaxPrimitives) {
        source_.fail(fmt::format("has over {} primitives", kMaxPrimitives));
      }
      const std::optional<JsonReader> extensions = primitive.find("extensions");
      const auto extension = extensions ? extensions->find(glb::kExtension) : std::nullopt;
      if (!extension) {
        source_.warn(model_, "also holds meshes or plain points, which are left out");
        continue;
      }
      check_supported(primitive, *extension);
      if (!is_similarity(placement.linear)) mesh.fail("is stretched or flattened by its node");
      const JsonReader attributes = primitive.member("attributes");
      count_ += accessor(attributes.member("POSITION"), 3).count;
      source_.check_count(count_);
      if (count_ > kFreeCopies + kMaxSplatsPerByte * source_.bytes.size()) {
        source_.fail(fmt::format("claims {} splats, too many for its {} bytes", count_,
                                 source_.bytes.size()));
      }
      parts_.emplace_back(attributes, placement);
    }
  }

  ModelFile finish() {
    if (parts_.empty()) {
      source_.fail(primitives_ > 0 ? "is a mesh, not a splat model" : "holds no splats");
    }
    model_.origin = origin_of(parts_.front().first, parts_.front().second);
    for (size_t i = 0; i < parts_.size(); ++i) {
      const auto& [attributes, placement] = parts_[i];
      Splats part = read_splats(attributes);
      if (linear_parts_.contains(i)) encode_as_srgb(part);
      transform(part, placement.linear, placement.shift - model_.origin);
      merge(model_.splats, std::move(part));
    }
    return std::move(model_);
  }

 private:
  // A node's translation is in double precision, and may be a survey's.
  [[nodiscard]] Vec3d origin_of(const JsonReader& attributes, const Placement& placement) const {
    const Accessor positions = accessor(attributes.member("POSITION"), 3);
    const Spread own = spread_of(positions.count, [&](size_t i) {
      return placement.linear * positions.vector(i).as<double>();
    });
    return origin_near({placement.shift, own.radius});
  }

  void check_supported(const JsonReader& primitive, const JsonReader& extension) {
    if (const auto indices = primitive.find("indices")) indices->fail("is not supported");
    const std::optional<JsonReader> kernel = extension.find("kernel");
    if (kernel && kernel->text() != "ellipse") kernel->fail("must be \"ellipse\"");
    const std::optional<JsonReader> space = extension.find("colorSpace");
    if (!space || space->text() == glb::kColourSpace) return;
    if (space->text() != "lin_rec709_display") space->fail("is not supported");
    linear_parts_.insert(parts_.size());
  }

  [[nodiscard]] Accessor accessor(const JsonReader& index, size_t width) const {
    const JsonReader& json = pick(accessors_, index);
    if (const auto sparse = json.find("sparse")) sparse->fail("is not supported");
    const std::string shape = width == 1 ? "SCALAR" : fmt::format("VEC{}", width);
    if (json.member("type").text() != shape) json.fail("must be of type " + shape);
    const auto* type =
        std::ranges::find(kComponents, size_of(json.member("componentType")), &Component::code);
    if (type == kComponents.end()) json.fail("has an unknown componentType");

    const JsonReader& view = pick(views_, json.member("bufferView"));
    const JsonReader& buffer = pick(buffers_, view.member("buffer"));
    if (&buffer != buffers_.data() || buffer.find("uri")) buffer.fail("must be inside the file");
    const size_t start = size_or(view, "byteOffset", 0);
    const size_t length = size_of(view.member("byteLength"));
    if (start + length > buffer_.size()) view.fail("reaches past the end of the file");

    const size_t size = width * type->size;
    const size_t stride = size_or(view, "byteStride", size);
    const size_t offset = size_or(json, "byteOffset", 0);
    const size_t count = size_of(json.member("count"));
    if (stride < size || count == 0 || offset + (count - 1) * stride + size > length) {
      json.fail("does not fit its buffer view");
    }
    const std::optional<JsonReader> normalized = json.find("normalized");
    return {buffer_.substr(start + offset, length - offset), count, stride, *type,
            normalized && normalized->boolean()};
  }

  Splats read_splats(const JsonReader& attributes) {
    const Accessor positions = accessor(attributes.member("POSITION"), 3);
    const auto sibling = [&](const std::string& name, size_t width) {
      const Accessor found = accessor(attributes.member(name), width);
      if (found.count != positions.count) attributes.fail("differ in their counts");
      return found;
    };
    const Accessor rotations = sibling(glb::attribute("ROTATION"), 4);
    const Accessor scales = sibling(glb::attribute("SCALE"), 3);
    const Accessor opacities = sibling(glb::attribute("OPACITY"), 1);
    int degree = kMaxStoredShDegree;
    while (degree > 0 && !attributes.find(glb::sh_attribute(degree * degree))) --degree;
    std::vector<Accessor> sh(sh_count(std::min(degree, kMaxShDegree)));
    for (size_t k = 0; k < sh.size(); ++k) sh[k] = sibling(glb::sh_attribute(k), 3);

    ModelFile part = source_.blank(ModelFormat::glb, positions.count, degree);
    if (model_.splats.size() == 0) {
      model_.warnings.insert(model_.warnings.end(), part.warnings.begin(), part.warnings.end());
    }
    parallel_each(positions.count, [&](size_t i) {
      const auto [x, y, z] = rotations.vector(i);
      part.splats.set_geometry(i, {positions.vector(i),
                                   each_of(scales.vector(i), log_scale_of),
                                   {rotations.at(i, 3), x, y, z},
                                   logit_of(opacities.at(i, 0))});
      for (size_t k = 0; k < sh.size(); ++k) sh_of(part.splats, i)[k] = sh[k].vector(i);
    });
    return std::move(part.splats);
  }

  const ModelSource& source_;
  std::string_view buffer_;
  std::vector<JsonReader> accessors_, views_, buffers_;
  size_t primitives_ = 0;
  size_t count_ = 0;
  std::vector<std::pair<JsonReader, Placement>> parts_;
  std::set<size_t> linear_parts_;
  ModelFile model_{ModelFormat::glb};
};

ModelFile read_scene(const ModelSource& source, const JsonReader& root, std::string_view buffer) {
  const std::vector<JsonReader> scenes = list(root, "scenes");
  const std::vector<JsonReader> nodes = list(root, "nodes");
  const std::vector<JsonReader> meshes = list(root, "meshes");
  if (scenes.empty()) source.fail("has no scene");
  const std::optional<JsonReader> chosen = root.find("scene");

  std::vector<std::pair<const JsonReader*, Placement>> queue;
  std::vector<bool> queued(nodes.size());
  const auto enqueue = [&](const std::vector<JsonReader>& indices, const Placement& parent) {
    for (const JsonReader& index : indices) {
      const JsonReader& node = pick(nodes, index);
      if (queued[size_of(index)]) node.fail("is in the scene twice");
      queued[size_of(index)] = true;
      queue.emplace_back(&node, place(node, parent));
    }
  };
  enqueue(list(chosen ? pick(scenes, *chosen) : scenes[0], "nodes"), {glb::kHalfTurn, {}});
  Document document(source, root, buffer);
  for (size_t next = 0; next < queue.size();) {
    const auto [node, placement] = queue[next++];
    if (const auto mesh = node->find("mesh")) document.add_mesh(pick(meshes, *mesh), placement);
    enqueue(list(*node, "children"), placement);
  }
  return document.finish();
}

}  // namespace

ModelFile read_glb(const ModelSource& source) {
  ByteReader file(source.path, source.bytes);
  const auto [magic, version, total] = file.read<std::array<uint32_t, 3>>();
  if (magic != glb::kMagic || version != glb::kVersion) {
    source.fail(fmt::format("is glTF version {}; only version 2 is read", version));
  }
  if (total != source.bytes.size()) {
    source.fail(fmt::format("is cut short or damaged: it has {} bytes but its header says {}",
                            source.bytes.size(), total));
  }
  const auto chunk = [&](uint32_t wanted) {
    const auto [size, type] = file.read<std::array<uint32_t, 2>>();
    if (type != wanted) source.fail("must hold a JSON chunk and then a binary one");
    return file.take(size);
  };
  const JsonReader root = source.parse_json(chunk(glb::kJsonChunk));
  for (const JsonReader& required : list(root, "extensionsRequired")) {
    const std::string name = required.text();
    // Materials and textures do not apply to splats.
    if (name != glb::kExtension && name != "KHR_mesh_quantization" &&
        !name.starts_with("KHR_materials_") && !name.starts_with("KHR_texture_")) {
      source.fail("needs the extension " + excerpt(name) + ", which is not supported");
    }
  }
  ModelFile model = read_scene(source, root, chunk(glb::kBinaryChunk));
  if (const auto asset = root.find("asset")) read_notes_members(asset->find("extras"), model);
  return model;
}

}  // namespace splat
