// A sparse, symmetric, positive definite system of small square blocks.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sfm/mapping/algebra.h"

namespace splat::sfm {

class TiledCholesky;

// For each row of blocks, the columns that are not zero, ascending, and ending with its own.
using BlockPattern = std::vector<std::vector<uint32_t>>;

// Of 3 or 6 unknowns a block. Sums have a fixed order, whatever the threads.
template <int kSide>
class BlockSystem {
 public:
  using Block = Matrix<kSide>;
  using Vectors = std::vector<Vector<kSide>>;

  // A factorisation may take this many multiplications for each block of unknowns. A pattern that
  // needs more is well connected, and conjugate gradients settle soon in it.
  static constexpr double kAffordable = 1.5e7;

  explicit BlockSystem(BlockPattern pattern, double affordable = kAffordable);
  BlockSystem(const BlockSystem&) = delete;
  BlockSystem& operator=(const BlockSystem&) = delete;
  ~BlockSystem();

  [[nodiscard]] size_t size() const { return pattern_.size(); }
  [[nodiscard]] std::span<const uint32_t> columns(size_t row) const { return pattern_[row]; }
  // One for each of those.
  [[nodiscard]] std::span<Block> blocks(size_t row) { return rows_[row]; }
  [[nodiscard]] Block& at(size_t row, uint32_t column) {
    return rows_[row][std::ranges::lower_bound(pattern_[row], column) - pattern_[row].begin()];
  }

  // Not finite if the system is not positive definite.
  [[nodiscard]] Vectors solve(const Vectors& right);

 private:
  void multiply(const Vectors& x, Vectors& product) const;
  [[nodiscard]] Vectors iterate(Vectors residual) const;

  BlockPattern pattern_;
  std::vector<std::vector<Block>> rows_;
  std::unique_ptr<TiledCholesky> cholesky_;
};

}  // namespace splat::sfm
