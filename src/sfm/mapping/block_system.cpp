#include "sfm/mapping/block_system.h"

#include "base/parallel.h"
#include "sfm/mapping/preconditioner.h"

namespace splat::sfm {

template <int kSide>
BlockSystem<kSide>::BlockSystem(BlockPattern pattern, double affordable)
    : pattern_(std::move(pattern)),
      rows_(size()),
      motions_(size(), Motions::Identity()),
      cholesky_(TiledCholesky::plan(pattern_, kSide, affordable)) {
  parallel_each(size(),
                [&](size_t row) { rows_[row].resize(pattern_[row].size(), Block::Zero()); });
}

template <int kSide>
BlockSystem<kSide>::~BlockSystem() = default;

template <int kSide>
auto BlockSystem<kSide>::solve(const Vectors& right) -> Vectors {
  if (!cholesky_) {
    if (!preconditioner_) preconditioner_ = std::make_unique<Preconditioner<kSide>>(*this);
    preconditioner_->factorise(*this);
    return iterate(right);
  }
  cholesky_->factorise(pattern_, [&](size_t row) { return rows_[row].front().data(); });
  Vectors solution = right;
  if (size() > 0) cholesky_->solve(solution.front().data());
  return solution;
}

// Each block is read once. Every share of the rows has its own sums for the upper triangle.
template <int kSide>
void BlockSystem<kSide>::multiply(const Vectors& x, Vectors& product,
                                  std::span<Vectors> sums) const {
  parallel_each(sums.size(), [&](size_t share) {
    Vectors& sum = sums[share];
    sum.assign(size(), Vector<kSide>::Zero());
    for (size_t row = share; row < size(); row += sums.size()) {
      Vector<kSide> own = rows_[row].back() * x[row];
      for (size_t i = 0; i + 1 < rows_[row].size(); ++i) {
        own.noalias() += rows_[row][i] * x[pattern_[row][i]];
        sum[pattern_[row][i]].noalias() += rows_[row][i].transpose() * x[row];
      }
      sum[row] += own;
    }
  });
  parallel_each(size(), 256, [&](size_t row) {
    product[row].setZero();
    for (const Vectors& sum : sums) product[row] += sum[row];
  });
}

// Conjugate gradients.
template <int kSide>
auto BlockSystem<kSide>::iterate(Vectors residual) const -> Vectors {
  constexpr int kMostSteps = 300;
  constexpr double kTolerance = 3e-3;
  const Vectors zero(size(), Vector<kSide>::Zero());
  Vectors x = zero, direction = zero, product = zero, scaled = zero;
  std::array<Vectors, 16> sums;
  const auto dot = [&](const Vectors& a, const Vectors& b) {
    double sum = 0;
    for (size_t i = 0; i < size(); ++i) sum += a[i].dot(b[i]);
    return sum;
  };
  double last = 1;
  double gained = 0;
  for (int step = 1; step <= kMostSteps; ++step) {
    preconditioner_->apply(residual, scaled);
    const double left = dot(residual, scaled);
    if (!std::isfinite(left)) return Vectors(size(), Vector<kSide>::Constant(NAN));
    if (left <= 0) break;
    for (size_t i = 0; i < size(); ++i) direction[i] = scaled[i] + left / last * direction[i];
    multiply(direction, product, sums);
    const double length = left / dot(direction, product);
    for (size_t i = 0; i < size(); ++i) {
      x[i] += length * direction[i];
      residual[i] -= length * product[i];
    }
    last = left;
    // Nash and Sofer's rule: stop when a step gains far less than the mean of all.
    gained += length * left;
    if (step * length * left < kTolerance * gained) break;
  }
  return x;
}

template class BlockSystem<3>;
template class BlockSystem<6>;

}  // namespace splat::sfm
