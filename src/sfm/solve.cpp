#include "sfm/solve.h"

#include <fmt/format.h>

#include "base/ranges.h"
#include "base/system.h"
#include "sfm/mapping/mapper.h"
#include "sfm/matching/pairs.h"

namespace splat::sfm {

namespace {

// Few pictures give few points. Twice the features take four times as long to match, which only a
// card does not notice.
FeatureOptions features_for(const Shoot& shoot, const SolveOptions& options) {
  constexpr size_t kFewPictures = 64;
  FeatureOptions features{.memory = options.memory, .sizes = mapped(shoot.lenses, &LensHint::size)};
  if (options.card && shoot.lens_of.size() <= kFewPictures) features.count *= 2;
  return features;
}

}  // namespace

size_t least_card_bytes(const Shoot& shoot, const SolveOptions& options) {
  return least_card_bytes(features_for(shoot, options));
}

Reconstruction solve(const Shoot& shoot, const ReadPicture& read, const SolveOptions& options,
                     Finished& finished, const Watchers& watchers) {
  const auto tick_of = [&](std::string_view stage) -> Tick {
    return [&watchers, stage](double done) { watchers.progress(stage, done); };
  };
  if (!finished.features) {
    finished.features = find_features(shoot.lens_of.size(), read, features_for(shoot, options),
                                      options.card, tick_of("features"));
    size_t count = 0;
    for (const Features& each : *finished.features) count += each.keypoints.size();
    watchers.finished("features", fmt::format("Found {} features", count));
  }
  const std::span<Features> features = *finished.features;
  if (!finished.matches) {
    const std::unique_ptr<Matcher> matcher = make_matcher(features, options.card, options.memory);
    const std::vector<Pair> pairs =
        choose_pairs(features, shoot.whereabouts, *matcher, tick_of("pairs"));
    watchers.finished("pairs", fmt::format("Chose {} pairs", pairs.size()));
    finished.matches = matcher->match(pairs, tick_of("matching"));
    watchers.finished("matching", fmt::format("Matched {} pairs", pairs.size()));
  }
  // They are most of the memory so far.
  for (Features& each : features) each.descriptors = std::vector<Descriptor>();
  platform::return_free_memory();
  Reconstruction model = map_pictures(shoot, features, *finished.matches, options.seed, watchers);
  platform::return_free_memory();
  return model;
}

}  // namespace splat::sfm
