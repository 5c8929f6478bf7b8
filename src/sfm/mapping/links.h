// Two-view geometry: the pairs whose matches fit one relative pose.
#pragma once

#include "sfm/mapping/model.h"
#include "sfm/mapping/relative_pose.h"

namespace splat::sfm {

inline constexpr size_t kFewestInliers = 15;
// A link with less parallax says nothing of depth.
inline constexpr double kNoParallax = 3;

struct Link {
  Pair pair{};
  std::vector<Match> inliers;
  RelativePose relative;
  // How far a quarter of the inliers are from where a mere turn would put them, in grains.
  double parallax = 0;
};

// By a lens for each picture of the pair.
inline RayPair rays_of(const Evidence& evidence, Pair pair, Match match, const Optic& a,
                       const Optic& b) {
  return {a.ray(evidence.pixel(pair.a, match.a)), b.ray(evidence.pixel(pair.b, match.b))};
}
inline RayPair rays_of(const Evidence& evidence, Pair pair, Match match, const Model& model) {
  return rays_of(evidence, pair, match, model.optic(pair.a), model.optic(pair.b));
}

// One for each of the evidence's pairs, by the model's lenses. Those that fail have no inliers.
std::vector<Link> link_pairs(const Evidence& evidence, const Model& model, Random random,
                             const Tick& tick);

// The same pairs, judged by the model's poses where it has both. `links` are link_pairs()'s. A pair
// has no inliers if the model contradicts it.
std::vector<Link> relink_pairs(const Evidence& evidence, const Model& model,
                               std::span<const Link> links);

// Leaves strong links only the inliers of coarse keypoints, which are enough for a first model.
void thin_out(std::span<Link> links);

// At most `most` of the matches, from all over the list, in an order that has no trend.
std::vector<Match> spread_sample(std::span<const Match> matches, size_t most);

// For each picture, the inliers of its strongest link.
std::vector<size_t> strongest_at(size_t pictures, std::span<const Link> links);

// The places of the links that have inliers, with the most first.
std::vector<uint32_t> strongest_first(std::span<const Link> links);

}  // namespace splat::sfm
