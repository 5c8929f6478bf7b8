#include "sfm/import/video/develop.h"

#include <array>
#include <cmath>
#include <cstring>

#include "math/srgb.h"

namespace splat::capture {
namespace {

using FrameCurve = ColourSpace::Curve;
using Line = std::vector<float>;
using Lines = std::array<Line, 3>;
using Mixture = std::array<Vec3f, 3>;  // A matrix, by rows.

// The shares of red, green and blue in luma.
constexpr Vec3f kLuma601{0.299F, 0.587F, 0.114F};
constexpr Vec3f kLuma709{0.2126F, 0.7152F, 0.0722F};
constexpr Vec3f kLuma2020{0.2627F, 0.678F, 0.0593F};

Vec3f luma_shares(const FrameFormat& format) {
  if (format.matrix == "bt2020") return kLuma2020;
  if (format.matrix == "bt709" || format.matrix == "smpte240m") return kLuma709;
  if (!format.matrix.empty()) return kLuma601;
  // As players take it.
  if (format.curve != FrameCurve::srgb || format.primaries == "bt2020") return kLuma2020;
  const auto [shorter, longer] = std::minmax(format.size.width, format.size.height);
  return longer >= 1280 || shorter > 576 ? kLuma709 : kLuma601;
}

// From the frame's linear light to sRGB's. Nothing if the signals need no change at all.
std::optional<Mixture> to_srgb_primaries(const FrameFormat& format) {
  const bool is_hdr = format.curve != FrameCurve::srgb;
  if (format.primaries == "bt2020" || (is_hdr && format.primaries.empty())) {
    return {{{{1.6605F, -0.5876F, -0.0728F},
              {-0.1246F, 1.1329F, -0.0083F},
              {-0.0182F, -0.1006F, 1.1187F}}}};
  }
  if (format.primaries == "smpte432") {
    return {{{{1.2249F, -0.2249F, 0}, {-0.0421F, 1.0421F, 0}, {-0.0196F, -0.0786F, 1.0983F}}}};
  }
  if (format.primaries == "smpte431") {
    return {{{{1.1575F, -0.155F, -0.0026F},
              {-0.0415F, 1.0456F, -0.0041F},
              {-0.0181F, -0.0786F, 1.0966F}}}};
  }
  if (is_hdr) return {{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
  return std::nullopt;
}

// A function on [0, 1], sampled.
class Sampled {
 public:
  template <class Function>
  explicit Sampled(const Function& function) {
    for (int i = 0; i <= kSteps; ++i) values_[i] = static_cast<float>(function(1.0 * i / kSteps));
  }

  float operator()(float x) const {
    return values_[std::clamp(static_cast<int>(x * kSteps + 0.499F), 0, kSteps)];
  }

 private:
  static constexpr int kSteps = 8191;
  std::array<float, kSteps + 1> values_;
};

constexpr double kHdrWhite = 203;  // In nits, by ITU-R BT.2408.
constexpr double kHlgPeak = 1000 / kHdrWhite;
constexpr float kBrightest = 32;  // In whites. Anything beyond rounds to the same.

// In whites; for HLG, the light of the scene, up to 1.
double light_of(FrameCurve curve, double signal) {
  if (curve == FrameCurve::pq) return hdr_light(curve, signal) / kHdrWhite;
  if (curve == FrameCurve::hlg) return std::pow(hdr_light(curve, signal) / 1000, 1 / 1.2);
  return splat::light_of(signal);
}

// HDR bends from 0.6 towards 1, with no kink, and then gets the gamma of other video.
double signal_of(FrameCurve curve, double light) {
  if (curve != FrameCurve::srgb) {
    return std::pow(light < 0.6 ? light : 1 - 0.16 / (light - 0.2), 1 / 2.4);
  }
  return srgb_of(light);
}

// Takes signals through linear light. Tables of light go by its root, to be finest in the dark.
class Regrading {
 public:
  Regrading(FrameCurve curve, const Mixture& mixture)
      : mixture_(mixture),
        light_([=](double signal) { return light_of(curve, signal); }),
        gain_([=](double root) {
          return (curve == FrameCurve::hlg ? kHlgPeak * std::pow(root, 0.4) : 1) / kBrightest;
        }),
        signal_([=](double root) { return signal_of(curve, kBrightest * root * root); }) {}

  void apply(Lines& rgb) const {
    for (Line& line : rgb) std::ranges::transform(line, line.begin(), std::cref(light_));
    for (size_t x = 0; x < rgb[0].size(); ++x) {
      Vec3f light{rgb[0][x], rgb[1][x], rgb[2][x]};
      // HLG's display puts its gamma on the luminance (ITU-R BT.2100).
      light = gain_(std::sqrt(dot(light, kLuma2020))) * light;
      for (int i = 0; i < 3; ++i) rgb[i][x] = dot(mixture_[i], light);
    }
    for (Line& line : rgb) {
      for (float& value : line) value = std::sqrt(greater(value, 0.0F));
      std::ranges::transform(line, line.begin(), std::cref(signal_));
    }
  }

 private:
  Mixture mixture_;
  Sampled light_;
  Sampled gain_;
  Sampled signal_;
};

// Row `y` of a component at full width: luma from 0 to 1, and chroma around 0.
template <class Sample>
void read_line(const RawFrame& frame, int component, int y, Line& line) {
  const auto& [width, height] = frame.format.size;
  const PixelLayout& layout = *frame.format.layout;
  const bool is_chroma = component > 0 && layout.name != "gbrp";
  const auto level = static_cast<float>(1 << (layout.bits - 8));
  const auto spare = static_cast<float>(1 << layout.spare_bits());
  float zero = is_chroma ? 128 * level : 0;
  float range = 256 * level - 1;
  if (!frame.format.is_full_range) {
    zero = std::max(zero, 16 * level);
    range = (is_chroma ? 224 : 219) * level;
  }
  const auto value = [offset = zero * spare, scale = 1 / (range * spare)](float sample) {
    return (sample - offset) * scale;
  };

  const auto* samples = reinterpret_cast<const Sample*>(frame.bytes.data());
  const ImageSize chroma = chroma_size(frame.format);
  const ptrdiff_t step = layout.is_paired ? 2 : 1;
  if (component == 0) {
    samples += y * width;
  } else {
    samples += width * height + (y >> layout.down) * chroma.width * step +
               (component - 1) * (layout.is_paired ? 1 : chroma.width * chroma.height);
  }
  if (component == 0 || layout.across == 0) {
    std::transform(samples, samples + width, line.begin(), value);
    return;
  }
  // Video's chroma lies on the even columns.
  const ptrdiff_t last = chroma.width - 1;
  for (ptrdiff_t x = 0; x < last; ++x) {
    line[2 * x] = value(samples[x * step]);
    line[2 * x + 1] = value(0.5F * (samples[x * step] + samples[(x + 1) * step]));
  }
  std::fill(line.begin() + 2 * last, line.end(), value(samples[last * step]));
}

void yuv_to_rgb(const Lines& yuv, Vec3f shares, Lines& rgb) {
  const auto add = [](const Line& a, float weight, const Line& b, Line& sum) {
    for (size_t x = 0; x < sum.size(); ++x) sum[x] = a[x] + weight * b[x];
  };
  const float red = 2 * (1 - shares.x);
  const float blue = 2 * (1 - shares.z);
  add(yuv[0], red, yuv[2], rgb[0]);
  add(yuv[0], blue, yuv[1], rgb[2]);
  add(yuv[0], -red * shares.x / shares.y, yuv[2], rgb[1]);
  add(rgb[1], -blue * shares.z / shares.y, yuv[1], rgb[1]);
}

void round_line(const Lines& rgb, Rgba8* pixels) {
  const auto byte = [](float value) {
    const float clamped = std::abs(value) - std::abs(value - 1);  // From -1 to 1.
    return static_cast<uint32_t>(static_cast<int>(127.5F * clamped + 128));
  };
  const float* red = rgb[0].data();
  const float* green = rgb[1].data();
  const float* blue = rgb[2].data();
  for (size_t x = 0, width = rgb[0].size(); x < width; ++x) {
    // As one word, since bytes are slow to interleave.
    const uint32_t word = byte(red[x]) | byte(green[x]) << 8 | byte(blue[x]) << 16 | 255U << 24;
    std::memcpy(pixels + x, &word, sizeof word);
  }
}

}  // namespace

Photo develop(const RawFrame& frame) {
  const FrameFormat& format = frame.format;
  std::optional<Regrading> regrading;
  if (const auto mixture = to_srgb_primaries(format)) regrading.emplace(format.curve, *mixture);
  const auto read = format.layout->bits > 8 ? read_line<uint16_t> : read_line<uint8_t>;
  Photo photo(format.size.width, format.size.height);
  Lines stored;
  stored.fill(Line(photo.width));
  Lines rgb = stored;
  for (int y = 0; y < photo.height; ++y) {
    const int components = y % (1 << format.layout->down) == 0 ? 3 : 1;
    for (int i = 0; i < components; ++i) read(frame, i, y, stored[i]);
    if (format.layout->name == "gbrp") {
      rgb = {stored[2], stored[0], stored[1]};
    } else {
      yuv_to_rgb(stored, luma_shares(format), rgb);
    }
    if (regrading) regrading->apply(rgb);
    round_line(rgb, &photo.at(0, y));
  }
  return photo;
}

}  // namespace splat::capture
