#include "sfm/import/progress.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/clock.h"
#include "base/parallel.h"
#include "base/threads.h"

namespace splat::capture {
namespace {

// Rough core-seconds for a picture. Only their ratios matter for long, as the clock corrects them.
struct StageCost {
  std::string_view stage;
  std::string_view label;
  double cpu = 0;
  double card = 0;
  double colmap = 0;
};

constexpr std::array<StageCost, 8> kStageCosts{{
    {"photos", "reading photos"},
    {"frames", "taking frames"},
    {"features", "finding features", 0.07, 0.01, 2},
    {"pairs", "choosing pairs", 0.015, 0.003},
    {"matching", "matching", 0.15, 0.002, 3},
    {"two_views", "checking matches", 0.012, 0.012},
    {"placing", "placing cameras", 0.012, 0.025, 0.5},
    {"adjusting", "adjusting", 0.01, 0.02},
}};

StageTime clocks_now() {
  StageTime time{.seconds = monotonic_seconds()};
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval part : {usage.ru_utime, usage.ru_stime}) {
      time.cpu_seconds +=
          static_cast<double>(part.tv_sec) + 1e-6 * static_cast<double>(part.tv_usec);
    }
  }
  return time;
}

}  // namespace

Progress::Progress(const Hooks& hooks, const Source& source, Solver solver)
    : hooks_(hooks), solver_(solver), began_(clocks_now()), stage_began_(began_) {
  constexpr double kBytesPerCoreSecond = 3e6;
  constexpr size_t kFramesPerVideo = 120;
  for (const fs::path& video : source.videos) {
    expected_["frames"] += static_cast<double>(fs::file_size(video)) / kBytesPerCoreSecond;
  }
  expect_pictures(source.photos.size() + kFramesPerVideo * source.videos.size(), false);
}

void Progress::expect_copies(size_t count) {
  expected_["photos"] = 0.5 * static_cast<double>(count);
}

void Progress::expect_pictures(size_t count, bool has_card) {
  for (const StageCost& cost : kStageCosts) {
    const double own = has_card ? cost.card : cost.cpu;
    if (own == 0) continue;
    expected_[cost.stage] =
        static_cast<double>(count) * (solver_ == Solver::colmap ? cost.colmap : own);
  }
}

void Progress::show(std::string_view stage, double done) {
  if (hooks_.stop()) throw Interrupted();
  const auto now = std::ranges::find(kStageCosts, stage, &StageCost::stage);
  if (now == kStageCosts.end()) return;
  expected_now_ = expected_[now->stage];
  const double part = expected_now_ * std::clamp(done, 0.0, 1.0);
  double rest = -part;
  for (auto cost = now; cost != kStageCosts.end(); ++cost) rest += expected_[cost->stage];
  // Until much has been measured, the guess counts as some seconds of measurement.
  constexpr double kTrust = 2;
  const double passed = monotonic_seconds() - began_.seconds;
  const double left =
      rest * (passed + kTrust) / (expected_so_far_ + part + kTrust * thread_count());
  shown_ = std::max(shown_, passed / (passed + left + 1e-9));
  const bool is_long = left > 100;
  hooks_.progress(shown_,
                  fmt::format("{}, about {:.0f} {} left", now->label,
                              std::ceil(is_long ? left / 60 : left), is_long ? "min" : "s"));
}

void Progress::each(std::string_view stage, size_t count, const std::function<void(size_t)>& work) {
  const size_t batch = size_t{4} * thread_count();
  for (size_t first = 0; first < count; first += batch) {
    show(stage, static_cast<double>(first) / static_cast<double>(count));
    parallel_each(std::min(batch, count - first), [&](size_t i) {
      if (hooks_.stop()) throw Interrupted();
      work(first + i);
    });
  }
}

void Progress::finish(std::string_view stage, std::string_view result) {
  const StageTime end = clocks_now();
  const StageTime& time =
      times_.emplace_back(std::string(stage), end.seconds - stage_began_.seconds,
                          end.cpu_seconds - stage_began_.cpu_seconds);
  hooks_.note(
      fmt::format("{} in {:.1f} s ({:.1f} s of CPU).", result, time.seconds, time.cpu_seconds));
  stage_began_ = end;
  expected_so_far_ += std::exchange(expected_now_, 0);
}

}  // namespace splat::capture
