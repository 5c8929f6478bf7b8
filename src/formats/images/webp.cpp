#include <webp/decode.h>
#include <webp/demux.h>

#include "formats/images/codecs.h"
#include "formats/images/colour.h"
#include "splat/error.h"

namespace splat {
namespace {

const uint8_t* data_of(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

// Empty if there is none.
std::string webp_chunk(std::string_view bytes, const char* name) {
  const WebPData data{data_of(bytes), bytes.size()};
  WebPDemuxState state{};
  const std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> file(WebPDemuxPartial(&data, &state),
                                                                  WebPDemuxDelete);
  if (!file) throw Error("damaged WebP header");
  WebPChunkIterator found{};
  if (WebPDemuxGetChunk(file.get(), name, 1, &found) == 0) return {};
  std::string chunk(reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size);
  WebPDemuxReleaseChunkIterator(&found);
  return chunk;
}

}  // namespace

ImageSize webp_size(std::string_view bytes) {
  ImageSize size;
  if (WebPGetInfo(data_of(bytes), bytes.size(), &size.width, &size.height) == 0) {
    throw Error("damaged WebP header");
  }
  return size;
}

ExifPointer webp_exif(std::string_view bytes) { return parse_exif(webp_chunk(bytes, "EXIF")); }

Photo decode_webp(std::string_view bytes, Colours colours) {
  Photo photo = blank_photo(webp_size(bytes));
  if (WebPDecodeRGBAInto(data_of(bytes), bytes.size(), &photo.at(0, 0).r, 4 * photo.pixels.size(),
                         4 * photo.width) == nullptr) {
    throw Error("damaged or animated WebP");
  }
  if (colours == Colours::as_stored) return photo;
  if (const auto to_srgb = ToSrgb::find({.icc = webp_chunk(bytes, "ICCP")}, Samples::rgb)) {
    to_srgb->convert(photo.pixels);
  }
  return photo;
}

}  // namespace splat
