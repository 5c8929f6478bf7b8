// What `train` and `poses` share in finding the poses of videos and bare photos.
#pragma once

#include <future>

#include "config/settings.h"
#include "run/observer.h"
#include "sfm/import/import.h"

namespace splat {

// Of --sfm, if that was given.
std::optional<capture::Solver> solver_named(const std::string& name);

// The CUDA card that finds the poses. With any other device that is the CPU.
struct StartingCard {
  // Throws if a card was asked for by name and cannot be used.
  std::shared_future<std::optional<int>> verdict;
  // What that is likely to be. Work begins on this guess, and begins again if it was wrong.
  std::optional<int> guess;
};

StartingCard start_card(const Settings& settings);

template <class Result>
bool is_ready(const std::shared_future<Result>& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

// Follows the search beside the observer. Any may be empty, and may throw to end it.
struct PoseWatch {
  std::function<void(double fraction, std::string_view text)> progress;
  std::function<void(sfm::Glimpse)> glimpse;
  std::function<void()> on_cpu;  // Once splat's own solver is known to have no card.
};

struct PoseRequest {
  fs::path folder;  // If it is empty they go where they are kept, unless they are there.
  std::optional<capture::Solver> solver;
  StartingCard card;
  uint64_t seed = 0;
  bool uses_masks = true;
  sfm::MemoryLimits memory;
};

capture::Kept find_poses(const capture::Source& source, const PoseRequest& request,
                         Observer& observer, const PoseWatch& watch);

}  // namespace splat
