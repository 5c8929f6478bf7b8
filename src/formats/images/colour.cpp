#include "formats/images/colour.h"

#include <lcms2.h>

#include <cmath>
#include <map>
#include <mutex>

#include "base/errors.h"

namespace splat {
namespace {

using Curve = ColourSpace::Curve;
using IccProfile = std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)>;

cmsToneCurve* make_tone_curve(const ColourSpace& space) {
  if (space.curve == Curve::power) return cmsBuildGamma(nullptr, space.gamma);
  if (space.curve == Curve::srgb) {
    constexpr std::array kSrgb{2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    return cmsBuildParametricToneCurve(nullptr, 4, kSrgb.data());
  }
  constexpr double kWhiteNits = 203;  // ITU-R BT.2408.
  constexpr double kKnee = 0.6;       // Above this, light is squeezed into what is left.
  std::array<float, 1024> table{};
  for (size_t i = 0; i < table.size(); ++i) {
    const double light =
        hdr_light(space.curve, static_cast<double>(i) / (table.size() - 1)) / kWhiteNits;
    const double excess = std::max(light - kKnee, 0.0);
    table[i] = static_cast<float>(light - excess + excess / (1 + excess / (1 - kKnee)));
  }
  return cmsBuildTabulatedToneCurveFloat(nullptr, table.size(), table.data());
}

IccProfile open_profile(const ColourSpace& space) {
  if (!space.icc.empty()) {
    return {cmsOpenProfileFromMem(space.icc.data(), space.icc.size()), cmsCloseProfile};
  }
  const auto point = [&](size_t i) {
    return cmsCIExyY{space.chromaticities[2 * i], space.chromaticities[2 * i + 1], 1};
  };
  const cmsCIExyY white = point(0);
  const cmsCIExyYTRIPLE primaries{point(1), point(2), point(3)};
  const std::unique_ptr<cmsToneCurve, void (*)(cmsToneCurve*)> curve(make_tone_curve(space),
                                                                     cmsFreeToneCurve);
  if (!curve) throw std::bad_alloc();
  const std::array curves{curve.get(), curve.get(), curve.get()};
  return {cmsCreateRGBProfile(&white, &primaries, curves.data()), cmsCloseProfile};
}

}  // namespace

double hdr_light(Curve curve, double signal) {
  if (curve == Curve::pq) {
    const double root = std::pow(signal, 1 / 78.84375);
    const double ratio = std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root);
    return 10000 * std::pow(ratio, 1 / 0.1593017578125);
  }
  const double scene = signal <= 0.5
                           ? signal * signal / 3
                           : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
  return 1000 * std::pow(scene, 1.2);
}

ColourSpace adobe_rgb() {
  return {.chromaticities = {0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06},
          .curve = Curve::power,
          .gamma = 563.0 / 256};
}

ColourSpace coded_colour_space(int primaries, int transfer) {
  // Codes 0 and 2 say nothing.
  static const std::map<int, std::array<double, 8>> kPrimaries{
      {4, {0.31, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08}},
      {5, {0.3127, 0.329, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06}},
      {6, {0.3127, 0.329, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07}},
      {7, {0.3127, 0.329, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07}},
      {9, {0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046}},
      {11, {0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06}},
      {12, {0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06}}};
  static const std::map<int, double> kGammas{{4, 2.2}, {5, 2.8}, {8, 1}};
  // A video camera's curve is shown as sRGB, so that a saved frame looks as the video did.
  constexpr std::array kShownAsSrgb{0, 1, 2, 6, 7, 11, 12, 13, 14, 15};

  ColourSpace space;
  if (transfer == 16) space.curve = Curve::pq;
  if (transfer == 18) space.curve = Curve::hlg;
  if (kGammas.contains(transfer)) space = {.curve = Curve::power, .gamma = kGammas.at(transfer)};
  if (kPrimaries.contains(primaries)) space.chromaticities = kPrimaries.at(primaries);
  if ((primaries > 2 && !kPrimaries.contains(primaries)) ||
      (space.curve == Curve::srgb && std::ranges::count(kShownAsSrgb, transfer) == 0)) {
    throw work_error(
        "has colour primaries {} and transfer curve {}, which are not "
        "supported; export it as sRGB",
        primaries, transfer);
  }
  return space;
}

void refuse_damaged_profile() {
  throw Error(
      "has a damaged colour profile; export it again or, if it is sRGB, remove the profile, for "
      "example with exiftool -icc_profile=");
}

std::shared_ptr<const ToSrgb> ToSrgb::find(const ColourSpace& space, Samples samples) {
  if (space == ColourSpace{}) return nullptr;
  constexpr size_t kMostKept = 16;
  static std::mutex mutex;
  static std::map<std::pair<ColourSpace, Samples>, std::shared_ptr<const ToSrgb>> kept;
  std::pair key{space, samples};
  const std::scoped_lock lock(mutex);
  if (const auto found = kept.find(key); found != kept.end()) return found->second;
  if (kept.size() == kMostKept) kept.clear();
  return kept.emplace(std::move(key), make(space, samples)).first->second;
}

std::shared_ptr<const ToSrgb> ToSrgb::make(const ColourSpace& space, Samples samples) {
  const IccProfile profile = open_profile(space);
  if (!profile) refuse_damaged_profile();
  const uint32_t kind = cmsGetColorSpace(profile.get());
  constexpr std::array kKinds{cmsSigRgbData, cmsSigGrayData, cmsSigCmykData, cmsSigLabData};
  if (std::ranges::count(kKinds, kind) == 0) refuse_damaged_profile();
  // A program that changes the kind of samples may leave the old profile behind.
  const bool is_grey = kind == cmsSigGrayData && samples == Samples::grey;
  const bool is_inks = samples == Samples::inks;
  if (!is_grey && kind != (is_inks ? cmsSigCmykData : cmsSigRgbData)) return nullptr;

  const IccProfile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const auto transform = [&](cmsUInt32Number bytes, cmsUInt32Number flags) {
    cmsUInt32Number layout = COLORSPACE_SH(PT_RGB) | CHANNELS_SH(3) | EXTRA_SH(1);
    if (is_grey) layout = COLORSPACE_SH(PT_GRAY) | CHANNELS_SH(1) | EXTRA_SH(3);
    if (is_inks) layout = COLORSPACE_SH(PT_CMYK) | CHANNELS_SH(4);
    cmsHTRANSFORM made = cmsCreateTransform(profile.get(), layout | BYTES_SH(bytes), srgb.get(),
                                            TYPE_RGBA_8, INTENT_PERCEPTUAL, flags);
    if (made == nullptr) refuse_damaged_profile();
    return Transform(made, cmsDeleteTransform);
  };
  // lcms2 would sample all but 8-bit RGB on a grid that is too coarse for dark or pure colours.
  cmsUInt32Number fine = 0;
  if (is_grey) fine = cmsFLAGS_GRIDPOINTS(255U);
  auto result = std::make_shared<ToSrgb>();
  result->samples_ = samples;
  result->from_16_bits_ = transform(2, is_inks ? 0 : cmsFLAGS_NOOPTIMIZE);
  if (!is_inks && result->changes_nothing()) return nullptr;
  result->from_8_bits_ = transform(1, fine);
  return result;
}

// sRGB profiles come in many forms, which differ from each other by rounding.
bool ToSrgb::changes_nothing() const {
  constexpr int kRounding = 2;
  const auto is_kept = [&](int red, int green, int blue) {
    const auto deep = [](int value) { return static_cast<uint16_t>(257 * value); };
    const Rgba16 probe{deep(red), deep(green), deep(blue), 0};
    Rgba8 result{};
    convert({&probe, 1}, &result);
    return std::max({std::abs(result.r - red), std::abs(result.g - green),
                     std::abs(result.b - blue)}) <= kRounding;
  };
  for (int level = 0; level <= 255; level += 15) {
    if (!is_kept(level, level, level)) return false;
    if (samples_ == Samples::grey) continue;
    const int rest = 15 + level / 4;
    if (!is_kept(level, rest, rest) || !is_kept(rest, level, rest) || !is_kept(rest, rest, level)) {
      return false;
    }
  }
  return true;
}

void ToSrgb::convert(std::span<Rgba8> pixels) const {
  cmsDoTransform(from_8_bits_.get(), pixels.data(), pixels.data(), pixels.size());
  if (samples_ != Samples::inks) return;
  for (Rgba8& pixel : pixels) pixel.a = 255;
}

void ToSrgb::convert(std::span<const Rgba16> pixels, Rgba8* into) const {
  cmsDoTransform(from_16_bits_.get(), pixels.data(), into, pixels.size());
  for (const Rgba16& pixel : pixels) {
    (into++)->a = samples_ == Samples::inks ? 255 : to_8_bits(pixel[3]);
  }
}

void divide_by_alpha(Rgba16& pixel) {
  const uint32_t alpha = pixel[3];
  if (alpha == 0) return;
  for (uint16_t& value : std::span(pixel).first<3>()) {
    value = static_cast<uint16_t>(std::min(65535U, (value * 65535U + alpha / 2) / alpha));
  }
}

}  // namespace splat
