// What a PNG says beside its pixels. libpng would drop a faulty profile unseen, knows cICP only in
// its newest versions, and reaches tags that follow the pixels only by decoding them.
#include <zlib.h>

#include <cmath>
#include <fstream>
#include <map>

#include "formats/images/codecs.h"
#include "formats/images/colour.h"
#include "splat/error.h"

namespace splat {
namespace {

// A chunk is its length, its name, its content and a checksum.
constexpr size_t kFirstChunk = 8;
constexpr size_t kChunkHead = 8;
constexpr size_t kChunkTail = 4;

// The profile follows its name, a zero and the method of compression, and starts with its size.
std::string inflate_profile(std::string_view chunk) {
  constexpr size_t kLargestProfile = 32 << 20;
  chunk.remove_prefix(std::min(chunk.find('\0') + 2, chunk.size()));
  const auto first_bytes = [&](uLongf size) {
    std::string bytes(size, 0);
    uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size,
               reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
    if (size != bytes.size()) refuse_damaged_profile();
    return bytes;
  };
  const size_t size = big_endian(first_bytes(4));
  if (size < 4 || size > kLargestProfile) refuse_damaged_profile();
  return first_bytes(size);
}

}  // namespace

ColourSpace png_colour_space(std::string_view bytes) {
  std::map<std::string_view, std::string_view> chunks;
  for (size_t at = kFirstChunk; at + kChunkHead <= bytes.size();) {
    const size_t length = big_endian(bytes.substr(at));
    const std::string_view name = bytes.substr(at + 4, 4);
    if (name == "IDAT") break;
    chunks.emplace(name, bytes.substr(at + kChunkHead, length));
    at += kChunkHead + length + kChunkTail;
  }

  if (const std::string_view codes = chunks["cICP"]; codes.size() == 4) {
    if (codes[3] == 0) throw Error("holds video levels, not the full range; export it as sRGB");
    return coded_colour_space(static_cast<uint8_t>(codes[0]), static_cast<uint8_t>(codes[1]));
  }
  if (chunks.contains("iCCP")) return {.icc = inflate_profile(chunks["iCCP"])};
  ColourSpace space;
  if (chunks.contains("sRGB")) return space;
  constexpr double kUnit = 100000;
  if (const uint32_t inverse_gamma = big_endian(chunks["gAMA"]); inverse_gamma != 0) {
    // Programs write 2.2 for sRGB, and ffmpeg writes 1.96 for a video's frame.
    const double gamma = kUnit / inverse_gamma;
    if (std::abs(gamma - 2.2) > 0.03 && std::abs(gamma - 1.96) > 0.01) {
      space = {.curve = ColourSpace::Curve::power, .gamma = gamma};
    }
  }
  if (const std::string_view points = chunks["cHRM"];
      points.size() == 32 && big_endian(points) != 0) {
    for (size_t i = 0; i < 8; ++i)
      space.chromaticities[i] = big_endian(points.substr(4 * i)) / kUnit;
  }
  return space;
}

ExifPointer png_exif(const fs::path& path) {
  std::ifstream file;
  file.rdbuf()->pubsetbuf(nullptr, 0);  // The pixels are skipped, not read.
  file.open(path, std::ios::binary);
  file.seekg(kFirstChunk);
  std::string head(kChunkHead, 0);
  while (file.read(head.data(), kChunkHead) && big_endian(head.substr(4)) != 0) {
    const size_t length = big_endian(head);
    if (head.ends_with("eXIf")) {
      std::string block(std::min<size_t>(length, 1 << 16), 0);
      file.read(block.data(), std::ssize(block));
      return parse_exif(block);
    }
    if (head.ends_with("IEND")) break;
    file.seekg(static_cast<std::streamoff>(length + kChunkTail), std::ios::cur);
  }
  return parse_exif({});
}

}  // namespace splat
