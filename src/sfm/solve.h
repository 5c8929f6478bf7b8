// Structure from motion: from pictures to their lenses, their poses and the points that they show.
#pragma once

#include <string_view>

#include "sfm/features/features.h"
#include "sfm/reconstruction.h"

namespace splat::sfm {

// The slow stages' results, each set once it is whole. solve() skips those that it is given.
// Descriptors are dropped once there are matches.
struct Finished {
  std::optional<std::vector<Features>> features;
  std::optional<std::vector<PairMatches>> matches;
};

struct SolveOptions {
  std::optional<int> card;  // A CUDA card's index, or else the CPU.
  uint64_t seed = 0;
  MemoryLimits memory;
};

// The least of the card's memory that will do.
size_t least_card_bytes(const Shoot& shoot, const SolveOptions& options);

// A keypoint of any picture has a number of 32 bits.
inline constexpr size_t kMostPictures = (size_t{1} << 32) / kMostFeatures;

// In order. The names are those of import.json.
inline constexpr std::array<std::string_view, 6> kStages{"features",  "pairs",   "matching",
                                                         "two_views", "placing", "adjusting"};

// Each is called on solve()'s thread, and may throw to stop it.
struct Watchers {
  // Several times a second, with the share of that stage that is done.
  std::function<void(std::string_view stage, double done)> progress;
  // With what came of it, such as "Matched 1200 pairs".
  std::function<void(std::string_view stage, std::string_view result)> finished;
  std::function<void(Glimpse)> glimpse;  // May be empty.
};

// Gives the largest model that passes its audit, which may have no picture at all.
Reconstruction solve(const Shoot& shoot, const ReadPicture& read, const SolveOptions& options,
                     Finished& finished, const Watchers& watchers);

}  // namespace splat::sfm
