// What a photo's numbers mean, and how they become sRGB.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "camera/image.h"

namespace splat {

// sRGB, unless changed.
struct ColourSpace {
  enum class Curve : uint8_t { srgb, power, pq, hlg };

  std::string icc;  // A profile, which overrules the rest.
  // The x and y of white, red, green and blue.
  std::array<double, 8> chromaticities{0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06};
  Curve curve = Curve::srgb;
  double gamma = 1;  // Of Curve::power.

  auto operator<=>(const ColourSpace&) const = default;
};

// In nits, by ITU-R BT.2100. HLG is for a display of 1,000, with its gamma put on each channel.
double hdr_light(ColourSpace::Curve curve, double signal);

ColourSpace adobe_rgb();

// From the codes of ITU-T H.273, which PNG calls cICP and HEIF nclx.
ColourSpace coded_colour_space(int primaries, int transfer);

[[noreturn]] void refuse_damaged_profile();

// What a pixel's four samples hold. Grey fills the first three; inks are CMYK, with 0 for none.
enum class Samples : uint8_t { rgb, grey, inks };
using Rgba16 = std::array<uint16_t, 4>;

// May be used from several threads at once.
class ToSrgb {
 public:
  // Null where there is nothing to do: for sRGB under any name, and for a profile of another kind
  // of samples. The photos of a set share one.
  static std::shared_ptr<const ToSrgb> find(const ColourSpace& space, Samples samples);

  void convert(std::span<Rgba8> pixels) const;
  // Rounds only the result, since 8 bits of a wide or linear space would show bands.
  void convert(std::span<const Rgba16> pixels, Rgba8* into) const;

 private:
  using Transform = std::shared_ptr<void>;

  static std::shared_ptr<const ToSrgb> make(const ColourSpace& space, Samples samples);
  [[nodiscard]] bool changes_nothing() const;

  Samples samples_ = Samples::rgb;
  Transform from_8_bits_;
  Transform from_16_bits_;
};

// The nearest 8-bit value to a 16-bit one.
constexpr uint8_t to_8_bits(uint16_t value) { return static_cast<uint8_t>((value + 128) / 257); }

// Turns premultiplied alpha into straight.
void divide_by_alpha(Rgba16& pixel);

}  // namespace splat
