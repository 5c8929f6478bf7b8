#include "sfm/mapping/evidence.h"

#include <bit>
#include <bitset>

#include "base/parallel.h"
#include "math/median.h"

namespace splat::sfm {
namespace {

std::vector<uint16_t> first_twins(const std::vector<Keypoint>& keypoints) {
  std::vector<std::pair<uint64_t, uint16_t>> places;
  places.reserve(keypoints.size());
  for (const Keypoint& keypoint : keypoints) {
    places.emplace_back(std::bit_cast<uint64_t>(std::array{keypoint.x, keypoint.y}), places.size());
  }
  std::ranges::sort(places);
  std::vector<uint16_t> firsts(keypoints.size());
  for (size_t i = 0, first = 0; i < places.size(); ++i) {
    if (places[i].first != places[first].first) first = i;
    firsts[places[i].second] = places[first].second;
  }
  return firsts;
}

// The tripod may have been moved between passes, so what stood still in one goes from all pairs.
// Gives the share of the keypoints that went.
template <class IsStill>
double drop_background(Evidence& evidence, const IsStill& is_still) {
  std::vector<std::vector<int>> votes;
  for (const Features& features : evidence.features) votes.emplace_back(features.keypoints.size());
  for (size_t i = 0; i < evidence.matches.size(); ++i) {
    const auto& [pair, matches] = evidence.matches[i];
    for (const Match match : matches) {
      const int vote = is_still(i, match) ? 2 : -1;
      votes[pair.a][match.a] += vote;
      votes[pair.b][match.b] += vote;
    }
  }
  parallel_each(evidence.matches.size(), [&](size_t i) {
    const Pair pair = evidence.matches[i].pair;
    std::erase_if(evidence.matches[i].matches, [&](Match match) {
      return votes[pair.a][match.a] > 0 || votes[pair.b][match.b] > 0;
    });
  });
  return median_of(votes, [](const std::vector<int>& each) {
    const auto still = std::ranges::count_if(each, [](int sum) { return sum > 0; });
    return static_cast<double>(still) / std::max<double>(std::ssize(each), 1);
  });
}

}  // namespace

void merge_twin_keypoints(Evidence& evidence) {
  std::vector<std::vector<uint16_t>> firsts(evidence.features.size());
  parallel_each(firsts.size(),
                [&](size_t i) { firsts[i] = first_twins(evidence.features[i].keypoints); });
  parallel_each(evidence.matches.size(), [&](size_t i) {
    auto& [pair, matches] = evidence.matches[i];
    std::bitset<kMostFeatures> taken_a;
    std::bitset<kMostFeatures> taken_b;
    size_t kept = 0;
    for (const Match& match : matches) {
      const Match merged{firsts[pair.a][match.a], firsts[pair.b][match.b]};
      if (taken_a[merged.a] || taken_b[merged.b]) continue;
      taken_a[merged.a] = taken_b[merged.b] = true;
      matches[kept++] = merged;
    }
    matches.resize(kept);
  });
}

void drop_still_matches(Evidence& evidence, const Model& model) {
  constexpr double kStill = 1.5;  // Grains.
  constexpr int kMany = 10;
  constexpr double kMoreThanAMark = 0.25;
  const auto is_still = [&](size_t i, Match match) {
    const Pair pair = evidence.matches[i].pair;
    return (evidence.pixel(pair.a, match.a) - evidence.pixel(pair.b, match.b)).squaredNorm() <
           square(kStill * model.optic(pair.a).grain());
  };
  std::vector<uint8_t> has_still(evidence.matches.size());
  parallel_each(has_still.size(), [&](size_t i) {
    const auto still = [&](Match match) { return is_still(i, match); };
    has_still[i] = std::ranges::count_if(evidence.matches[i].matches, still) >= kMany ? 1 : 0;
  });
  const auto matched = std::ranges::count_if(
      evidence.matches, [](const PairMatches& each) { return each.matches.size() >= kMany; });
  if (3 * std::ranges::count(has_still, 1) <= matched) return;
  evidence.is_mostly_still = drop_background(evidence, is_still) > kMoreThanAMark;
}

bool drop_shaken_matches(Evidence& evidence, const Model& model, std::span<const Link> links) {
  constexpr double kShake = 4 * kDegree;
  constexpr double kAway = 3;  // Grains.
  const auto is_shaken = [&](const Link& link) {
    return !link.inliers.empty() && link.parallax < kNoParallax &&
           turn_of(link.relative.b_from_a.rotation).norm() < kShake;
  };
  if (3 * std::ranges::count_if(links, is_shaken) <= std::ssize(strongest_first(links)))
    return false;
  const auto turns = mapped(links, [&](const Link& link) -> std::optional<Matrix3d> {
    if (!is_shaken(link)) return std::nullopt;
    return refine_rotation(
        mapped(spread_sample(link.inliers, 32),
               [&](Match match) { return rays_of(evidence, link.pair, match, model); }),
        link.relative.b_from_a.rotation);
  });
  drop_background(evidence, [&](size_t i, Match match) {
    if (!turns[i]) return false;
    const auto [a, b] = rays_of(evidence, links[i].pair, match, model);
    return (*turns[i] * a - b).norm() < kAway * model.optic(links[i].pair.b).grain_angle();
  });
  return true;
}

}  // namespace splat::sfm
