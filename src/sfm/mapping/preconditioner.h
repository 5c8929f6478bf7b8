// A preconditioner of two levels. Clusters of closely tied rows are each solved alone, and a coarse
// system moves them against each other. So the steps of conjugate gradients do not grow in number
// with the width of a survey, as they do with the diagonal blocks alone.
#pragma once

#include "sfm/mapping/tiled_cholesky.h"

namespace splat::sfm {

template <int kSide>
class Preconditioner {
 public:
  using System = BlockSystem<kSide>;
  using Vectors = typename System::Vectors;

  // Chooses the clusters by the values that the system has now.
  explicit Preconditioner(const System& system);

  // For its later values.
  void factorise(const System& system);
  void apply(const Vectors& residual, Vectors& result) const;

 private:
  static constexpr int kMotions = System::kMotions;

  struct Cluster {
    std::vector<uint32_t> rows;  // Ascending.
    Eigen::LLT<Eigen::MatrixXd> factor;
    std::vector<Matrix<kMotions>> coarse;  // For its row of `coarse_pattern_`.
  };
  // A block of the lower triangle.
  struct Entry {
    uint32_t row, index;
  };

  void set_basis(const System& system, const Cluster& cluster);
  void sum_blocks(const System& system, uint32_t index);

  std::vector<uint32_t> cluster_of_, place_in_cluster_;
  std::vector<Cluster> clusters_;
  // For each cluster, the blocks that tie it to itself and to earlier ones.
  std::vector<std::vector<Entry>> entries_;
  std::vector<typename System::Motions> basis_;  // Orthonormal within each cluster.
  BlockPattern coarse_pattern_;
  std::unique_ptr<TiledCholesky> coarse_;
};

}  // namespace splat::sfm
