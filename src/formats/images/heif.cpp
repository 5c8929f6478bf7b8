// HEIC and AVIF. libheif is loaded on first use: some builds of it link an encoder that is under
// the GPL, and so cannot be passed on with splat.
#include <dlfcn.h>
#include <libheif/heif.h>

#include <bit>
#include <cstring>

#include "base/errors.h"
#include "formats/images/codecs.h"
#include "formats/images/colour.h"

namespace splat {
namespace {

void* heif_symbol(const char* name) {
  static void* const library = [] {
    void* opened = dlopen(SPLAT_HEIF_LIBRARY, RTLD_NOW);
    void* start = opened != nullptr ? dlsym(opened, "heif_init") : nullptr;
    // A plugin that fails to load matters only to a file that needs it, which then says so.
    if (start != nullptr) reinterpret_cast<decltype(&heif_init)>(start)(nullptr);
    return opened;
  }();
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) {
    throw Error(
        "is a HEIC or AVIF file, which needs libheif 1.15 or later; install the package libheif1, "
        "or libheif from Homebrew");
  }
  return symbol;
}

#define HEIF(name) reinterpret_cast<decltype(&heif_##name)>(heif_symbol("heif_" #name))

template <class T>
using HeifPointer = std::unique_ptr<T, void (*)(T*)>;

[[noreturn]] void refuse_heif(std::string_view reason) {
  throw work_error("is a HEIC or AVIF file that is damaged or unsupported: {}",
                   reason.substr(0, reason.find('\n')));
}

// The main picture in bytes that it does not own.
class Heif {
 public:
  explicit Heif(std::string_view bytes)
      : is_avif_(bytes.substr(0, 32).find("avif") != std::string_view::npos) {
    HEIF(context_set_max_decoding_threads)(context_.get(), 0);  // Photos are decoded side by side.
    check(HEIF(context_read_from_memory_without_copy)(context_.get(), bytes.data(), bytes.size(),
                                                      nullptr));
    heif_image_handle* handle = nullptr;
    check(HEIF(context_get_primary_image_handle)(context_.get(), &handle));
    handle_.reset(handle);
  }

  [[nodiscard]] ImageSize size() const {
    return {HEIF(image_handle_get_width)(handle_.get()),
            HEIF(image_handle_get_height)(handle_.get())};
  }

  [[nodiscard]] std::string exif() const {
    heif_item_id id = 0;
    if (HEIF(image_handle_get_list_of_metadata_block_IDs)(handle_.get(), "Exif", &id, 1) < 1) {
      return {};
    }
    std::string block(HEIF(image_handle_get_metadata_size)(handle_.get(), id), 0);
    check(HEIF(image_handle_get_metadata)(handle_.get(), id, block.data()));
    // It starts with the number of bytes that lie between that number and the tags.
    return block.erase(0, size_t{4} + big_endian(block));
  }

  [[nodiscard]] ColourSpace colour_space() const {
    std::string icc(HEIF(image_handle_get_raw_color_profile_size)(handle_.get()), 0);
    if (!icc.empty()) {
      check(HEIF(image_handle_get_raw_color_profile)(handle_.get(), icc.data()));
      return {.icc = std::move(icc)};
    }
    heif_color_profile_nclx* codes = nullptr;
    if (HEIF(image_handle_get_nclx_color_profile)(handle_.get(), &codes).code != heif_error_Ok) {
      return {};
    }
    const HeifPointer<heif_color_profile_nclx> owner(codes, HEIF(nclx_color_profile_free));
    return coded_colour_space(codes->color_primaries, codes->transfer_characteristics);
  }

  [[nodiscard]] Photo decode(const ColourSpace& space) const {
    Photo photo = blank_photo(size());
    const bool is_deep = HEIF(image_handle_get_luma_bits_per_pixel)(handle_.get()) > 8;
    const bool has_alpha = HEIF(image_handle_has_alpha_channel)(handle_.get()) != 0;
    const bool is_premultiplied = HEIF(image_handle_is_premultiplied_alpha)(handle_.get()) != 0;
    static_assert(std::endian::native == std::endian::little);
    const heif_chroma deep =
        has_alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE;
    heif_image* decoded = nullptr;
    check(HEIF(decode_image)(handle_.get(), &decoded, heif_colorspace_RGB,
                             is_deep ? deep : heif_chroma_interleaved_RGBA, nullptr));
    const HeifPointer<const heif_image> image(decoded, HEIF(image_release));

    constexpr heif_channel kAll = heif_channel_interleaved;
    int stride = 0;
    const uint8_t* rows = HEIF(image_get_plane_readonly)(decoded, kAll, &stride);
    const int bits = HEIF(image_get_bits_per_pixel_range)(decoded, kAll);
    if (rows == nullptr || HEIF(image_get_width)(decoded, kAll) != photo.width ||
        HEIF(image_get_height)(decoded, kAll) != photo.height || bits < 8 || bits > 16) {
      refuse_heif("its pixels do not match its header");
    }

    // libheif does not say whether a picture is grey, so the profile's header must.
    const bool is_grey = space.icc.find("GRAY") == 16;
    const auto to_srgb = ToSrgb::find(space, is_grey ? Samples::grey : Samples::rgb);
    const size_t channels = is_deep && !has_alpha ? 3 : 4;
    const uint32_t top = (1U << bits) - 1;
    std::vector<Rgba16> row(photo.width, {0, 0, 0, 65535});
    for (int y = 0; y < photo.height; ++y, rows += stride) {
      const std::span into(&photo.at(0, y), photo.width);
      if (!is_deep && !is_premultiplied) {
        std::memcpy(into.data(), rows, into.size_bytes());
        if (to_srgb) to_srgb->convert(into);
        continue;
      }
      for (size_t i = 0; i < channels * row.size(); ++i) {
        const uint32_t value = is_deep ? reinterpret_cast<const uint16_t*>(rows)[i] : rows[i];
        row[i / channels][i % channels] = static_cast<uint16_t>(std::min(value, top) * 65535 / top);
      }
      if (is_premultiplied) std::ranges::for_each(row, divide_by_alpha);
      if (to_srgb) {
        to_srgb->convert(row, into.data());
      } else {
        std::ranges::transform(row, into.begin(), [](const Rgba16& p) {
          return Rgba8{to_8_bits(p[0]), to_8_bits(p[1]), to_8_bits(p[2]), to_8_bits(p[3])};
        });
      }
    }
    return photo;
  }

 private:
  void check(const heif_error& error) const {
    if (error.code == heif_error_Ok) return;
    if (HEIF(have_decoder_for_format)(is_avif_ ? heif_compression_AV1 : heif_compression_HEVC) ==
        0) {
      throw work_error("is {} file, for which libheif has no decoder; install the package {}",
                       is_avif_ ? "an AVIF" : "a HEIC",
                       is_avif_ ? "libheif-plugin-aomdec" : "libheif-plugin-libde265");
    }
    refuse_heif(error.message);
  }

  bool is_avif_;
  HeifPointer<heif_context> context_{HEIF(context_alloc)(), HEIF(context_free)};
  HeifPointer<const heif_image_handle> handle_{nullptr, HEIF(image_handle_release)};
};

#undef HEIF

}  // namespace

ImageSize heif_size(std::string_view bytes) { return Heif(bytes).size(); }

ExifPointer heif_exif(std::string_view bytes) { return parse_exif(Heif(bytes).exif()); }

Photo decode_heif(std::string_view bytes, Colours colours) {
  const Heif heif(bytes);
  return heif.decode(colours == Colours::srgb ? heif.colour_space() : ColourSpace{});
}

}  // namespace splat
