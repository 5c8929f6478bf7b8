#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
// libjpeg's headers need <cstdio> first, and this order.
#include <jpeglib.h>
//
#include <jerror.h>

#include "formats/images/codecs.h"
#include "formats/images/reduced.h"
#include "splat/error.h"

namespace splat {
namespace {

// libjpeg lets its error handler leave by any means, and destroying the codec clears up.
[[noreturn]] void fail(j_common_ptr codec) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  codec->err->format_message(codec, message.data());
  throw Error(std::string("damaged or unsupported JPEG: ") + message.data());
}

template <class State>
struct JpegCodec {
  State state{};
  jpeg_error_mgr errors{};

  JpegCodec() {
    state.err = jpeg_std_error(&errors);
    errors.error_exit = fail;
  }
  JpegCodec(const JpegCodec&) = delete;
  JpegCodec& operator=(const JpegCodec&) = delete;
  ~JpegCodec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }
};

// Left alone, libjpeg warns of lost data and fills it in with grey. Only the quirks of real cameras
// and programs that spoil no pixel are let through.
class JpegDecoder : public JpegCodec<jpeg_decompress_struct> {
 public:
  explicit JpegDecoder(std::string_view bytes) : bytes_(bytes) {
    errors.emit_message = [](j_common_ptr codec, int level) {
      if (level < 0) static_cast<JpegDecoder*>(codec->client_data)->on_warning();
    };
    state.client_data = this;
    jpeg_create_decompress(&state);
    jpeg_mem_src(&state, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    for (const int marker : {JPEG_APP0 + 1, JPEG_APP0 + 2})
      jpeg_save_markers(&state, marker, 0xffff);
    jpeg_read_header(&state, TRUE);
    header_size_ = position();
  }

  [[nodiscard]] ImageSize size() const {
    return {static_cast<int>(state.image_width), static_cast<int>(state.image_height)};
  }

  [[nodiscard]] ExifPointer exif() const {
    for (const auto* marker = state.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view block(reinterpret_cast<const char*>(marker->data),
                                   marker->data_length);
      if (block.starts_with(kExifPrefix)) return parse_exif(block);
    }
    return parse_exif({});
  }

  ColourSpace colour_space() {
    JOCTET* profile = nullptr;
    unsigned int size = 0;
    if (jpeg_read_icc_profile(&state, &profile, &size) != 0) {
      const std::unique_ptr<JOCTET, void (*)(void*)> owner(profile, std::free);
      return {.icc = std::string(reinterpret_cast<const char*>(profile), size)};
    }
    // Cameras embed no profile for Adobe RGB, but name the rule R03 of the DCF standard.
    constexpr uint32_t kSaysSrgb = 1;
    const ExifPointer tags = exif();
    const ExifEntry* rule = exif_content_get_entry(tags->ifd[EXIF_IFD_INTEROPERABILITY],
                                                   EXIF_TAG_INTEROPERABILITY_INDEX);
    const bool is_adobe = rule != nullptr && rule->size >= 3 &&
                          std::memcmp(rule->data, "R03", 3) == 0 &&
                          exif_number(*tags, EXIF_IFD_EXIF, EXIF_TAG_COLOR_SPACE) != kSaysSrgb;
    return is_adobe ? adobe_rgb() : ColourSpace{};
  }

  // What follows the last pixel is not parsed: it may be an end marker, padding, a video or
  // nothing.
  void read_pixels(Photo& photo) {
    jpeg_start_decompress(&state);
    if (reached_end_ && !has_every_scan()) refuse("the file is cut short");
    for (int y = 0; y < photo.height; ++y) {
      JSAMPROW row = &photo.at(0, y).r;
      jpeg_read_scanlines(&state, &row, 1);
    }
    // An arithmetic decoder does not warn when it runs out.
    if (reached_end_ && state.arith_code != 0) refuse("the file is cut short");
    if (jpeg_input_complete(&state) == 0 && state.unread_marker == 0) check_spare_bytes(position());
  }

 private:
  [[noreturn]] static void refuse(const std::string& reason) {
    throw Error("damaged or unsupported JPEG: " + reason);
  }

  void on_warning() {
    const bool in_header = state.input_scan_number == 0;
    const int code = errors.msg_code;
    if (code == JWRN_BOGUS_ICC) refuse_damaged_profile();
    if (code == JWRN_HIT_MARKER && reached_end_) refuse("the file is cut short");
    if (code == JWRN_JPEG_EOF && !in_header) {
      reached_end_ =
          true;  // libjpeg supplies an end marker, and warns again if pixels are missing.
    } else if (code == JWRN_EXTRANEOUS_DATA) {
      const auto count = static_cast<size_t>(errors.msg_parm.i[0]);
      if (!in_header && count > kReadAhead)
        check_spare_bytes(position() - std::min(count, position()));
    } else if (code != JWRN_NOT_SEQUENTIAL && code != JWRN_JFIF_MAJOR) {
      fail(reinterpret_cast<j_common_ptr>(&state));
    }
  }

  [[nodiscard]] size_t position() const {
    return bytes_.size() - (reached_end_ ? 0 : state.src->bytes_in_buffer);
  }

  // Damage can make the decoder finish early, which must not pass for padding.
  void check_spare_bytes(size_t first) const {
    const std::string_view rest =
        bytes_.substr(std::min(bytes_.find('\xff', first), bytes_.size()));
    // Only coded pixels have a zero after 0xff.
    if (rest.starts_with(std::string_view("\xff\0", 2))) refuse("its pixels end before their data");
    if (rest.size() == bytes_.size() - first) return;

    // Zeros in place of lost bytes decode too. A run of them is rightly pixels only as flat blocks.
    const JHUFF_TBL* codes = state.ac_huff_tbl_ptrs[0];
    const bool is_progressive = state.progressive_mode != 0;
    if (!rest.empty() && (is_progressive || codes == nullptr || codes->huffval[0] == 0)) return;
    const std::string run(2 * kReadAhead, 0);
    const size_t from = is_progressive ? first - std::min(first, run.size()) : header_size_;
    if (bytes_.substr(0, first).find(run, from) != std::string_view::npos) {
      refuse("some of its pixels are replaced by zeros");
    }
  }

  [[nodiscard]] bool has_every_scan() const {
    for (int i = 0; i < state.num_components; ++i) {
      if (state.comp_info[i].quant_table == nullptr) return false;
      // These count the low bits of each coefficient that are still to come.
      if (state.coef_bits != nullptr && std::ranges::count(state.coef_bits[i], 0) != DCTSIZE2) {
        return false;
      }
    }
    return true;
  }

  static constexpr size_t kReadAhead = 8;  // Bytes in libjpeg's bit buffer.

  std::string_view bytes_;
  size_t header_size_ = 0;
  bool reached_end_ = false;
};

void inks_to_rgb(Photo& photo) {
  for (Rgba8& pixel : photo.pixels) {
    const auto channel = [&](uint8_t ink) {
      return static_cast<uint8_t>(((255 - ink) * (255 - pixel.a) + 127) / 255);
    };
    pixel = {channel(pixel.r), channel(pixel.g), channel(pixel.b), 255};
  }
}

// Collects the encoder's output in a string that doubles when it is full.
struct Output : jpeg_destination_mgr {
  std::string bytes;

  static boolean grow(j_compress_ptr jpeg) {
    auto& output = *static_cast<Output*>(jpeg->dest);
    const size_t used = output.bytes.size();
    output.bytes.resize(2 * used + 65536);
    output.next_output_byte = reinterpret_cast<JOCTET*>(output.bytes.data()) + used;
    output.free_in_buffer = output.bytes.size() - used;
    return TRUE;
  }
};

}  // namespace

ImageSize jpeg_size(std::string_view bytes) { return JpegDecoder(bytes).size(); }

ExifPointer jpeg_exif(std::string_view bytes) { return JpegDecoder(bytes).exif(); }

Photo decode_jpeg(std::string_view bytes, Colours colours) {
  return decode_jpeg_divided(bytes, colours, 1);
}

Photo decode_jpeg_divided(std::string_view bytes, Colours colours, int divisor) {
  JpegDecoder decoder(bytes);
  jpeg_decompress_struct& jpeg = decoder.state;
  jpeg.scale_num = 1;
  jpeg.scale_denom = divisor;
  jpeg_calc_output_dimensions(&jpeg);
  Photo photo =
      blank_photo({static_cast<int>(jpeg.output_width), static_cast<int>(jpeg.output_height)});
  Samples samples = Samples::rgb;
  if (jpeg.out_color_space == JCS_GRAYSCALE) samples = Samples::grey;
  if (jpeg.out_color_space == JCS_CMYK) samples = Samples::inks;
  if (samples != Samples::inks) jpeg.out_color_space = JCS_EXT_RGBA;
  const auto to_srgb =
      ToSrgb::find(colours == Colours::srgb ? decoder.colour_space() : ColourSpace{}, samples);
  decoder.read_pixels(photo);
  // Adobe's files store 255 for no ink.
  if (samples == Samples::inks && jpeg.saw_Adobe_marker != 0) {
    for (uint8_t& ink : std::span(&photo.at(0, 0).r, 4 * photo.pixels.size())) ink = 255 - ink;
  }
  if (to_srgb) {
    to_srgb->convert(photo.pixels);
  } else if (samples == Samples::inks) {
    inks_to_rgb(photo);
  }
  return photo;
}

std::string encode_jpeg(const Photo& photo, JpegOptions options) {
  Output output{};
  output.init_destination = [](j_compress_ptr jpeg) { Output::grow(jpeg); };
  output.empty_output_buffer = Output::grow;
  output.term_destination = [](j_compress_ptr) {};

  JpegCodec<jpeg_compress_struct> encoder;
  jpeg_compress_struct& jpeg = encoder.state;
  jpeg_create_compress(&jpeg);
  jpeg.dest = &output;
  jpeg.image_width = photo.width;
  jpeg.image_height = photo.height;
  jpeg.input_components = 4;
  jpeg.in_color_space = JCS_EXT_RGBX;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, options.quality, TRUE);
  jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = options.full_chroma ? 1 : 2;
  jpeg_start_compress(&jpeg, TRUE);
  for (const auto& [marker, bytes] :
       {std::pair{JPEG_APP0 + 1, options.exif}, std::pair{JPEG_COM, options.comment}}) {
    if (bytes.empty()) continue;
    jpeg_write_marker(&jpeg, marker, reinterpret_cast<const JOCTET*>(bytes.data()), bytes.size());
  }
  for (int y = 0; y < photo.height; ++y) {
    auto* row = const_cast<JSAMPROW>(&photo.at(0, y).r);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  return output.bytes.substr(0, output.bytes.size() - output.free_in_buffer);
}

}  // namespace splat
