#include "sfm/mapping/rotations.h"

#include <map>

#include "base/components.h"
#include "base/parallel.h"
#include "sfm/mapping/block_system.h"

namespace splat::sfm {
namespace {

constexpr double kAgreement = 5 * kDegree;

// For each picture, its linked ones with the rotation that leads to each.
using Turns = std::vector<std::map<uint32_t, Matrix3d>>;

void add_turn(Turns& turns, const Link& link) {
  turns[link.pair.a][link.pair.b] = link.relative.b_from_a.rotation;
  turns[link.pair.b][link.pair.a] = link.relative.b_from_a.rotation.transpose();
}

// A link's inliers, times the square of the share of its triangles that close. Neighbours in
// time count for far more: a wall's twin may match better than the next picture round its corner.
std::vector<double> trust_in(const Evidence& evidence, std::span<const Link> links) {
  constexpr double kInSequence = 100;
  Turns turns(evidence.features.size());
  for (const Link& link : links) {
    if (!link.inliers.empty()) add_turn(turns, link);
  }
  std::vector<double> trust(links.size());
  parallel_each(links.size(), [&](size_t i) {
    const auto [a, b] = links[i].pair;
    double closed = 0.3;
    double all = 1;
    for (const auto& [c, c_from_a] : turns[a]) {
      const auto c_from_b = turns[b].find(c);
      if (c_from_b == turns[b].end()) continue;
      const Matrix3d around = c_from_b->second * links[i].relative.b_from_a.rotation;
      closed += around.cwiseProduct(c_from_a).sum() > 1 + 2 * std::cos(kAgreement) ? 1 : 0;
      ++all;
    }
    trust[i] = static_cast<double>(links[i].inliers.size()) * square(closed / all) *
               (evidence.are_within(links[i].pair, 3) ? kInSequence : 1);
  });
  return trust;
}

void start_from_tree(const Evidence& evidence, std::span<const Link> links, Model& model) {
  const size_t count = model.poses.size();
  const std::vector<double> trust = trust_in(evidence, links);
  std::vector<uint32_t> order = strongest_first(links);
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) { return trust[i]; });
  Components parts(count);
  Turns tree(count);
  for (const uint32_t i : order) {
    if (parts.join(links[i].pair.a, links[i].pair.b)) add_turn(tree, links[i]);
  }
  model.poses.assign(count, std::nullopt);
  std::vector<uint32_t> open{parts.largest()};
  model.poses[open[0]] = Pose{};
  while (!open.empty()) {
    const uint32_t from = open.back();
    open.pop_back();
    for (const auto& [to, turn] : tree[from]) {
      if (model.poses[to]) continue;
      model.poses[to] = Pose{turn * model.poses[from]->rotation};
      open.push_back(to);
    }
  }
}

// As a turn of the world, which grows with a turn of the world as b sees it.
Vector3d disagreement(const Link& link, const Model& model) {
  return turn_of(model.poses[link.pair.b]->rotation.transpose() * link.relative.b_from_a.rotation *
                 model.poses[link.pair.a]->rotation);
}

// One step under Geman-McClure's loss. A link counts as far as its matches fix each axis.
void average_once(std::span<const Link* const> links, double scale, BlockSystem<3>& system,
                  Model& model) {
  constexpr double kLensError = 0.2 * kDegree;
  std::vector<std::pair<Matrix3d, Vector3d>> terms(links.size());
  parallel_each(links.size(), 64, [&](size_t i) {
    const Vector3d error = disagreement(*links[i], model);
    const Matrix3d& b = model.poses[links[i]->pair.b]->rotation;
    const Matrix3d covariance = (links[i]->relative.firmness + Matrix3d::Identity()).inverse() +
                                square(kLensError) * Matrix3d::Identity();
    const double weight = square(cauchy_weight(error.squaredNorm() / square(scale)));
    terms[i] = {weight * b.transpose() * covariance.inverse() * b, error};
  });
  BlockSystem<3>::Vectors right(system.size(), Vector3d::Zero());
  for (size_t row = 0; row < system.size(); ++row)
    system.blocks(row).back() = 1e-2 * Matrix3d::Identity();
  for (size_t i = 0; i < links.size(); ++i) {
    const auto [a, b] = links[i]->pair;
    const auto& [information, error] = terms[i];
    system.blocks(a).back() += information;
    system.blocks(b).back() += information;
    system.at(b, a) = -information;
    right[a] -= information * error;
    right[b] += information * error;
  }
  const BlockSystem<3>::Vectors turns = system.solve(right);
  for (size_t i = 0; i < turns.size(); ++i) {
    if (model.poses[i] && turns[i].allFinite()) model.poses[i]->rotation *= rotation_by(turns[i]);
  }
}

}  // namespace

void average_rotations(const Evidence& evidence, std::vector<Link>& links, Model& model) {
  start_from_tree(evidence, links, model);
  std::vector<const Link*> inside;
  BlockPattern pattern(model.poses.size());
  for (const Link& link : links) {
    if (link.inliers.empty() || !model.poses[link.pair.a]) continue;
    inside.push_back(&link);
    pattern[link.pair.b].push_back(link.pair.a);
  }
  for (uint32_t row = 0; row < pattern.size(); ++row) {
    pattern[row].push_back(row);
    std::ranges::sort(pattern[row]);
  }
  BlockSystem<3> system(std::move(pattern));
  // The first scale lets a loop that has drifted close, but not a wall meet its twin.
  for (const double scale : {16, 16, 12, 8, 6, 4, 3, 2, 2, 2}) {
    average_once(inside, scale * kDegree, system, model);
  }
  Components parts(model.poses.size());
  for (Link& link : links) {
    if (link.inliers.empty()) continue;
    if (model.poses[link.pair.a] && disagreement(link, model).norm() < kAgreement) {
      parts.join(link.pair.a, link.pair.b);
    } else {
      link.inliers.clear();
    }
  }
  const uint32_t largest = parts.largest();
  for (uint32_t i = 0; i < model.poses.size(); ++i) {
    if (parts.root(i) != largest) model.poses[i].reset();
  }
}

}  // namespace splat::sfm
