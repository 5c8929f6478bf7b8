// What the stages of structure from motion hand to each other. Positions in a picture are in its
// pixels, whose centres are at +0.5.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "camera/image.h"

namespace splat::sfm {

struct Keypoint {
  float x, y;
  float scale;  // The blob's standard deviation.
  Rgba8 colour;

  bool operator==(const Keypoint&) const = default;
};

// RootSIFT. No byte exceeds 127 and the norm is within 2 of kDescriptorNorm, so a dot product fits
// 16 unsigned bits, and the bytes may be taken as signed or unsigned.
using Descriptor = std::array<uint8_t, 128>;
inline constexpr int kDescriptorNorm = 250;
inline constexpr size_t kMostFeatures = 16384;

// Of one picture. The coarsest come first, so any prefix describes the whole picture.
struct Features {
  std::vector<Keypoint> keypoints;
  std::vector<Descriptor> descriptors;

  bool operator==(const Features&) const = default;
};

// Two pictures, with a < b.
struct Pair {
  uint32_t a, b;

  auto operator<=>(const Pair&) const = default;
};

// A keypoint of each picture of a pair.
struct Match {
  uint16_t a, b;

  bool operator==(const Match&) const = default;
};

// Alike in looks, in order of Match::a. Their geometry is unchecked.
struct PairMatches {
  Pair pair;
  std::vector<Match> matches;

  bool operator==(const PairMatches&) const = default;
};

// What is known of where a picture was taken.
struct Whereabouts {
  // Pictures of one sequence stand next to each other, in the order in which they were taken.
  uint32_t sequence = 0;
  bool is_video = false;     // Otherwise that order is a guess from the names.
  std::optional<Vec3d> gps;  // In metres, from an origin that all share.
};

// Called with the share of a stage that is done, on the thread that started the stage, several
// times a second. It may throw, which ends the stage.
using Tick = std::function<void(double done)>;

// In bytes, or 0 for what is free.
struct MemoryLimits {
  size_t card = 0;
  size_t photos = 0;  // For decoded ones that wait on the host.
};

inline constexpr const char* kFullCardAdvice =
    "find the poses first, with splat poses --device cpu";

}  // namespace splat::sfm
