// Normal equations in blocks of camera unknowns and in points, solved by eliminating the points.
#pragma once

#include "base/parallel.h"
#include "sfm/mapping/block_system.h"

namespace splat::sfm {

// Which blocks each point is tied to.
struct Ties {
  size_t block_count = 0;
  std::vector<uint32_t> starts{0};  // Into `blocks`, for each point and for the end.
  std::vector<uint32_t> blocks;     // Ascending for each point.

  [[nodiscard]] size_t points() const { return starts.size() - 1; }
  void end_point() { starts.push_back(blocks.size()); }
};

// For a step: fill in each point's couplings and call set_point(); set the cameras' own terms in
// begin_row()'s blocks and call finish_row(); call solve(); and ask for each point_step(). Points
// may be done side by side, and so may rows.
template <int kSide>
class Schur {
 public:
  using Coupling = Matrix<kSide, 3>;

  explicit Schur(Ties ties)
      : ties_(std::move(ties)),
        users_(users_of(ties_)),
        system_(pattern()),
        // NOLINTNEXTLINE(modernize-make-unique): the threads that fill it should touch it first.
        couplings_(new Coupling[ties_.blocks.size()]),
        points_(ties_.points()),
        steps_(ties_.block_count) {}

  [[nodiscard]] std::span<const uint32_t> blocks_of(size_t point) const {
    return {ties_.blocks.data() + ties_.starts[point],
            ties_.blocks.data() + ties_.starts[point + 1]};
  }
  // One for each of those blocks.
  [[nodiscard]] Coupling* couplings(size_t point) { return &couplings_[ties_.starts[point]]; }

  void set_point(size_t point, Matrix3d hessian, const Vector3d& gradient, double damping) {
    hessian.diagonal().array() += (damping + 1e-9) * hessian.trace() / 3 + 1e-30;
    const Matrix3d root = Matrix3d(hessian.llt().matrixL()).inverse();
    points_[point] = {root, root * gradient};
    for (size_t i = 0; i < blocks_of(point).size(); ++i) couplings(point)[i] *= root.transpose();
  }

  void set_apart(size_t rows) { system_.set_apart(rows); }

  BlockSystem<kSide>& begin_row(size_t row) {
    for (Matrix<kSide>& block : system_.blocks(row)) block.setZero();
    return system_;
  }

  void finish_row(size_t row, Vector<kSide> gradient, double damping) {
    const std::span<Matrix<kSide>> blocks = system_.blocks(row);
    auto diagonal = blocks.back().diagonal().array();
    // An unknown that nothing depends on stays as it is.
    diagonal = (diagonal > 0).select(diagonal * (1 + damping), 1);
    // Only the row's own columns are read, so it need not be cleared.
    const auto block_in = std::make_unique_for_overwrite<Matrix<kSide>*[]>(row + 1);
    for (size_t i = 0; i < blocks.size(); ++i) block_in[system_.columns(row)[i]] = &blocks[i];
    for (const auto [point, own] : users_[row]) {
      const Coupling left = couplings_[own];
      gradient -= left * points_[point].gradient;
      for (uint32_t other = ties_.starts[point]; other <= own; ++other) {
        subtract_product(left, couplings_[other], *block_in[ties_.blocks[other]]);
      }
    }
    steps_[row] = -gradient;
  }

  const std::vector<Vector<kSide>>& solve() { return steps_ = system_.solve(steps_); }

  [[nodiscard]] Vector3d point_step(size_t point) const {
    Vector3d sum = points_[point].gradient;
    for (uint32_t i = ties_.starts[point]; i < ties_.starts[point + 1]; ++i) {
      sum += couplings_[i].transpose() * steps_[ties_.blocks[i]];
    }
    return -points_[point].root.transpose() * sum;
  }

 private:
  struct User {
    uint32_t point, tie;
  };
  // In units in which the point's Hessian is the identity, as the couplings are.
  struct Eliminated {
    Matrix3d root;
    Vector3d gradient;
  };

  static void subtract_product(const Coupling& a, const Coupling& b, Matrix<kSide>& from) {
#pragma GCC unroll 6
    for (int x = 0; x < kSide; ++x) {
      from.col(x) -= b(x, 0) * a.col(0) + b(x, 1) * a.col(1) + b(x, 2) * a.col(2);
    }
  }

  static std::vector<std::vector<User>> users_of(const Ties& ties) {
    std::vector<std::vector<User>> users(ties.block_count);
    for (uint32_t point = 0; point < ties.points(); ++point) {
      for (uint32_t tie = ties.starts[point]; tie < ties.starts[point + 1]; ++tie) {
        users[ties.blocks[tie]].push_back({point, tie});
      }
    }
    return users;
  }

  [[nodiscard]] BlockPattern pattern() const {
    BlockPattern rows(ties_.block_count);
    parallel_each(rows.size(), [&](size_t row) {
      std::vector<bool> is_tied(row + 1);
      for (const auto [point, own] : users_[row]) {
        for (uint32_t other = ties_.starts[point]; other < own; ++other) {
          const uint32_t column = ties_.blocks[other];
          if (!is_tied[column]) rows[row].push_back(column);
          is_tied[column] = true;
        }
      }
      std::ranges::sort(rows[row]);
      rows[row].push_back(row);
    });
    return rows;
  }

  Ties ties_;
  std::vector<std::vector<User>> users_;
  BlockSystem<kSide> system_;
  std::unique_ptr<Coupling[]> couplings_;
  std::vector<Eliminated> points_;
  std::vector<Vector<kSide>> steps_;
};

}  // namespace splat::sfm
