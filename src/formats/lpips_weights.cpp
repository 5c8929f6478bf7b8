#include "formats/lpips_weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/byte_reader.h"
#include "base/json_reader.h"

namespace splat {
namespace {

std::vector<float> finite_floats(ByteReader& reader, size_t count) {
  const std::string_view bytes = reader.take(count, sizeof(float));
  std::vector<float> values(count);
  std::memcpy(values.data(), bytes.data(), bytes.size());
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    reader.fail("is damaged: it holds a NaN or an infinity");
  return values;
}

// `data` stands at the end of the header.
std::vector<float> tensor_of(const JsonReader& entry, const std::vector<double>& shape,
                             ByteReader data) {
  if (entry.member("dtype").text() != "F32") entry.fail("must be of float32");
  if (entry.member("shape").numbers(shape.size()) != shape) entry.fail("is not of VGG-16's shape");
  double count = 1;
  for (const double side : shape) count *= side;
  const std::vector<double> span = entry.member("data_offsets").numbers(2);
  if (span[0] < 0 || span[0] > std::numeric_limits<uint32_t>::max() ||
      span[1] - span[0] != count * sizeof(float)) {
    entry.fail("has offsets that do not fit its shape");
  }
  data.take(static_cast<uint64_t>(span[0]));
  return finite_floats(data, static_cast<size_t>(count));
}

}  // namespace

LpipsWeights parse_vgg16(const fs::path& path, std::string_view bytes) {
  // The convolutions at each size, and their filters.
  constexpr std::array<std::pair<int, int>, 5> kBlocks{
      {{2, 64}, {2, 128}, {3, 256}, {3, 512}, {3, 512}}};
  ByteReader reader(path, bytes);
  const JsonReader header(path, reader.take(reader.read<uint64_t>()));
  LpipsWeights weights;
  int inputs = 3;
  int number = 0;  // ReLUs and poolings take numbers too.
  for (const auto& [count, outputs] : kBlocks) {
    for (int i = 0; i < count; ++i, number += 2) {
      const auto tensor = [&](const char* part, const std::vector<double>& shape) {
        return tensor_of(header.member(fmt::format("features.{}.{}", number, part)), shape, reader);
      };
      weights.layers.push_back({inputs, outputs,
                                tensor("weight", {1.0 * outputs, 1.0 * inputs, 3, 3}),
                                tensor("bias", {1.0 * outputs})});
      inputs = outputs;
    }
    ++number;
  }
  return weights;
}

void add_importance(LpipsWeights& weights, const fs::path& path, std::string_view bytes) {
  // The file ends with an array for each of these layers, as a count and then its values.
  constexpr std::array kStoredOrder{12, 9, 3, 1, 6};
  size_t size = 0;
  for (const int layer : kStoredOrder)
    size += sizeof(uint64_t) + sizeof(float) * weights.layers.at(layer).outputs;
  ByteReader reader(path, bytes);
  reader.take(bytes.size() - std::min(size, bytes.size()));
  for (const int index : kStoredOrder) {
    LpipsWeights::Layer& layer = weights.layers.at(index);
    if (reader.read<uint64_t>() != static_cast<uint64_t>(layer.outputs))
      reader.fail("is not the vgg.pth of LPIPS 0.1");
    layer.importance = finite_floats(reader, layer.outputs);
  }
}

}  // namespace splat
