// A sparse Cholesky factorisation in dense tiles, which threads can share.
#pragma once

#include <functional>

#include "sfm/mapping/block_system.h"

namespace splat::sfm {

class TiledCholesky {
 public:
  // For blocks of `side` unknowns. Null if it would take more multiplications than `affordable`.
  static std::unique_ptr<TiledCholesky> plan(const BlockPattern& pattern, int side,
                                             double affordable);

  // `row` gives the blocks of a row, one after another, each by columns.
  void factorise(const BlockPattern& pattern, const std::function<const double*(size_t)>& row);
  // Replaces the right side with the solution.
  void solve(double* values) const;

 private:
  static constexpr int kTile = 48;
  using Tile = Matrix<kTile>;

  // A column of tiles, from the diagonal down. There the factor's inverse is kept.
  struct Column {
    std::vector<uint32_t> rows;
    std::vector<Tile> tiles;

    Tile& at(uint32_t row) { return tiles[std::ranges::lower_bound(rows, row) - rows.begin()]; }
  };

  void eliminate(Column& column);

  int side_ = 0;
  std::vector<uint32_t> places_;  // Of each block's first unknown, in the order of elimination.
  std::vector<Column> columns_;
};

}  // namespace splat::sfm
