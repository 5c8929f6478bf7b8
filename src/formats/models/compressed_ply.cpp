// PlayCanvas's compressed PLY: four words a splat, relative to the bounds of its chunk of 256, and
// a byte for each higher SH value.
#include "base/files.h"
#include "base/parallel.h"
#include "formats/models/ply.h"
#include "model/edit.h"
#include "model/measures.h"
#include "model/packing.h"

namespace splat {
namespace {

constexpr size_t kChunkSize = 256;
constexpr float kMaxLogScale = 20;

struct Chunk {
  Bounds position, log_scale, colour;
};
struct Words {
  uint32_t position, rotation, log_scale, colour;
};

// In the order of Chunk's values. Older files have no colour bounds.
std::vector<std::string> chunk_names(bool with_colour) {
  std::vector<std::string> names{"min_x",       "min_y",       "min_z",       "max_x",
                                 "max_y",       "max_z",       "min_scale_x", "min_scale_y",
                                 "min_scale_z", "max_scale_x", "max_scale_y", "max_scale_z"};
  if (with_colour)
    names.insert(names.end(), {"min_r", "min_g", "min_b", "max_r", "max_g", "max_b"});
  return names;
}

std::vector<std::string> word_names() {
  return {"packed_position", "packed_rotation", "packed_scale", "packed_color"};
}

uint32_t pack_vector(Vec3d t) {
  return to_unorm(t.x, 11) << 21 | to_unorm(t.y, 10) << 11 | to_unorm(t.z, 11);
}
Vec3d unpack_vector(uint32_t word) {
  return {from_unorm(word >> 21, 11), from_unorm(word >> 11, 10), from_unorm(word, 11)};
}

uint32_t pack_rotation(Quat<float> rotation) {
  const auto [w, x, y, z] = unit_rotation(rotation);
  const auto [omitted, others] = SmallestThree::of({w, x, y, z});
  uint32_t word = omitted;
  for (const double value : others) word = word << 10 | to_unorm(0.5 * value + 0.5, 10);
  return word;
}
Quat<float> unpack_rotation(uint32_t word) {
  const auto field = [&](int shift) { return 2 * from_unorm(word >> shift, 10) - 1; };
  const auto [w, x, y, z] =
      SmallestThree{word >> 30, {field(20), field(10), field(0)}}.components();
  return {w, x, y, z};
}

uint8_t pack_sh(float value) { return to_byte(32.0 * value + 127.5); }
float unpack_sh(float byte) {
  if (byte == 0) return -4;
  return byte == 255 ? 4 : (byte - 127.5F) / 32;
}

std::vector<Chunk> read_chunks(const PlyFile& file) {
  const PlyTable& table = file.table("chunk");
  const bool with_colour = table.find_column("min_r").has_value();
  const std::vector<size_t> columns = file.columns(table, chunk_names(with_colour));
  std::vector<float> row(table.columns());
  const auto vector = [&](size_t i) {
    return Vec3f{row[columns[i]], row[columns[i + 1]], row[columns[i + 2]]};
  };
  std::vector<Chunk> chunks(table.rows());
  for (size_t i = 0; i < chunks.size(); ++i) {
    table.read_row(i, row.data());
    chunks[i] = {{vector(0), vector(3)},
                 {vector(6), vector(9)},
                 with_colour ? Bounds{vector(12), vector(15)} : Bounds{{0, 0, 0}, {1, 1, 1}}};
  }
  return chunks;
}

void unpack(const Chunk& chunk, const Words& words, Splats& splats, size_t i) {
  const auto byte = [&](int shift) { return from_unorm(words.colour >> shift, 8); };
  splats.set_geometry(i, {chunk.position.at(unpack_vector(words.position)).as<float>(),
                          chunk.log_scale.at(unpack_vector(words.log_scale)).as<float>(),
                          unpack_rotation(words.rotation), logit_of(byte(0))});
  sh_of(splats, i)[0] = each_of(chunk.colour.at({byte(24), byte(16), byte(8)}), dc_of);
}

Chunk pack_chunk(const Splats& splats, std::span<const uint32_t> members, Words* words) {
  const auto log_scale = [&](size_t i) {
    return each_of(splats.log_scales[i],
                   [](float value) { return clamped(value, -kMaxLogScale, kMaxLogScale); });
  };
  const auto colour = [&](size_t i) { return each_of(sh_of(splats, i)[0], colour_of); };
  Chunk chunk;
  for (const size_t i : members) {
    chunk.position.include(splats.means[i]);
    chunk.log_scale.include(log_scale(i));
    chunk.colour.include(colour(i));
  }
  for (const size_t i : members) {
    const auto [r, g, b] = chunk.colour.fraction(colour(i));
    *words++ = {pack_vector(chunk.position.fraction(splats.means[i])),
                pack_rotation(splats.rotations[i]),
                pack_vector(chunk.log_scale.fraction(log_scale(i))),
                to_unorm(r, 8) << 24 | to_unorm(g, 8) << 16 | to_unorm(b, 8) << 8 |
                    to_unorm(sigmoid(splats.opacity_logits[i]), 8)};
  }
  return chunk;
}

}  // namespace

ModelFile read_compressed_ply(const ModelSource& source, const PlyFile& file) {
  const PlyTable& vertices = file.table("vertex");
  const std::vector<size_t> word_columns = file.columns(vertices, word_names());
  const size_t count = vertices.rows();
  source.check_count(count);
  const PlyTable* sh = file.find_table("sh");
  if (file.table("chunk").rows() != divide_up(count, kChunkSize) ||
      (sh != nullptr && sh->rows() != count)) {
    source.fail("is damaged: the counts of its chunk, vertex and sh elements disagree");
  }
  const std::vector<Chunk> chunks = read_chunks(file);
  const int stored = sh == nullptr ? 0 : stored_sh_degree(source, *sh);
  std::vector<size_t> sh_columns;
  if (stored > 0)
    sh_columns = file.columns(*sh, rest_names(std::min(stored, kMaxShDegree), stored));

  ModelFile model = source.blank(ModelFormat::compressed_ply, count, stored);
  parallel_each(count, [&](size_t i) {
    std::array<double, PlyTable::kMaxColumns> row;
    vertices.read_row(i, row.data());
    const auto word = [&](size_t k) {
      const double value = row[word_columns[k]];
      if (!(value >= 0 && value <= UINT32_MAX))
        source.fail("its packed values must be of type uint");
      return static_cast<uint32_t>(value);
    };
    unpack(chunks[i / kChunkSize], {word(0), word(1), word(2), word(3)}, model.splats, i);
    if (stored == 0) return;
    sh->read_row(i, row.data());
    const size_t* column = sh_columns.data();
    for (const auto channel : kChannels) {
      for (Vec3f& coefficient : sh_of(model.splats, i).subspan(1)) {
        coefficient.*channel = unpack_sh(static_cast<float>(row[*column++]));
      }
    }
  });
  return model;
}

void write_compressed_ply(ModelTarget& target, const Splats& splats) {
  target.check_scales(Measures(splats), -kMaxLogScale, kMaxLogScale);
  const std::vector<uint32_t> order = spatial_order(splats);
  std::vector<Chunk> chunks(divide_up(order.size(), kChunkSize));
  std::vector<Words> words(order.size());
  parallel_each(chunks.size(), [&](size_t i) {
    const size_t first = i * kChunkSize;
    const size_t count = std::min(kChunkSize, order.size() - first);
    chunks[i] = pack_chunk(splats, std::span(order).subspan(first, count), &words[first]);
  });

  const std::vector<std::string> sh_names = rest_names(splats.sh_degree, splats.sh_degree);
  std::vector<uint8_t> sh(order.size() * sh_names.size());
  parallel_each(order.size(), [&](size_t i) {
    uint8_t* byte = sh.data() + i * sh_names.size();
    for (const auto channel : kChannels) {
      for (const Vec3f& coefficient : sh_of(splats, order[i]).subspan(1)) {
        *byte++ = pack_sh(coefficient.*channel);
      }
    }
  });

  std::string elements = ply_element("chunk", chunks.size(), "float", chunk_names(true)) +
                         ply_element("vertex", words.size(), "uint", word_names());
  if (!sh.empty()) elements += ply_element("sh", words.size(), "uchar", sh_names);
  FileWriter file(target.path);
  file.write(ply_header(splats, target.options, elements));
  file.write_values(std::span(chunks));
  file.write_values(std::span(words));
  file.write_values(std::span(sh));
  file.commit();
}

}  // namespace splat
