#include "formats/images/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/byte_reader.h"
#include "base/files.h"
#include "base/text_reader.h"

namespace splat {
namespace {

constexpr std::string_view kStart("\x93NUMPY\x01\x00", 8);  // Version 1.0.
constexpr std::string_view kHeaderStart = "{'descr': '<f4', 'fortran_order': False, 'shape': (";

// `channels` ends the shape.
template <class Pixel>
void write_raster(const fs::path& path, const Raster<Pixel>& image, std::string_view channels) {
  // Padded so that the data starts on a multiple of 64 bytes.
  const uint16_t header_size = 128 - kStart.size() - sizeof(uint16_t);
  std::string header =
      fmt::format("{}{}, {}{}), }}", kHeaderStart, image.height, image.width, channels);
  header.resize(header_size, ' ');
  header.back() = '\n';

  FileWriter file(path);
  file.write(kStart);
  file.write_values(std::span(&header_size, 1));
  file.write(header);
  file.write_values(std::span(image.pixels));
  file.commit();
}

}  // namespace

FloatArray read_npy(const fs::path& path) {
  const std::string bytes = read_file(path);
  ByteReader reader(path, bytes);
  if (reader.take(kStart.size()) != kStart) reader.fail("is not an npy file of version 1.0");
  const std::string_view header = reader.take(reader.read<uint16_t>());
  if (!header.starts_with(kHeaderStart)) reader.fail("does not hold row-major float32");

  std::string sizes(header.substr(0, header.find(')')).substr(kHeaderStart.size()));
  std::ranges::replace(sizes, ',', ' ');
  TextReader words(path, sizes);
  FloatArray array;
  size_t count = 1;
  for (words.next_line(); !words.rest().empty();) {
    array.shape.push_back(words.number<size_t>());
    if (__builtin_mul_overflow(count, array.shape.back(), &count)) reader.fail("is too large");
  }
  const std::string_view data = reader.take(count, sizeof(float));
  array.values.resize(count);
  std::ranges::copy(data, reinterpret_cast<char*>(array.values.data()));
  return array;
}

void write_npy(const fs::path& path, const Image& image) { write_raster(path, image, ", 3"); }

void write_npy(const fs::path& path, const Raster<std::array<float, 4>>& rgba) {
  write_raster(path, rgba, ", 4");
}

void write_npy(const fs::path& path, const Raster<float>& plane) { write_raster(path, plane, ""); }

}  // namespace splat
