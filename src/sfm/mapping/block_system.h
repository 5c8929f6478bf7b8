// A sparse, symmetric, positive definite system of small square blocks.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sfm/mapping/algebra.h"

namespace splat::sfm {

class TiledCholesky;
template <int kSide>
class Preconditioner;

// For each row of blocks, the columns that are not zero, ascending, and ending with its own.
using BlockPattern = std::vector<std::vector<uint32_t>>;

// Of 3 or 6 unknowns a block. Sums have a fixed order, whatever the threads.
template <int kSide>
class BlockSystem {
 public:
  using Block = Matrix<kSide>;
  using Vectors = std::vector<Vector<kSide>>;

  // In its columns, how a row's unknowns change when it and its neighbours move as one, at next to
  // no cost. By default each unknown changes alike in all.
  static constexpr int kMotions = kSide == 3 ? 4 : 8;
  using Motions = Matrix<kSide, kMotions>;

  // It is factorised if that takes at most `affordable` multiplications, and otherwise solved by
  // conjugate gradients.
  static constexpr double kAffordable = 1e10;

  explicit BlockSystem(BlockPattern pattern, double affordable = kAffordable);
  BlockSystem(const BlockSystem&) = delete;
  BlockSystem& operator=(const BlockSystem&) = delete;
  ~BlockSystem();

  [[nodiscard]] size_t size() const { return pattern_.size(); }
  [[nodiscard]] std::span<const uint32_t> columns(size_t row) const { return pattern_[row]; }
  // One for each of those.
  [[nodiscard]] std::span<Block> blocks(size_t row) { return rows_[row]; }
  [[nodiscard]] std::span<const Block> blocks(size_t row) const { return rows_[row]; }
  [[nodiscard]] Block& at(size_t row, uint32_t column) {
    return rows_[row][std::ranges::lower_bound(pattern_[row], column) - pattern_[row].begin()];
  }

  // These only speed up conjugate gradients.
  [[nodiscard]] Motions& motions(size_t row) { return motions_[row]; }
  [[nodiscard]] const Motions& motions(size_t row) const { return motions_[row]; }
  // So many of the first rows are of another kind than the rest, as lenses are.
  void set_apart(size_t rows) { apart_ = rows; }
  [[nodiscard]] size_t apart() const { return apart_; }

  // Not finite if the system is not positive definite.
  [[nodiscard]] Vectors solve(const Vectors& right);

 private:
  void multiply(const Vectors& x, Vectors& product, std::span<Vectors> sums) const;
  [[nodiscard]] Vectors iterate(Vectors residual) const;

  BlockPattern pattern_;
  std::vector<std::vector<Block>> rows_;
  std::vector<Motions> motions_;
  size_t apart_ = 0;
  std::unique_ptr<TiledCholesky> cholesky_;
  std::unique_ptr<Preconditioner<kSide>> preconditioner_;
};

}  // namespace splat::sfm
