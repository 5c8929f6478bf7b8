#include <webp/decode.h>

#include "io/images/codecs.h"
#include "splat/error.h"

namespace splat {
namespace {

const uint8_t* data_of(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

}  // namespace

ImageSize webp_size(std::string_view bytes) {
  ImageSize size;
  if (WebPGetInfo(data_of(bytes), bytes.size(), &size.width, &size.height) == 0) {
    throw Error("damaged WebP header");
  }
  return size;
}

Photo decode_webp(std::string_view bytes) {
  Photo photo = blank_photo(webp_size(bytes));
  if (WebPDecodeRGBAInto(data_of(bytes), bytes.size(), &photo.at(0, 0).r, 4 * photo.pixels.size(),
                         4 * photo.width) == nullptr) {
    throw Error("damaged or animated WebP");
  }
  return photo;
}

}  // namespace splat
