// What each thumbnail is compared with, and at which depths, judging by the dataset's points.
#pragma once

#include <array>

#include "train/stereo/thumbnails.h"

namespace splat {

inline constexpr int kSweepDepths = 64;
inline constexpr size_t kSweepPartners = 4;

struct SweepPlanes {
  std::vector<size_t> partners;  // The best first. None if the view shows too few points.
  std::array<float, kSweepDepths> inverse_depths{};  // Rising.
};

std::vector<SweepPlanes> plan_sweeps(std::span<const Thumbnail> thumbnails,
                                     std::span<const Point> points);

}  // namespace splat
