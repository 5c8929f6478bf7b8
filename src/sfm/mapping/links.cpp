#include "sfm/mapping/links.h"

#include <numeric>

#include "base/parallel.h"
#include "base/ranges.h"

namespace splat::sfm {
namespace {

// In grains. The first allows for a lens that is only roughly known.
constexpr double kLinkLimit = 2;
constexpr double kRelinkLimit = 1.5;
constexpr size_t kJudgedMatches = 160;

class KeypointRays {
 public:
  KeypointRays(const Evidence& evidence, const Model& model) : rays_(evidence.features.size()) {
    parallel_each(rays_.size(), [&](size_t picture) {
      rays_[picture] = mapped(evidence.features[picture].keypoints, [&](const Keypoint& at) {
        return Vector3d(model.optic(picture).ray({at.x, at.y}));
      });
    });
  }

  [[nodiscard]] RayPair of(Pair pair, Match match) const {
    return {rays_[pair.a][match.a], rays_[pair.b][match.b]};
  }
  [[nodiscard]] std::vector<Match> admitted(const PairMatches& all, const Epipolar& judge) const {
    std::vector<Match> inliers = all.matches;
    std::erase_if(inliers, [&](Match match) { return !judge.admits(of(all.pair, match)); });
    return inliers;
  }

 private:
  std::vector<std::vector<Vector3d>> rays_;
};

double grain_angle_of(const Model& model, Pair pair) {
  return (model.optic(pair.a).grain_angle() + model.optic(pair.b).grain_angle()) / 2;
}

Link link_pair(const PairMatches& all, const KeypointRays& rays, double limit, Random random) {
  Link link{all.pair};
  if (all.matches.size() < kFewestInliers) return link;
  const auto judged = mapped(spread_sample(all.matches, kJudgedMatches),
                             [&](Match match) { return rays.of(all.pair, match); });
  // Any five fit, and a few more do by chance.
  const size_t needed = std::max(kFewestInliers, 8 + all.matches.size() / 5);
  const double trials =
      trials_for(static_cast<double>(needed) / static_cast<double>(all.matches.size()), 5);
  const auto found = find_relative_pose(judged, limit, random,
                                        static_cast<int>(std::clamp(trials / 2, 12.0, 150.0)));
  if (!found) return link;
  std::vector<Match> inliers = rays.admitted(all, {found->b_from_a, limit});
  if (inliers.size() < needed) return link;
  const auto fitted =
      mapped(spread_sample(inliers, 48), [&](Match match) { return rays.of(all.pair, match); });
  link.parallax = parallax_of(fitted, found->b_from_a.rotation) * kLinkLimit / limit;
  link.inliers = std::move(inliers);
  link.relative = *found;
  return link;
}

}  // namespace

std::vector<Link> link_pairs(const Evidence& evidence, const Model& model, Random random,
                             const Tick& tick) {
  constexpr size_t kBatch = 1024;
  const KeypointRays rays(evidence, model);
  std::vector<Link> links(evidence.matches.size());
  for (size_t first = 0; first < links.size(); first += kBatch) {
    tick(static_cast<double>(first) / static_cast<double>(links.size()));
    parallel_each(std::min(kBatch, links.size() - first), [&](size_t within) {
      const PairMatches& all = evidence.matches[first + within];
      links[first + within] = link_pair(all, rays, kLinkLimit * grain_angle_of(model, all.pair),
                                        random.at(all.pair.a).at(all.pair.b));
    });
  }
  return links;
}

std::vector<Link> relink_pairs(const Evidence& evidence, const Model& model,
                               std::span<const Link> links) {
  const KeypointRays rays(evidence, model);
  std::vector<Link> judged(links.begin(), links.end());
  parallel_each(judged.size(), [&](size_t i) {
    Link& link = judged[i];
    const auto [a, b] = link.pair;
    if (!model.poses[a] || !model.poses[b]) return;
    const PairMatches& all = evidence.matches[i];
    const size_t needed = std::max({size_t{6}, link.inliers.size() / 2, all.matches.size() / 4});
    link.inliers = rays.admitted(all, {model.poses[b]->from(*model.poses[a]),
                                       kRelinkLimit * grain_angle_of(model, link.pair)});
    if (link.inliers.size() < needed) link.inliers.clear();
  });
  return judged;
}

void thin_out(std::span<Link> links) {
  constexpr uint16_t kCoarse = 1000;
  constexpr ptrdiff_t kEnough = 60;
  const auto is_fine = [](Match match) { return std::min(match.a, match.b) >= kCoarse; };
  parallel_each(links.size(), 64, [&](size_t i) {
    std::vector<Match>& inliers = links[i].inliers;
    if (std::ssize(inliers) - std::ranges::count_if(inliers, is_fine) >= kEnough)
      std::erase_if(inliers, is_fine);
  });
}

std::vector<Match> spread_sample(std::span<const Match> matches, size_t most) {
  const size_t count = matches.size();
  auto stride = static_cast<size_t>(static_cast<double>(count) / std::numbers::phi);
  while (count > 0 && std::gcd(stride, count) != 1) ++stride;
  std::vector<Match> sample(std::min(most, count));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = matches[i * stride % count];
  return sample;
}

std::vector<size_t> strongest_at(size_t pictures, std::span<const Link> links) {
  std::vector<size_t> strongest(pictures);
  for (const Link& link : links) {
    for (const uint32_t i : {link.pair.a, link.pair.b})
      strongest[i] = std::max(strongest[i], link.inliers.size());
  }
  return strongest;
}

std::vector<uint32_t> strongest_first(std::span<const Link> links) {
  std::vector<uint32_t> order;
  for (uint32_t i = 0; i < links.size(); ++i) {
    if (!links[i].inliers.empty()) order.push_back(i);
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](uint32_t i) { return links[i].inliers.size(); });
  return order;
}

}  // namespace splat::sfm
