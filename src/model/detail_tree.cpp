#include "model/detail_tree.h"

#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <exception>
#include <optional>
#include <utility>

#include "base/parallel.h"
#include "model/coarsening.h"
#include "model/edit.h"

namespace splat {
namespace {

Bounds one_sigma_bounds(const Splats& splats) {
  Bounds bounds;
  for (size_t i = 0; i < splats.size(); ++i) {
    const Mat3<double> turn = rotation_matrix(unit_rotation(splats.rotations[i]));
    const Vec3d scales = each_of(splats.log_scales[i], scale_of).as<double>();
    const Vec3d reach{length(turn.x * scales), length(turn.y * scales), length(turn.z * scales)};
    for (const double side : {-1, 1})
      bounds.include(each_of(splats.means[i].as<double>() + side * reach, finite_float));
  }
  return bounds;
}

// What is left of a leaf, for the next level.
using Rest = std::optional<Coarsening>;

class PieceMaker {
 public:
  PieceMaker(const Splats& splats, const DetailTree& tree,
             const std::function<void(const Piece&)>& visit)
      : splats_(splats), tree_(tree), visit_(visit) {}

  void make_all() {
    std::vector<Rest> remains(tree_.leaves().size());
    make(tree_.levels() - 1, 0, remains);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void make(int level, size_t index, std::span<Rest> remains) {
    if (level > 0) {
      const size_t half = remains.size() / 2;
      parallel_each(2, [&](size_t side) {
        make(level - 1, 2 * index + side, remains.subspan(side * half, half));
      });
    }
    if (has_failed_) return;
    // An exception that got out would cancel the loops of other pieces, whose callers go on.
    try {
      // Or a thread that waits in here would begin another piece, while it holds this one.
      tbb::this_task_arena::isolate([&] { finish(level, index, remains); });
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void finish(int level, size_t index, std::span<Rest> remains) const {
    Piece piece{level, index, index * remains.size(), std::vector<Piece::Run>(remains.size()),
                Splats(0, splats_.sh_degree)};
    piece.splats.antialiased = splats_.antialiased;
    std::vector<Splats> parts(remains.size());
    parallel_each(parts.size(), [&](size_t k) {
      Rest& rest = remains[k];
      parts[k] = rest ? rest->splats() : gathered(splats_, tree_.leaves()[piece.first_leaf + k]);
      piece.runs[k] = {0, parts[k].size(), one_sigma_bounds(parts[k]), rest ? rest->error() : 0};
      if (level + 1 == tree_.levels()) return;
      if (!rest) rest.emplace(parts[k]);
      rest->reduce_to(rest->size() / 2);
    });
    size_t count = 0;
    for (Piece::Run& run : piece.runs) run.offset = std::exchange(count, count + run.count);
    reserve(piece.splats, count);
    for (Splats& part : parts) append(piece.splats, std::exchange(part, {}));
    visit_(piece);
  }

  const Splats& splats_;
  const DetailTree& tree_;
  const std::function<void(const Piece&)>& visit_;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

DetailTree::DetailTree(const Splats& splats, std::vector<uint32_t> members, size_t piece_splats)
    : splats_(splats) {
  // Small leaves let a viewer spend its splats well, but each lengthens a file's index.
  constexpr size_t kLeavesPerPiece = 16;
  constexpr int kMostDepth = 10;
  const auto depth_for = [&](size_t most) {
    int depth = 0;
    while (std::max<size_t>(most, 2) << depth < members.size()) ++depth;
    return depth;
  };
  levels_ += depth_for(piece_splats);
  const int depth =
      std::max(levels_ - 1, std::min(depth_for(piece_splats / kLeavesPerPiece), kMostDepth));
  leaves_ = split_space(splats.means, std::move(members), depth);
}

void DetailTree::make_pieces(const std::function<void(const Piece&)>& visit) const {
  PieceMaker(splats_, *this, visit).make_all();
}

}  // namespace splat
