#include "sfm/mapping/preconditioner.h"

#include "base/components.h"
#include "base/parallel.h"
#include "base/ranges.h"

namespace splat::sfm {
namespace {

// Joins the strongest ties first, while the clusters stay small.
template <int kSide>
Components cluster_rows(const BlockSystem<kSide>& system) {
  constexpr size_t kStrongest = 12;  // Of each row's ties.
  const size_t most = std::max<size_t>(24, system.size() / 2000);
  struct Tie {
    double weakness;
    uint32_t row, column;
  };
  const auto is_stronger = [](const Tie& a, const Tie& b) {
    return std::tie(a.weakness, a.row, a.column) < std::tie(b.weakness, b.row, b.column);
  };
  std::vector<std::vector<Tie>> of_row(system.size());
  parallel_each(system.size(), 16, [&](uint32_t row) {
    std::vector<Tie>& ties = of_row[row];
    for (size_t i = 0; i + 1 < system.columns(row).size(); ++i) {
      const uint32_t column = system.columns(row)[i];
      const double weakness = system.blocks(row).back().norm() *
                              system.blocks(column).back().norm() /
                              system.blocks(row)[i].squaredNorm();
      if (column >= system.apart() && std::isfinite(weakness))
        ties.push_back({weakness, row, column});
    }
    std::ranges::sort(ties, is_stronger);
    ties.resize(std::min(ties.size(), kStrongest));
  });
  std::vector<Tie> ties;
  for (const std::vector<Tie>& some : of_row) ties.insert(ties.end(), some.begin(), some.end());
  std::ranges::sort(ties, is_stronger);

  Components clusters(system.size());
  // Growing all at one pace keeps them round.
  for (size_t limit = 2; limit < 2 * most; limit *= 2) {
    for (const auto& [weakness, row, column] : ties) {
      if (clusters.size(row) + clusters.size(column) <= std::min(limit, most))
        clusters.join(row, column);
    }
  }
  // Where each picture has its own lens, runs of those go together.
  const size_t run = std::min(1 + system.apart() / 32, most);
  for (uint32_t row = 0; row < system.apart(); ++row) clusters.join(row, row - row % run);
  return clusters;
}

}  // namespace

template <int kSide>
Preconditioner<kSide>::Preconditioner(const System& system)
    : cluster_of_(system.size()), place_in_cluster_(system.size()), basis_(system.size()) {
  Components parts = cluster_rows(system);
  std::vector<uint32_t> of_root(system.size(), UINT32_MAX);
  for (uint32_t row = 0; row < system.size(); ++row) {
    uint32_t& cluster = of_root[parts.root(row)];
    if (cluster == UINT32_MAX) {
      cluster = clusters_.size();
      clusters_.emplace_back();
    }
    cluster_of_[row] = cluster;
    place_in_cluster_[row] = clusters_[cluster].rows.size();
    clusters_[cluster].rows.push_back(row);
  }
  entries_.resize(clusters_.size());
  coarse_pattern_.resize(clusters_.size());
  for (uint32_t row = 0; row < system.size(); ++row) {
    for (uint32_t i = 0; i < system.columns(row).size(); ++i) {
      const auto [low, high] = std::minmax(cluster_of_[row], cluster_of_[system.columns(row)[i]]);
      entries_[high].push_back({row, i});
      coarse_pattern_[high].push_back(low);
    }
  }
  parallel_each(clusters_.size(), [&](size_t i) {
    std::vector<uint32_t>& columns = coarse_pattern_[i];
    std::ranges::sort(columns);
    columns.erase(std::ranges::unique(columns).begin(), columns.end());
  });
  coarse_ = TiledCholesky::plan(coarse_pattern_, kMotions, INFINITY);
}

// By Gram and Schmidt. A motion that the earlier ones make up becomes zero.
template <int kSide>
void Preconditioner<kSide>::set_basis(const System& system, const Cluster& cluster) {
  const auto dot = [&](int a, int b) {
    double sum = 0;
    for (const uint32_t row : cluster.rows) sum += basis_[row].col(a).dot(basis_[row].col(b));
    return sum;
  };
  for (const uint32_t row : cluster.rows) basis_[row] = system.motions(row);
  for (int motion = 0; motion < kMotions; ++motion) {
    const double whole = dot(motion, motion);
    for (int earlier = 0; earlier < motion; ++earlier) {
      const double along = dot(motion, earlier);
      for (const uint32_t row : cluster.rows)
        basis_[row].col(motion) -= along * basis_[row].col(earlier);
    }
    const double left = dot(motion, motion);
    const double factor = left > 1e-14 * whole ? 1 / std::sqrt(left) : 0;
    for (const uint32_t row : cluster.rows) basis_[row].col(motion) *= factor;
  }
}

template <int kSide>
void Preconditioner<kSide>::sum_blocks(const System& system, uint32_t index) {
  Cluster& cluster = clusters_[index];
  const std::vector<uint32_t>& others = coarse_pattern_[index];
  cluster.coarse.assign(others.size(), Matrix<kMotions>::Zero());
  const auto side = static_cast<Eigen::Index>(kSide * cluster.rows.size());
  Eigen::MatrixXd own = Eigen::MatrixXd::Zero(side, side);
  for (const auto [row, i] : entries_[index]) {
    const uint32_t column = system.columns(row)[i];
    const Matrix<kSide>& block = system.blocks(row)[i];
    const Matrix<kMotions> part =
        basis_[row].transpose().lazyProduct(block.lazyProduct(basis_[column]).eval());
    const uint32_t other = std::min(cluster_of_[row], cluster_of_[column]);
    Matrix<kMotions>& sum =
        cluster.coarse[std::ranges::lower_bound(others, other) - others.begin()];
    if (cluster_of_[row] == index) sum += part;
    if (cluster_of_[column] == index && column != row) sum += part.transpose();
    if (other != index) continue;
    own.block<kSide, kSide>(kSide * place_in_cluster_[row], kSide * place_in_cluster_[column]) =
        block;
  }
  auto diagonal = cluster.coarse.back().diagonal().array();
  diagonal = (diagonal > 0).select(diagonal * (1 + 1e-10), 1);
  cluster.factor.compute(own);
}

template <int kSide>
void Preconditioner<kSide>::factorise(const System& system) {
  parallel_each(clusters_.size(), [&](size_t i) { set_basis(system, clusters_[i]); });
  parallel_each(clusters_.size(), [&](uint32_t i) { sum_blocks(system, i); });
  coarse_->factorise(coarse_pattern_, [&](size_t i) { return clusters_[i].coarse.front().data(); });
}

template <int kSide>
void Preconditioner<kSide>::apply(const Vectors& residual, Vectors& result) const {
  std::vector<Vector<kMotions>> coarse(clusters_.size(), Vector<kMotions>::Zero());
  // The first task is the coarse system, which one thread solves while the others do the clusters.
  parallel_each(1 + clusters_.size(), [&](size_t task) {
    if (task == 0) {
      for (size_t row = 0; row < residual.size(); ++row)
        coarse[cluster_of_[row]].noalias() += basis_[row].transpose() * residual[row];
      coarse_->solve(coarse.front().data());
      return;
    }
    const Cluster& cluster = clusters_[task - 1];
    Eigen::VectorXd own(kSide * cluster.rows.size());
    for (const uint32_t row : cluster.rows)
      own.segment<kSide>(kSide * place_in_cluster_[row]) = residual[row];
    cluster.factor.solveInPlace(own);
    for (const uint32_t row : cluster.rows)
      result[row] = own.segment<kSide>(kSide * place_in_cluster_[row]);
  });
  parallel_each(result.size(), 512, [&](size_t row) {
    result[row].noalias() += basis_[row] * coarse[cluster_of_[row]];
  });
}

template class Preconditioner<3>;
template class Preconditioner<6>;

}  // namespace splat::sfm
