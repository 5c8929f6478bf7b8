#include "raster/cpu/blending.h"

#include "raster/cpu/kernels.h"
#include "raster/host/huge_pages.h"

namespace splat::cpu {

void blend(const Projection& view, const Bins& bins, Vec3f background, Arithmetic arithmetic,
           Frame& frame) {
  frame.arithmetic = arithmetic;
  frame.background = background;
  reshape(frame.image, view.camera.width, view.camera.height);
  frame.ends.resize(bins.tile_count());
  make_scratch(frame.blocks, bins.pair_count());
  run_tasks(bins.tile_count(), [&](size_t tile) { kernels().blend({view, bins, tile}, frame); });
}

void blend_backward(const Projection& view, const Bins& bins, const Frame& frame,
                    const Residual& residual, BackwardRange range, PairSums& sums) {
  constexpr size_t kPairsATask = 32768;
  make_scratch(sums.owners, bins.pair_count());
  make_scratch(sums.lines, bins.pair_count());
  const auto disown = [&](Batch pairs) {
    std::fill_n(&sums.owners[pairs.begin], pairs.end - pairs.begin, PairSums::kNobody);
  };
  run_batches(bins.pair_count(), disown, kPairsATask);
  run_tasks(bins.tile_count(), [&](size_t tile) {
    const int walked = range == BackwardRange::full ? static_cast<int>(bins.list(tile).size())
                                                    : frame.ends[tile].used_entries;
    if (walked > 0) kernels().unwind({view, bins, tile}, walked, frame, residual, sums);
  });
}

}  // namespace splat::cpu
