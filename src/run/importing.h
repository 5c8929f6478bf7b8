// What `train` and `poses` share in finding the poses of videos and bare photos.
#pragma once

#include <future>

#include "config/settings.h"
#include "run/observer.h"
#include "sfm/import/import.h"

namespace splat {

// Of --sfm, if that was given.
std::optional<capture::Solver> solver_named(const std::string& name);

// Gives the CUDA card that the settings ask for, and waits for it to start. Throws if it is asked
// for by name and cannot be used. Poses are found on the CPU with any other device.
std::optional<int> card_for_poses(const Settings& settings);

// So that a device that fails to start ends the search early. It does not wait.
template <class Result>
void throw_if_failed(const std::shared_future<Result>& starting) {
  if (starting.wait_for(std::chrono::seconds(0)) == std::future_status::ready) starting.get();
}

// Follows the search beside the observer. Any may be empty, and may throw to end it.
struct PoseWatch {
  std::function<void(double fraction, std::string_view text)> progress;
  std::function<void(sfm::Glimpse)> glimpse;
};

// Into `folder`, or if that is empty where they are kept, unless they are there.
capture::Kept find_poses(const capture::Source& source, const fs::path& folder,
                         const capture::ImportOptions& options, Observer& observer,
                         const PoseWatch& watch);

}  // namespace splat
