// antimatter15's .splat: one record for each splat, and no header.
#include <fmt/format.h>

#include <cstring>

#include "base/files.h"
#include "base/parallel.h"
#include "formats/models/formats.h"
#include "model/packing.h"

namespace splat {
namespace {

struct Record {
  Vec3f position;
  Vec3f scale;
  Vec3<uint8_t> colour;
  uint8_t opacity;
  Quat<uint8_t> rotation;
};
static_assert(sizeof(Record) == 32);

}  // namespace

ModelFile read_dot_splat(const ModelSource& source) {
  if (source.bytes.size() % sizeof(Record) != 0) {
    source.fail(fmt::format("is cut short or not a .splat file: {} bytes is not a multiple of {}",
                            source.bytes.size(), sizeof(Record)));
  }
  const size_t count = source.bytes.size() / sizeof(Record);
  source.check_count(count);
  ModelFile model = source.blank(ModelFormat::splat, count, 0);
  parallel_each(count, [&](size_t i) {
    Record record{};
    std::memcpy(&record, &source.bytes[i * sizeof(Record)], sizeof(Record));
    const auto [w, x, y, z] = (1.0F / 128) * record.rotation.as<float>();
    model.splats.set_geometry(i, {record.position,
                                  each_of(record.scale, log_scale_of),
                                  {w - 1, x - 1, y - 1, z - 1},
                                  logit_of(record.opacity / 255.0)});
    model.splats.sh[i] = each_of(record.colour, [](uint8_t byte) { return dc_of(byte / 255.0); });
  });
  return model;
}

void write_dot_splat(ModelTarget& target, const Splats& splats) {
  if (splats.sh_degree > 0) {
    target.warn("this format holds no SH above degree 0, so colours will not change with the view");
  }
  std::vector<Record> records(splats.size());
  parallel_each(records.size(), [&](size_t i) {
    const auto [w, x, y, z] = 128.0 * unit_rotation(splats.rotations[i]);
    records[i] = {
        splats.means[i],
        each_of(splats.log_scales[i], scale_of),
        each_of(sh_of(splats, i)[0], [](float dc) { return to_byte(255.0 * colour_of(dc)); }),
        to_byte(255 * sigmoid(splats.opacity_logits[i])),
        {to_byte(w + 128), to_byte(x + 128), to_byte(y + 128), to_byte(z + 128)}};
  });
  // A first position that spells another format's signature moves by the least that it can.
  float& first = records.front().position.x;
  if (has_signature(bytes_of(std::span(records)))) first = std::nextafter(first, 0.0F);
  write_file(target.path, bytes_of(std::span(records)));
}

}  // namespace splat
