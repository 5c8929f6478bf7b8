#include "sfm/import/video/judge.h"

#include <algorithm>
#include <cmath>

namespace splat::capture {
namespace {

constexpr int kJudgedSide = 768;
constexpr int kThumbnailSide = 32;
constexpr double kFramesPerSecond = 3;
constexpr double kFewestWanted = 60;
constexpr double kMostWanted = 300;
// In thumbnail pixels. Below this, the camera has not moved.
constexpr double kLeastMotion = 0.1;

}  // namespace

// In an enlarged frame, rounding would pass for detail.
Judge::Judge(int shorter_side)
    : side_(std::clamp(shorter_side / kThumbnailSide * kThumbnailSide, 2 * kThumbnailSide,
                       kJudgedSide)) {}

void Judge::add(const uint8_t* pixels) {
  const int block = side_ / kThumbnailSide;
  Raster<int> thumbnail(kThumbnailSide, kThumbnailSide);
  int64_t energy = 0;
  for (int y = 1; y < side_ - 1; ++y) {
    for (int x = 1; x < side_ - 1; ++x) {
      const uint8_t* p = pixels + y * side_ + x;
      const int64_t laplacian = 4 * p[0] - p[-1] - p[1] - p[-side_] - p[side_];
      energy += laplacian * laplacian;
      thumbnail.at(x / block, y / block) += p[0];
    }
  }
  const double travel = frames_.empty() ? 0 : frames_.back().travel + motion_to(thumbnail);
  frames_.push_back({static_cast<double>(energy), travel});
  previous_ = std::move(thumbnail);
}

// A picture that shifts changes by the shift times its gradient.
double Judge::motion_to(const Raster<int>& next) const {
  double change = 0;
  double gradient = 1;
  for (int y = 2; y < kThumbnailSide - 1; ++y) {
    for (int x = 2; x < kThumbnailSide - 1; ++x) {
      const int value = next.at(x, y);
      change += std::abs(value - previous_.at(x, y));
      gradient += (std::abs(value - next.at(x - 1, y)) + std::abs(value - next.at(x, y - 1))) / 2.0;
    }
  }
  return std::min(change / gradient, 4.0);
}

// Cuts the video wherever the camera has moved by `step`, and takes the sharpest frame of each
// stretch. The ends of a long stretch are left out, so that two choices are never neighbours.
std::vector<size_t> Judge::sharpest_each(double step) const {
  std::vector<size_t> chosen;
  for (auto first = frames_.begin(); first != frames_.end();) {
    const auto last = std::find_if(first, frames_.end(), [&](const Frame& frame) {
      return frame.travel >= first->travel + step;
    });
    const ptrdiff_t margin = (last - first) / 5;
    chosen.push_back(
        std::ranges::max_element(first + margin, last - margin, {}, &Frame::sharpness) -
        frames_.begin());
    first = last;
  }
  return chosen;
}

std::vector<size_t> Judge::choose(double seconds) const {
  const auto wanted =
      static_cast<size_t>(std::clamp(kFramesPerSecond * seconds, kFewestWanted, kMostWanted));
  for (double step = kLeastMotion;; step *= 1.02) {
    std::vector<size_t> chosen = sharpest_each(step);
    if (chosen.size() <= wanted) return chosen;
  }
}

}  // namespace splat::capture
