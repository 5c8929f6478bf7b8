#include "sfm/import/video/choice.h"

#include <cmath>
#include <utility>

namespace splat::capture {
namespace {

constexpr double kFramesPerSecond = 3;
constexpr double kFewestWanted = 60;
constexpr double kMostWanted = 1000;
// Motion, in pictures. Below the first, the camera has not moved; the second ends a span early.
constexpr double kLeastMotion = 0.003;
constexpr double kFastMotion = 0.125;
// How many spans fast motion may make of one. It bounds the work for a video of noise.
constexpr double kMostHaste = 3;
// The ends of a span are passed over, so that two choices are never neighbours.
constexpr double kSpanMargin = 0.2;
// A frame with less than this of its neighbours' sharpness is blurred.
constexpr double kBlurred = 0.3;

// Cuts wherever the camera has moved by `step`, and takes the sharpest near the middle of each
// part.
std::vector<Candidate> sharpest_each(const std::vector<Candidate>& all, double step) {
  std::vector<Candidate> chosen;
  for (auto first = all.begin(); first != all.end();) {
    const auto last = std::find_if(first, all.end(), [&](const Candidate& frame) {
      return frame.travel >= first->travel + step;
    });
    const auto margin = static_cast<ptrdiff_t>(kSpanMargin * static_cast<double>(last - first));
    chosen.push_back(
        *std::ranges::max_element(first + margin, last - margin, {}, &Candidate::sharpness));
    first = last;
  }
  return chosen;
}

// A blurred frame stays only where it bridges a gap.
std::vector<Candidate> without_blur(const std::vector<Candidate>& all) {
  std::vector<Candidate> kept;
  for (size_t i = 0; i < all.size(); ++i) {
    const bool is_spare =
        i > 0 && i + 1 < all.size() && all[i + 1].travel - kept.back().travel < kFastMotion &&
        all[i].sharpness < kBlurred * std::min(kept.back().sharpness, all[i + 1].sharpness);
    if (!is_spare) kept.push_back(all[i]);
  }
  return kept;
}

}  // namespace

double frames_wanted(double seconds) {
  return std::clamp(kFramesPerSecond * seconds, kFewestWanted, kMostWanted);
}

void Shortlister::add(size_t number, RawFrame& frame) {
  Look look = judge_.look_at(frame);
  if (list_.first.pixels.empty()) {
    list_.first = look.thumbnail;
    spans_ = rate_ / 2;
  } else {
    const double motion = motion_between(list_.last, look.thumbnail);
    list_.travel += motion;
    const double usual = rate_ * static_cast<double>(number - number_);
    const double before = std::floor(spans_);
    spans_ += std::clamp(motion / kFastMotion, usual, kMostHaste * usual);
    if (std::floor(spans_) > before) end_span();
  }
  number_ = number;
  list_.last = std::move(look.thumbnail);
  const bool is_central = std::abs(spans_ - std::floor(spans_) - 0.5) <= 0.5 - kSpanMargin;
  if (!best_ ||
      std::pair(is_central, look.sharpness) > std::pair(is_best_central_, best_->sharpness)) {
    best_ = {number, shown_size(frame.format), look.sharpness, list_.travel};
    is_best_central_ = is_central;
    std::swap(best_frame_, frame);
  }
}

void Shortlister::end_span() {
  if (!best_) return;
  list_.candidates.push_back(*best_);
  keep_(best_->number, best_frame_);
  best_.reset();
}

Shortlist Shortlister::finish(double next_rate) {
  end_span();
  rate_ = next_rate;
  return std::exchange(list_, {});
}

std::vector<Candidate> choose_frames(std::span<const Shortlist> lists, double wanted) {
  std::vector<Candidate> all;
  double travel = 0;
  const Thumbnail* last = nullptr;
  for (const Shortlist& list : lists) {
    if (list.candidates.empty()) continue;
    if (last != nullptr) travel += motion_between(*last, list.first);
    for (const Candidate& candidate : list.candidates) all.emplace_back(candidate).travel += travel;
    travel += list.travel;
    last = &list.last;
  }
  // Longer steps would open gaps, so only the limit on all frames calls for them.
  constexpr double kLongestStep = kFastMotion / 2;
  double step = std::clamp(travel / wanted / 2, kLeastMotion, kLongestStep);
  for (;; step *= 1.02) {
    const std::vector<Candidate> chosen = sharpest_each(all, step);
    if (static_cast<double>(chosen.size()) <= (step < kLongestStep ? wanted : kMostWanted)) {
      return without_blur(chosen);
    }
  }
}

}  // namespace splat::capture
