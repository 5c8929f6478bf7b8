// The formulas of SIFT (Lowe 2004), which the CPU and the card share. Lengths are in samples of an
// octave unless they say pixels, and grey runs from 0 to 255.
#pragma once

#include <bit>
#include <numbers>
#include <span>

#include "sfm/types.h"

namespace splat::sfm::sift {

// The scale space.

inline constexpr int kMostOctaves = 5;
inline constexpr int kSteps = 3;  // Levels from one octave to the next.
inline constexpr int kLevels = kSteps + 3;
inline constexpr float kFirstSigma = 1.6F;
inline constexpr int kLeastSide = 16;  // Of an octave.
inline constexpr int kMostDoubled = 1280;
inline constexpr int kMostRadius = 10;

// Of the blur that makes a level from the one before it, or level 0 from the picture.
SPLAT_HOST_DEVICE constexpr int blur_radius(int level) {
  return level == 0 ? 5 : greater(level + 3, 2 * level);
}
using Taps = std::array<float, kMostRadius + 1>;  // From the centre outward.
using Blurs = std::array<Taps, kLevels>;
Blurs level_blurs(bool doubled);

// Octave 0 tiles the picture with one or four samples a pixel. Each later one keeps the even
// samples of the one before.
struct Layout {
  int photo_width, photo_height;

  [[nodiscard]] SPLAT_HOST_DEVICE bool doubled() const {
    return greater(photo_width, photo_height) <= kMostDoubled;
  }
  [[nodiscard]] SPLAT_HOST_DEVICE int width(int octave) const {
    return halved(photo_width, octave);
  }
  [[nodiscard]] SPLAT_HOST_DEVICE int height(int octave) const {
    return halved(photo_height, octave);
  }
  [[nodiscard]] SPLAT_HOST_DEVICE int octaves() const {
    int count = 0;
    while (count < kMostOctaves && lesser(width(count), height(count)) >= kLeastSide) ++count;
    return count;
  }
  [[nodiscard]] SPLAT_HOST_DEVICE float pixels_per_sample(int octave) const {
    return static_cast<float>(1 << octave) * (doubled() ? 0.5F : 1.0F);
  }
  [[nodiscard]] SPLAT_HOST_DEVICE float in_pixels(float position, int octave) const {
    return position * pixels_per_sample(octave) + pixels_per_sample(0) / 2;
  }

 private:
  [[nodiscard]] SPLAT_HOST_DEVICE int halved(int side, int octave) const {
    return ((doubled() ? 2 * side : side) + (1 << octave) - 1) >> octave;
  }
};

SPLAT_HOST_DEVICE bool is_hidden(Rgba8 pixel) { return pixel.a < 128; }

SPLAT_HOST_DEVICE float grey_of(Rgba8 pixel) {
  const int luma = 54 * pixel.r + 183 * pixel.g + 19 * pixel.b;
  return static_cast<float>(is_hidden(pixel) ? 128 * 256 : luma) * (1.0F / 256);
}

// A doubled sample lies a quarter of a pixel from pixel `sample / 2`, toward this one.
SPLAT_HOST_DEVICE int farther_pixel(int sample, int pixels) {
  return clamped(sample / 2 + 2 * (sample % 2) - 1, 0, pixels - 1);
}
SPLAT_HOST_DEVICE float doubled_sample(float nearer, float farther) {
  return 0.75F * nearer + 0.25F * farther;
}

// Blobs.

// Just above the noise of a good photo. Stronger blobs are preferred, so only bare views go so low.
inline constexpr float kLeastContrast = 0.3F;
inline constexpr float kEdgeRatio = 10;
inline constexpr int kNewtonSteps = 3;
inline constexpr int kMostSide = 1 << 13;

// The sample at which a blob was found. Levels 1 to kSteps are searched.
struct Site {
  uint32_t x : 13, y : 13, level : 2, octave : 4;

  [[nodiscard]] SPLAT_HOST_DEVICE uint32_t number() const {
    return ((octave * 4U + level) * kMostSide + y) * kMostSide + x;
  }
};

SPLAT_HOST_DEVICE Site site_at(int octave, int level, int x, int y) {
  return {static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(level),
          static_cast<uint32_t>(octave)};
}

struct Blob {
  Site site;
  float x, y, sigma;
  float merit;  // Not above 0 for one that is turned down.

  // The greater is preferred, and no two blobs have the same.
  [[nodiscard]] SPLAT_HOST_DEVICE uint64_t key() const {
    return uint64_t{std::bit_cast<uint32_t>(merit)} << 32 | site.number();
  }
};

// A parabola's value and derivatives at `t`, from its values at -1, 0 and 1.
struct Parabola {
  float value, slope, curve;
};

SPLAT_HOST_DEVICE Parabola parabola_at(float t, float before, float middle, float after) {
  const float curve = (before - middle) + (after - middle);
  const float slope = (after - before) / 2;
  return {middle + t * (slope + t * curve / 2), slope + t * curve, curve};
}

struct Expansion {
  float value;
  Vec3f slope;
  Vec3f by_x, by_y, by_level;  // The slope's derivatives.
};

// Of the function through all 27 samples that is a parabola along each axis.
template <class At>
SPLAT_HOST_DEVICE Expansion expansion_at(Vec3f offset, const At& at) {
  struct Slice {
    Parabola along_y, slope_along_y;
    float xx;
  };
  const auto slice = [&](int level) -> Slice {
    const auto row = [&](int y) {
      return parabola_at(offset.x, at(-1, y, level), at(0, y, level), at(1, y, level));
    };
    const Parabola a = row(-1);
    const Parabola b = row(0);
    const Parabola c = row(1);
    return {parabola_at(offset.y, a.value, b.value, c.value),
            parabola_at(offset.y, a.slope, b.slope, c.slope),
            parabola_at(offset.y, a.curve, b.curve, c.curve).value};
  };
  const Slice a = slice(-1);
  const Slice b = slice(0);
  const Slice c = slice(1);
  const auto across = [&](auto part) { return parabola_at(offset.z, part(a), part(b), part(c)); };
  const Parabola f = across([](Slice s) { return s.along_y.value; });
  const Parabola x = across([](Slice s) { return s.slope_along_y.value; });
  const Parabola y = across([](Slice s) { return s.along_y.slope; });
  const float xx = across([](Slice s) { return s.xx; }).value;
  const float xy = across([](Slice s) { return s.slope_along_y.slope; }).value;
  const float yy = across([](Slice s) { return s.along_y.curve; }).value;
  return {f.value,
          {x.value, y.value, f.slope},
          {xx, xy, x.slope},
          {xy, yy, y.slope},
          {x.slope, y.slope, f.curve}};
}

// Newton's method from an extremum. `at(dx, dy, dlevel)` is the difference of Gaussians there.
// Lowe takes only the first step; the others make positions up to a tenth more precise.
template <class At>
SPLAT_HOST_DEVICE Blob fit_blob(Site site, const At& at) {
  constexpr float kEdge = (kEdgeRatio + 1) * (kEdgeRatio + 1) / kEdgeRatio;
  Vec3f offset{};
  float contrast = 0;
  for (int step = 0; step < kNewtonSteps; ++step) {
    const auto [value, slope, a, b, c] = expansion_at(offset, at);
    if (step == 0 && !((a.x + b.y) * (a.x + b.y) < kEdge * (a.x * b.y - a.y * a.y))) return {};
    offset += (-1 / dot(a, cross(b, c))) *
              Vec3f{dot(cross(b, c), slope), dot(cross(c, a), slope), dot(cross(a, b), slope)};
    contrast = abs(value);
  }
  if (!(abs(offset.x) < 1 && abs(offset.y) < 1 && abs(offset.z) < 1)) return {};
  const float sigma = kFirstSigma * exp2f((static_cast<float>(site.level) + offset.z) / kSteps);
  return {site, static_cast<float>(site.x) + offset.x, static_cast<float>(site.y) + offset.y, sigma,
          contrast * sqrt(sigma * static_cast<float>(1 << site.octave))};
}

// Without its colour.
SPLAT_HOST_DEVICE Keypoint keypoint_of(const Blob& blob, Layout layout) {
  const int octave = blob.site.octave;
  return {layout.in_pixels(blob.x, octave),
          layout.in_pixels(blob.y, octave),
          blob.sigma * layout.pixels_per_sample(octave),
          {}};
}

SPLAT_HOST_DEVICE Rgba8 pixel_at(const Rgba8* photo, Layout layout, float x, float y) {
  return photo[static_cast<int>(y) * layout.photo_width + static_cast<int>(x)];
}

SPLAT_HOST_DEVICE Keypoint coloured_keypoint(const Blob& blob, const Rgba8* photo, Layout layout) {
  Keypoint point = keypoint_of(blob, layout);
  point.colour = pixel_at(photo, layout, point.x, point.y);
  return point;
}

// The edge of the picture or of a mask displaces the blobs near it, and makes some of its own.
inline constexpr float kClearance = 2.6F;  // In sigmas.

SPLAT_HOST_DEVICE bool is_usable(const Blob& blob, const Rgba8* photo, Layout layout) {
  if (!(blob.merit > 0)) return false;
  const Keypoint point = keypoint_of(blob, layout);
  const float reach = kClearance * point.scale;
  const float step = 0.49F * reach;
  const float room_x = lesser(point.x, static_cast<float>(layout.photo_width) - point.x);
  const float room_y = lesser(point.y, static_cast<float>(layout.photo_height) - point.y);
  if (lesser(room_x, room_y) < reach) return false;
  bool hidden = false;
  for (int j = -2; j <= 2; ++j) {
    for (int i = -2; i <= 2; ++i) {
      hidden |= is_hidden(pixel_at(photo, layout, point.x + i * step, point.y + j * step));
    }
  }
  return !hidden;
}

// Blobs are spread by dividing each one's merit by its rank in its cell. So every cell gets its
// best few in, and the room that bare cells leave goes to the others.
inline constexpr int kCellSide = 128;  // In octave 0.

SPLAT_HOST_DEVICE int cells_across(Layout layout) { return divide_up(layout.width(0), kCellSide); }
SPLAT_HOST_DEVICE int cell_count(Layout layout) {
  return cells_across(layout) * divide_up(layout.height(0), kCellSide);
}
SPLAT_HOST_DEVICE int cell_of(Site site, Layout layout) {
  return (site.y << site.octave) / kCellSide * cells_across(layout) +
         (site.x << site.octave) / kCellSide;
}
SPLAT_HOST_DEVICE float spread_merit(float merit, int better_in_cell) {
  return merit / static_cast<float>(better_in_cell + 1);
}

// Patches. A blob's surroundings are resampled on a square grid that scales and turns with it, so
// every blob costs the same. Gradients lie between the samples.

inline constexpr int kPatch = 16;
inline constexpr int kGradients = kPatch - 1;
inline constexpr float kOrientingStep = 0.6F;  // In sigmas. For describing it is 1.

struct Plane {
  const float* samples;
  int width, height, stride;
};

struct Frame {
  float x, y;    // The centre.
  float dx, dy;  // From one column to the next.
};

SPLAT_HOST_DEVICE Frame orienting_frame(const Blob& blob) {
  return {blob.x, blob.y, kOrientingStep * blob.sigma, 0};
}
SPLAT_HOST_DEVICE Frame describing_frame(const Blob& blob, float turns) {
  const float angle = 2 * std::numbers::pi_v<float> * turns;
  return {blob.x, blob.y, blob.sigma * cos(angle), blob.sigma * sin(angle)};
}

// Where a sample of a patch lies: the first of the four that it blends, and how far beyond that.
struct Footprint {
  int first;
  float right, down;
};

SPLAT_HOST_DEVICE Footprint footprint(Plane plane, Frame frame, int sample) {
  const float u = static_cast<float>(sample & (kPatch - 1)) - kGradients / 2.0F;
  const float v = static_cast<float>(sample / kPatch) - kGradients / 2.0F;  // NOLINT(*-division)
  const float x = clamped(frame.x + u * frame.dx - v * frame.dy, 0.0F, plane.width - 1.01F);
  const float y = clamped(frame.y + u * frame.dy + v * frame.dx, 0.0F, plane.height - 1.01F);
  const int column = static_cast<int>(x);
  const int row = static_cast<int>(y);
  return {row * plane.stride + column, x - static_cast<float>(column), y - static_cast<float>(row)};
}

SPLAT_HOST_DEVICE float resampled(Plane plane, Footprint at) {
  const float* top = plane.samples + at.first;
  const float* bottom = top + plane.stride;
  const float upper = top[0] + at.right * (top[1] - top[0]);
  const float lower = bottom[0] + at.right * (bottom[1] - bottom[0]);
  return upper + at.down * (lower - upper);
}

struct Gradient {
  float length;
  float turns;  // From 0 to 1.
};

// Between that sample of a patch and the next row and column. The angle is within 0.1°.
SPLAT_HOST_DEVICE Gradient gradient_at(const float* patch, int sample) {
  const float falling = patch[sample + kPatch + 1] - patch[sample];
  const float rising = patch[sample + 1] - patch[sample + kPatch];
  const float x = falling + rising;
  const float y = falling - rising;
  const float ratio = lesser(abs(x), abs(y)) / (greater(abs(x), abs(y)) + 1e-20F);
  float turns = ratio * (0.125F + (1 - ratio) * (0.03895F + 0.01055F * ratio));
  turns = abs(y) > abs(x) ? 0.25F - turns : turns;
  turns = x < 0 ? 0.5F - turns : turns;
  return {sqrt(x * x + y * y), y < 0 ? 1 - turns : turns};
}

// Orientations.

inline constexpr int kDirections = 32;
inline constexpr float kSecondPeak = 0.8F;

// Shared between two bins, whose numbers wrap around.
struct Vote {
  unsigned bin;
  float here, next;
};

SPLAT_HOST_DEVICE Vote vote_of(Gradient gradient, float weight) {
  const float place = gradient.turns * kDirections;
  const int bin = static_cast<int>(place);
  const float beyond = place - static_cast<float>(bin);
  const float vote = gradient.length * weight;
  return {static_cast<unsigned>(bin), vote * (1 - beyond), vote * beyond};
}

template <class T>
SPLAT_HOST_DEVICE float smoothed_votes(const T* votes, unsigned bin) {
  const auto at = [&](int away) { return static_cast<float>(votes[(bin + away) % kDirections]); };
  return 20 * at(0) + 15 * (at(-1) + at(1)) + 6 * (at(-2) + at(2)) + (at(-3) + at(3));
}

struct Orientations {
  int count;
  std::array<float, 2> turns;
};

// The highest peak of the smoothed votes, and the next if it comes close.
SPLAT_HOST_DEVICE Orientations peaks_of(const float* votes) {
  float first = 0;
  float second = 0;
  Orientations found{};
  for (int bin = 0; bin < kDirections; ++bin) {
    const float before = votes[(bin + kDirections - 1) % kDirections];
    const float here = votes[bin];
    const float after = votes[(bin + 1) % kDirections];
    if (here <= before || here < after || here <= second) continue;
    const float offset = (after - before) / (2 * ((here - before) + (here - after)));
    const float turns = (static_cast<float>(bin) + offset) / kDirections;
    found.turns[1] = here > first ? found.turns[0] : turns;
    found.turns[0] = here > first ? turns : found.turns[0];
    second = lesser(here, first);
    first = greater(here, first);
  }
  found.count = second > kSecondPeak * first ? 2 : 1;
  return found;
}

// Descriptors: 4 rows of 4 bins of 8 directions. Bin b takes kBinSpan gradients from kBinStep * b.

inline constexpr int kBinStep = 3;
inline constexpr int kBinSpan = 2 * kBinStep;
inline constexpr float kMostShare = 0.2F;  // Of the length of all the sums.

struct Weights {
  // Of each gradient's vote: a Gaussian of 1.5 sigmas. Rows are kPatch apart, and end in a zero.
  std::array<float, kGradients * kPatch> orienting;
  // Along either axis: a tent over the bin, times a Gaussian of two bins over the patch.
  std::array<std::array<float, kBinSpan>, 4> bins;
};
Weights patch_weights();

SPLAT_HOST_DEVICE float share_of(Gradient gradient, int direction) {
  const float apart = abs(8 * gradient.turns - static_cast<float>(direction));
  return gradient.length * greater(1 - lesser(apart, 8 - apart), 0.0F);
}

// RootSIFT (Arandjelović and Zisserman 2012), from one clipped sum and the total of them.
SPLAT_HOST_DEVICE uint8_t descriptor_byte(float sum, float total) {
  const float root = kDescriptorNorm * sqrt(sum / (total + 1e-20F));
  return static_cast<uint8_t>(static_cast<int>(lesser(root + 0.5F, 127.0F)));
}

struct Feature {
  Keypoint keypoint;
  Descriptor descriptor;
};

// Puts the coarsest first, and mends the rare descriptor whose norm rounding or clipping has moved.
Features finished(std::span<const Feature> found);

// Throws if the picture is too large.
Layout layout_of(const Photo& photo);

}  // namespace splat::sfm::sift
