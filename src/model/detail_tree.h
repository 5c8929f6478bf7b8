// Levels of detail. Space is split into leaves, and each leaf has every level: 0 is the model's own
// splats, and each further one has half as many. A viewer shows one level of each leaf.
#pragma once

#include <functional>

#include "model/spatial_split.h"

namespace splat {

inline constexpr size_t kPieceSplats = 131'072;

// One level of some neighbouring leaves, which is what a file holds. Piece k of a level covers
// pieces 2k and 2k + 1 of the level below, and the coarsest level is one piece.
struct Piece {
  struct Run {
    size_t offset, count;  // In `splats`.
    Bounds bounds;         // To one standard deviation.
    double error;          // See Coarsening::error.
  };

  int level;
  size_t index;
  size_t first_leaf;
  std::vector<Run> runs;  // One for each leaf.
  Splats splats;
};

// The same for any number of threads.
class DetailTree {
 public:
  // Of some of the splats, at least one. They must be finite, and outlive the tree. A piece has
  // about half of `piece_splats` or more, and up to all.
  DetailTree(const Splats& splats, std::vector<uint32_t> members,
             size_t piece_splats = kPieceSplats);

  [[nodiscard]] int levels() const { return levels_; }
  [[nodiscard]] const Leaves& leaves() const { return leaves_; }
  [[nodiscard]] size_t pieces_in(int level) const { return size_t{1} << (levels_ - 1 - level); }

  // Calls `visit` from several threads, for each piece after the two that it covers. Only a few
  // pieces for each thread are in memory at a time.
  void make_pieces(const std::function<void(const Piece&)>& visit) const;

 private:
  const Splats& splats_;
  int levels_ = 1;
  Leaves leaves_;
};

}  // namespace splat
