#include "sfm/mapping/tiled_cholesky.h"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "sfm/mapping/tile_product.h"

namespace splat::sfm {
namespace {

// For each block, its turn in an order that makes few new entries.
std::vector<uint32_t> minimum_degree_order(const BlockPattern& pattern) {
  const auto size = static_cast<int>(pattern.size());
  if (size == 0) return {};
  Eigen::SparseMatrix<float> matrix(size, size);
  for (int row = 0; row < size; ++row) {
    matrix.startVec(row);
    for (const uint32_t column : pattern[row]) matrix.insertBack(column, row) = 1;
  }
  matrix.finalize();
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  Eigen::AMDOrdering<int>()(matrix.selfadjointView<Eigen::Upper>(), order);
  std::vector<uint32_t> turns(size);
  for (int turn = 0; turn < size; ++turn) turns[order.indices()[turn]] = turn;
  return turns;
}

}  // namespace

std::unique_ptr<TiledCholesky> TiledCholesky::plan(const BlockPattern& pattern, int side,
                                                   double affordable) {
  auto plan = std::make_unique<TiledCholesky>();
  plan->side_ = side;
  plan->places_ = minimum_degree_order(pattern);
  for (uint32_t& place : plan->places_) place *= side;
  std::vector<std::set<uint32_t>> rows(divide_up<size_t>(pattern.size() * side, kTile));
  for (size_t row = 0; row < pattern.size(); ++row) {
    for (const uint32_t column : pattern[row]) {
      const auto [low, high] = std::minmax(plan->places_[row], plan->places_[column]);
      rows[low / kTile].insert(high / kTile);
    }
  }
  // Eliminating a column fills in the first one below it.
  for (const std::set<uint32_t>& own : rows) {
    affordable -= square(static_cast<double>(own.size())) / 2 * kTile * kTile * kTile;
    if (affordable < 0) return nullptr;
    if (const auto next = std::next(own.begin()); next != own.end())
      rows[*next].insert(next, own.end());
    plan->columns_.push_back({{own.begin(), own.end()}});
  }
  return plan;
}

void TiledCholesky::factorise(const BlockPattern& pattern,
                              const std::function<const double*(size_t)>& row) {
  parallel_each(columns_.size(), [&](size_t i) {
    columns_[i].tiles.assign(columns_[i].rows.size(), Tile::Zero());
    columns_[i].tiles.front().setIdentity();  // For the unknowns that pad the last tile.
  });
  parallel_each(pattern.size(), [&](size_t i) {
    const double* block = row(i);
    for (const uint32_t column : pattern[i]) {
      const auto [low, high] = std::minmax(places_[i], places_[column]);
      double* corner = &columns_[low / kTile].at(high / kTile)(high % kTile, low % kTile);
      const auto [down, across] = high == places_[i] ? std::pair(1, kTile) : std::pair(kTile, 1);
      for (int x = 0; x < side_; ++x) {
        for (int y = 0; y < side_; ++y) corner[y * down + x * across] = *block++;
      }
    }
  });
  for (Column& column : columns_) eliminate(column);
}

void TiledCholesky::eliminate(Column& column) {
  static_assert(kTile == kTileSide);
  Tile& corner = column.tiles.front();
  invert_tile_factor(corner.data());
  const size_t below = column.rows.size() - 1;
  const Tile negated = -corner;
  parallel_each(below, 2, [&](size_t i) {
    const Tile before = std::exchange(column.tiles[i + 1], Tile::Zero());
    subtract_tile_product(before.data(), negated.data(), column.tiles[i + 1].data());
  });
  // Rows i and below - 1 - i of the triangle make one row of a rectangle.
  parallel_each(divide_up<size_t>(below, 2) * (below + 1), 2, [&](size_t index) {
    size_t i = index / (below + 1);
    size_t j = index % (below + 1);
    if (j > i) {
      if (2 * i + 1 == below) return;
      j -= i + 1;
      i = below - 1 - i;
    }
    subtract_tile_product(column.tiles[i + 1].data(), column.tiles[j + 1].data(),
                          columns_[column.rows[j + 1]].at(column.rows[i + 1]).data());
  });
}

void TiledCholesky::solve(double* values) const {
  std::vector<Vector<kTile>> x(columns_.size(), Vector<kTile>::Zero());
  const auto entry = [&](size_t block) {
    return &x[places_[block] / kTile][places_[block] % kTile];
  };
  for (size_t i = 0; i < places_.size(); ++i) std::copy_n(values + i * side_, side_, entry(i));
  for (size_t k = 0; k < x.size(); ++k) {
    const auto& [rows, tiles] = columns_[k];
    x[k] = tiles[0] * x[k];
    for (size_t i = 1; i < rows.size(); ++i) x[rows[i]].noalias() -= tiles[i] * x[k];
  }
  for (size_t k = x.size(); k-- > 0;) {
    const auto& [rows, tiles] = columns_[k];
    for (size_t i = 1; i < rows.size(); ++i) x[k].noalias() -= tiles[i].transpose() * x[rows[i]];
    x[k] = tiles[0].transpose() * x[k];
  }
  for (size_t i = 0; i < places_.size(); ++i) std::copy_n(entry(i), side_, values + i * side_);
}

}  // namespace splat::sfm
