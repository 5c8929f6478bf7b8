// Finds the solids that a ray meets, through a tree of bounding boxes.
#pragma once

#include <span>
#include <vector>

#include "data/sample/shapes.h"

namespace splat::sample {

class SolidTree {
 public:
  explicit SolidTree(std::vector<Solid> solids);  // At least one.

  [[nodiscard]] Hit first_hit(const Ray& ray) const;
  // Whether the ray meets a solid other than `except` within `reach`.
  [[nodiscard]] bool is_blocked(const Ray& ray, float reach = kNever, int except = -1) const;

 private:
  static constexpr int kBranches = 4;
  static constexpr int kMostDepth = 32;
  using Lanes = float __attribute__((vector_size(sizeof(float) * kBranches)));

  // A lane for each branch. A branch is a node's index, or the complement of a solid's.
  struct Node {
    Lanes sides[3][2];  // Low and high, on each axis.
    int branches[kBranches];
  };

  int add_branch(std::span<int> members, int depth);
  template <class Visit>
  void walk(const Ray& ray, const float& reach, const Visit& is_done) const;

  std::vector<Solid> solids_;
  std::vector<Node> nodes_;
};

}  // namespace splat::sample
