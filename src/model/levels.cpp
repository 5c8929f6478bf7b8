#include "model/levels.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "model/detail_tree.h"
#include "model/edit.h"
#include "splat/error.h"

namespace splat {
namespace {

// Errors are judged in a picture with this shorter side, as frames shrink while a camera moves.
constexpr double kJudgedSide = 1080;
constexpr double kHarmlessError = 0.25;  // In pixels.
// What is out of sight gets some detail, in case the camera turns.
constexpr double kUnseenWeight = 1.0 / 8;
constexpr double kFieldMargin = 0.1;
constexpr double kShownWeight = 1.25;

// The pixels that a unit of length spans at the nearest point of a box.
double magnification_of(const Bounds& bounds, const Pinhole<double>& camera) {
  const Vec3d low = bounds.low.as<double>() - camera.position();
  const Vec3d high = bounds.high.as<double>() - camera.position();
  const auto reaches = [&](Vec3d inwards) {
    const Vec3d normal = inwards * camera.rotation;
    const Vec3d a = normal * low;
    const Vec3d b = normal * high;
    return greater(a.x, b.x) + greater(a.y, b.y) + greater(a.z, b.z) >= 0;
  };
  const double width = camera.width;
  const double height = camera.height;
  const bool is_seen = reaches({camera.fx, 0, camera.cx + kFieldMargin * width}) &&
                       reaches({-camera.fx, 0, (1 + kFieldMargin) * width - camera.cx}) &&
                       reaches({0, camera.fy, camera.cy + kFieldMargin * height}) &&
                       reaches({0, -camera.fy, (1 + kFieldMargin) * height - camera.cy});
  const Vec3d nearest{clamped(0.0, low.x, high.x), clamped(0.0, low.y, high.y),
                      clamped(0.0, low.z, high.z)};
  return (is_seen ? 1 : kUnseenWeight) * camera.fy * kJudgedSide / lesser(width, height) /
         greater(length(nearest), length(bounds.size()) / 20 + 1e-30);
}

}  // namespace

size_t LevelSource::finest_count() const {
  size_t count = 0;
  for (const LeafLevels& leaf : leaves_) count += leaf.steps.back().count;
  return count;
}

size_t LevelSource::coarsest_count() const {
  size_t count = 0;
  for (const LeafLevels& leaf : leaves_) count += leaf.steps.front().count;
  return count;
}

std::vector<Splats> LevelSource::read_coarsest() const {
  std::vector<Wish> wishes(leaves_.size());
  for (size_t leaf = 0; leaf < wishes.size(); ++leaf) wishes[leaf] = {leaf, 0};
  std::vector<Splats> parts;
  for (Answer& answer : read(wishes)) {
    if (!answer.splats) throw Error(answer.failure);
    parts.push_back(std::move(*answer.splats));
  }
  return parts;
}

ModelLevels::ModelLevels(Splats splats, size_t most_coarsest) : splats_(std::move(splats)) {
  std::vector<uint32_t> all(splats_.size());
  std::iota(all.begin(), all.end(), 0);
  const DetailTree tree(splats_, std::move(all), lesser(most_coarsest, kPieceSplats));
  members_ = tree.leaves();
  leaves_.resize(members_.size());
  coarse_.resize(members_.size());
  // A leaf's levels come one after another, from the finest.
  tree.make_pieces([&](const Piece& piece) {
    if (piece.level % 2 == 1 && piece.level + 1 < tree.levels()) return;
    for (size_t leaf = piece.first_leaf; const Piece::Run& run : piece.runs) {
      auto& [bounds, steps] = leaves_[leaf];
      std::vector<Splats>& coarse = coarse_[leaf++];
      if (!steps.empty() && run.count >= steps.front().count) continue;
      bounds.include(run.bounds);
      steps.insert(steps.begin(), {run.count, run.error});
      if (piece.level > 0)
        coarse.insert(coarse.begin(), sliced(piece.splats, run.offset, run.count));
    }
  });
}

std::vector<LevelSource::Answer> ModelLevels::read(std::span<const Wish> wishes) const {
  std::vector<Answer> answers(wishes.size());
  parallel_each(wishes.size(), [&](size_t k) {
    const auto [leaf, step] = wishes[k];
    answers[k].splats =
        step < coarse_[leaf].size() ? coarse_[leaf][step] : gathered(splats_, members_[leaf]);
  });
  return answers;
}

std::vector<size_t> choose_steps(std::span<const LeafLevels> leaves, std::span<const size_t> shown,
                                 const Pinhole<double>& camera, size_t budget) {
  struct Refinement {
    double error;
    size_t leaf, from;
  };
  std::vector<Refinement> refinements;
  size_t total = 0;
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const auto& [bounds, steps] = leaves[leaf];
    const double magnification = magnification_of(bounds, camera);
    total += steps.front().count;
    for (size_t from = 0; from + 1 < steps.size(); ++from) {
      const double weight = from < shown[leaf] ? kShownWeight : 1;
      const double error = weight * magnification * steps[from].error;
      if (error >= kHarmlessError) refinements.push_back({error, leaf, from});
    }
  }
  std::ranges::stable_sort(refinements, std::greater(), &Refinement::error);
  std::vector<size_t> chosen(leaves.size());
  for (const auto& [error, leaf, from] : refinements) {
    const size_t cost = leaves[leaf].steps[from + 1].count - leaves[leaf].steps[from].count;
    if (chosen[leaf] != from || total + cost > budget) continue;
    ++chosen[leaf];
    total += cost;
  }
  return chosen;
}

Splats sliced(const Splats& splats, size_t first, size_t count) {
  std::vector<uint32_t> indices(count);
  std::iota(indices.begin(), indices.end(), static_cast<uint32_t>(first));
  return gathered(splats, indices);
}

Splats joined(std::span<const Splats> parts) {
  Splats whole;
  size_t count = 0;
  for (const Splats& part : parts) {
    count += part.size();
    whole.sh_degree = std::max(whole.sh_degree, part.sh_degree);
    whole.antialiased = whole.antialiased || part.antialiased;
  }
  reserve(whole, count);
  for (const Splats& part : parts) {
    if (part.sh_degree == whole.sh_degree) {
      append(whole, part);
    } else {
      Splats raised = part;
      set_sh_degree(raised, whole.sh_degree);
      append(whole, raised);
    }
  }
  return whole;
}

}  // namespace splat
