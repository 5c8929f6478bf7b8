#include "data/splitting.h"

#include <algorithm>
#include <map>

#include "data/photo_record.h"
#include "splat/error.h"

namespace splat {
namespace {

constexpr size_t kHoldOutInterval = 8;

// Gives each photo that the run knows the split that it had there, and gives the others.
std::vector<Shot*> split_as_recorded(std::span<Shot* const> shots, const PhotoRecord& record) {
  std::map<uint64_t, Split> known;
  for (const Shot& shot : record.shots) {
    known[shot.id.bytes] = known[shot.id.pose] =
        shot.split == Split::kTrain ? Split::kTrain : Split::kTest;
  }
  std::vector<Shot*> others;
  for (Shot* shot : shots) {
    if (record.seen.has(shot->id)) continue;
    auto found = known.find(shot->id.pose);
    if (found == known.end()) found = known.find(shot->id.bytes);
    if (found == known.end()) {
      others.push_back(shot);
    } else {
      shot->split = found->second;
    }
  }
  return others;
}

}  // namespace

bool hold_out(std::span<Shot* const> shots, const DatasetOptions& options) {
  const auto is_held_out = [](const Shot* shot) { return shot->split != Split::kTrain; };
  if (std::ranges::any_of(shots, is_held_out)) return false;
  if (shots.size() < 2) throw UsageError("holding photos out needs at least two of them");
  std::vector<Shot*> others(shots.begin(), shots.end());
  if (options.record != nullptr) others = split_as_recorded(shots, *options.record);
  if (others.size() < shots.size() && options.relation != Relation::start) {
    // Photos that were added must not change the run's score.
    const Split split = std::ranges::any_of(shots, is_held_out) ? Split::kVal : Split::kTest;
    for (Shot* shot : others) shot->split = split;
  } else {
    for (size_t i = 0; i < others.size(); i += kHoldOutInterval) others[i]->split = Split::kTest;
  }
  return true;
}

}  // namespace splat
