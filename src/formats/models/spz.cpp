// Niantic's SPZ: six arrays of bytes, in one gzip stream up to version 3 and in a Zstandard stream
// each from version 4.
#include <fmt/format.h>

#include <numeric>

#include "base/byte_reader.h"
#include "base/files.h"
#include "base/json_reader.h"
#include "base/parallel.h"
#include "formats/models/compression.h"
#include "formats/models/formats.h"
#include "formats/models/notes.h"
#include "formats/models/spz_packing.h"
#include "model/edit.h"

namespace splat {
namespace {

constexpr uint32_t kSpzMagic = 0x5053474e;
constexpr uint8_t kAntialiasedFlag = 1;
constexpr uint8_t kExtensionsFlag = 2;
constexpr size_t kMaxExtensionBytes = 1 << 20;
constexpr int kUsualFractionBits = 12;
constexpr int kMostFractionBits = 24;

constexpr uint32_t kFrameRecord = 0xadbe0003;
// Where +X, +Y and +Z point, by the number in a frame record.
constexpr std::array<std::string_view, 17> kFrames{"",    "LDB", "RDB", "LUB", "RUB", "LDF",
                                                   "RDF", "LUF", "RUF", "LFD", "RFD", "LFU",
                                                   "RFU", "LBD", "RBD", "LBU", "RBU"};
constexpr uint32_t kRub = 4;
constexpr uint32_t kRdf = 6;

struct Header {
  uint32_t magic, version, count;
  uint8_t sh_degree, fraction_bits, flags, streams;

  [[nodiscard]] SpzLayout layout() const { return {version, sh_degree, fraction_bits}; }
  // Version 4 is also met with the arrays laid out as in version 3.
  [[nodiscard]] bool has_streams() const { return version == 4 && (streams > 0 || count == 0); }
  // Of the header and the arrays.
  [[nodiscard]] size_t plain_size() const {
    const SpzArrays<size_t> strides = layout().strides();
    return sizeof(Header) + count * std::reduce(strides.begin(), strides.end());
  }
};
// Follows the header from version 4.
struct HeaderTail {
  uint32_t contents_offset;
  std::array<uint32_t, 3> reserved;
};
struct StreamSizes {
  uint64_t packed, raw;
};

template <class T>
void append_value(std::string& bytes, const T& value) {
  bytes += bytes_of(std::span(&value, 1));
}

Header read_header(const ModelSource& source, ByteReader& reader) {
  const auto header = reader.read<Header>();
  if (header.magic != kSpzMagic) source.fail("is gzip data but not SPZ; unpack it first");
  if (header.version < 2 || header.version > 4) {
    source.fail(fmt::format("is SPZ version {}; versions 2 to 4 are read", header.version));
  }
  if (header.sh_degree > kMaxStoredShDegree || header.fraction_bits > kMostFractionBits) {
    source.fail("is damaged: its SH degree or its count of fractional bits is out of range");
  }
  source.check_packing(header.count, std::min<int>(header.sh_degree, kMaxShDegree),
                       source.bytes.size());
  return header;
}

Mat3<double> rdf_from(uint32_t frame) {
  const auto row = [&](char along, char against) {
    const auto entry = [&](char letter) {
      return letter == along ? 1 : letter == against ? -1 : 0;
    };
    const std::string_view name = kFrames[frame];
    return Vec3<int>{entry(name[0]), entry(name[1]), entry(name[2])}.as<double>();
  };
  return {row('R', 'L'), row('D', 'U'), row('F', 'B')};
}

uint32_t frame_of(const ModelSource& source, const Header& header, std::string_view extensions) {
  ByteReader reader(source.path, extensions);
  for (size_t used = 0; (header.flags & kExtensionsFlag) != 0 && used < extensions.size();) {
    const auto [type, size] = reader.read<std::array<uint32_t, 2>>();
    const std::string_view payload = reader.take(size);
    used += 2 * sizeof(uint32_t) + size;
    if (type != kFrameRecord) continue;
    const auto frame = ByteReader(source.path, payload).read<uint32_t>();
    if (frame >= kFrames.size()) source.fail(fmt::format("names the unknown frame {}", frame));
    if (frame != 0) return frame;
  }
  return source.spz_axes == SpzAxes::rub ? kRub : kRdf;
}

ModelFile unpack(const ModelSource& source, const Header& header,
                 const SpzArrays<std::string_view>& arrays, std::string_view extensions) {
  const uint32_t frame = frame_of(source, header, extensions);
  ModelFile model = source.blank(ModelFormat::spz, header.count, header.sh_degree);
  model.splats.antialiased = (header.flags & kAntialiasedFlag) != 0;
  const SpzLayout layout = header.layout();
  parallel_each(header.count, [&](size_t i) { layout.unpack(arrays, i, model.splats); });
  if (frame != kRdf) transform(model.splats, rdf_from(frame));
  return model;
}

ModelFile read_arrays(const ModelSource& source, const Header& header, std::string_view content) {
  const size_t size = header.plain_size();
  const size_t most = size + ((header.flags & kExtensionsFlag) != 0 ? kMaxExtensionBytes : 0);
  if (content.size() < size || content.size() > most) {
    source.fail(fmt::format("is damaged: its content is too {} for {} splats, which take {} bytes",
                            content.size() < size ? "short" : "long", header.count, size));
  }
  ByteReader reader(source.path, content);
  reader.take(sizeof(Header));
  const SpzArrays<size_t> strides = header.layout().strides();
  SpzArrays<std::string_view> arrays;
  for (size_t k = 0; k < arrays.size(); ++k) arrays[k] = reader.take(header.count, strides[k]);
  return unpack(source, header, arrays, reader.take(content.size() - size));
}

ModelFile read_streams(const ModelSource& source, const Header& header, std::string_view content) {
  ByteReader reader(source.path, content);
  reader.take(sizeof(Header));
  const size_t contents_offset = reader.read<HeaderTail>().contents_offset;
  constexpr size_t kHeaderSize = sizeof(Header) + sizeof(HeaderTail);
  const SpzArrays<size_t> strides = header.layout().strides();
  const size_t streams = header.count == 0 ? 0 : strides.size() - std::ranges::count(strides, 0);
  if (contents_offset < kHeaderSize || header.streams != streams) {
    source.fail("is damaged: its table of streams does not fit its header");
  }
  const std::string_view extensions = reader.take(contents_offset - kHeaderSize);
  ByteReader contents(source.path, reader.take(streams, sizeof(StreamSizes)));
  SpzArrays<std::string_view> arrays;
  for (size_t k = 0; k < streams; ++k) {
    const auto sizes = contents.read<StreamSizes>();
    if (sizes.raw != header.count * strides[k]) {
      source.fail(fmt::format("is damaged: stream {} does not hold {} splats", k, header.count));
    }
    arrays[k] = reader.take(sizes.packed);
  }
  reader.expect_end();
  SpzArrays<std::string> raw;
  parallel_each(streams, [&](size_t k) {
    raw[k] = unzstd(source.path, arrays[k], header.count * strides[k]);
    arrays[k] = raw[k];
  });
  return unpack(source, header, arrays, extensions);
}

// The usual number, unless the splats are too small for it or the farthest position would not fit.
uint8_t fraction_bits_for(ModelTarget& target, const Splats& splats, double typical_size) {
  // How many steps should span a typical splat.
  constexpr double kAmpleSteps = 128;
  constexpr double kEnoughSteps = 8;
  constexpr double kFewestSteps = 1;
  double reach = 0;
  for (const Vec3f& mean : splats.means) {
    reach = greater<double>(reach, largest(each_of(mean, [](float v) { return std::abs(v); })));
  }
  int bits = kUsualFractionBits;
  const auto steps = [&] { return std::ldexp(typical_size, bits); };
  if (steps() < kEnoughSteps) {
    while (bits < kMostFractionBits && steps() < kAmpleSteps) ++bits;
  }
  while (bits >= 0 && std::ldexp(reach, bits) >= SpzLayout::kMaxPosition) --bits;
  if (bits < 0 || steps() < kFewestSteps) {
    target.fail(fmt::format(
        "SPZ cannot hold a position of {:g} beside splats of size {:.2g}; crop the model", reach,
        typical_size));
  }
  if (steps() < kEnoughSteps) {
    target.warn(
        fmt::format("positions reach {:g}, so they are rounded to steps of {:g}; cropping "
                    "the model would keep more detail",
                    reach, std::ldexp(1.0, -bits)));
  }
  return bits;
}

// SPZ has no record for our notes, and some readers refuse any record. All skip gzip's comment.
std::string as_gzip(const Header& header, const SpzArrays<std::string>& arrays,
                    const std::string& extensions, const std::string& notes) {
  std::string bytes;
  append_value(bytes, header);
  for (const std::string& array : arrays) bytes += array;
  return gzip(bytes.append(extensions), notes.empty() ? "" : "{" + notes + "}");
}

std::string as_streams(Header header, const SpzArrays<std::string>& arrays,
                       const std::string& extensions) {
  header.streams = arrays.size() - (arrays.back().empty() ? 1 : 0);
  SpzArrays<std::string> packed;
  parallel_each(header.streams, [&](size_t k) { packed[k] = zstd(arrays[k]); });
  std::string bytes;
  append_value(bytes, header);
  append_value(bytes, HeaderTail{static_cast<uint32_t>(sizeof(Header) + sizeof(HeaderTail) +
                                                       extensions.size())});
  bytes += extensions;
  for (size_t k = 0; k < header.streams; ++k) {
    append_value(bytes, StreamSizes{packed[k].size(), arrays[k].size()});
  }
  for (const std::string& stream : packed) bytes += stream;
  return bytes;
}

std::string encode_in_frame(ModelTarget& target, const Splats& splats,
                            const std::string& extensions) {
  const Measures measures(splats);
  target.check_scales(measures, SpzLayout::kLeastLogScale, SpzLayout::kMostLogScale);
  Header header{kSpzMagic, static_cast<uint32_t>(*target.options.version),
                static_cast<uint32_t>(splats.size()), static_cast<uint8_t>(splats.sh_degree),
                fraction_bits_for(target, splats, measures.typical_size())};
  if (splats.antialiased) header.flags |= kAntialiasedFlag;
  if (!extensions.empty()) header.flags |= kExtensionsFlag;
  const SpzLayout layout = header.layout();
  SpzArrays<std::string> arrays;
  for (size_t k = 0; k < arrays.size(); ++k) arrays[k].resize(splats.size() * layout.strides()[k]);
  parallel_each(splats.size(), [&](size_t i) { layout.pack(splats, i, arrays); });

  std::string bytes = header.version < 4
                          ? as_gzip(header, arrays, extensions, notes_members(target.options))
                          : as_streams(header, arrays, extensions);
  target.check_packing(splats, bytes.size());
  return bytes;
}

}  // namespace

// Web servers and browsers add gzip and take it off, so any version may come either way.
ModelFile read_spz(const ModelSource& source) {
  const bool gzipped = !source.bytes.starts_with("NGSP");
  std::string unpacked;
  const auto content = [&](size_t expected, size_t limit) -> std::string_view {
    if (!gzipped) return source.bytes;
    unpacked = gunzip(source.path, source.bytes, expected, limit);
    return unpacked;
  };
  ByteReader start(source.path, content(sizeof(Header), sizeof(Header)));
  const Header header = read_header(source, start);
  const size_t size = header.plain_size();
  const std::string_view all = content(size, size + kMaxExtensionBytes + 1);
  ModelFile model =
      header.has_streams() ? read_streams(source, header, all) : read_arrays(source, header, all);
  const std::string_view comment = gzipped ? gzip_comment(source.bytes) : "";
  if (is_notes_object(comment)) read_notes_members(source.parse_json(comment), model);
  return model;
}

std::string encode_spz(ModelTarget& target, const Splats& splats) {
  return encode_in_frame(target, splats, "");
}

void write_spz(ModelTarget& target, const Splats& splats) {
  if (target.options.spz_axes == SpzAxes::rdf) {
    write_file(target.path, encode_spz(target, splats));
    return;
  }
  Splats turned = splats;
  transform(turned, rdf_from(kRub));  // A half turn is its own inverse.
  std::string record;
  append_value(record, std::array<uint32_t, 3>{kFrameRecord, sizeof(kRub), kRub});
  write_file(target.path, encode_in_frame(target, turned, record));
}

}  // namespace splat
