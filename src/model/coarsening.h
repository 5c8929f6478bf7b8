// Fewer splats that look like a blurred picture of many.
#pragma once

#include <vector>

#include "model/splats.h"

namespace splat {

// Merges near neighbours of like shape and colour, the least visible first. A merged splat has the
// mean and covariance of all that went into it, which count by their opacity times their area.
// It takes one thread, so give it a leaf of `split_space`. Values must be finite.
class Coarsening {
 public:
  explicit Coarsening(const Splats& splats);

  // To that many splats, or one if it is 0. Each call goes on from the last.
  void reduce_to(size_t count);

  [[nodiscard]] size_t size() const { return clusters_.size(); }
  [[nodiscard]] Splats splats() const;  // Neighbours in the list are near in space.
  // The root mean square distance from an original splat to the one that stands for it.
  [[nodiscard]] double error() const;

  struct Covariance {
    Vec3d diagonal;
    Vec3d off;  // yz, zx and xy.
  };
  struct Cluster {
    Vec3d mean;
    Covariance covariance;
    Vec3f colour;
    uint32_t row;  // Of `sh_`.
    double mass;
  };

 private:
  void merge_pairs(size_t most);
  void absorb(Cluster& cluster, const Cluster& other);

  int sh_degree_;
  bool antialiased_;
  std::vector<Cluster> clusters_;
  std::vector<Vec3f> sh_;
  double dilation_ = 0;
  double mass_ = 0;
  double scatter_ = 0;
  int rounds_ = 0;
};

}  // namespace splat
