// Union-find.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace splat {

class Components {
 public:
  explicit Components(size_t count) : parents_(count), sizes_(count, 1) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  uint32_t root(uint32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  uint32_t size(uint32_t member) { return sizes_[root(member)]; }

  // False if they were joined already.
  bool join(uint32_t a, uint32_t b) {
    a = root(a);
    b = root(b);
    if (a == b) return false;
    if (sizes_[a] < sizes_[b]) std::swap(a, b);
    parents_[b] = a;
    sizes_[a] += sizes_[b];
    return true;
  }

  // The root of the first of the largest.
  uint32_t largest() {
    uint32_t best = 0;
    for (uint32_t i = 1; i < parents_.size(); ++i) best = size(i) > size(best) ? i : best;
    return root(best);
  }

 private:
  std::vector<uint32_t> parents_;
  std::vector<uint32_t> sizes_;
};

}  // namespace splat
