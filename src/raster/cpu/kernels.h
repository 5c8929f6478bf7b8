// The vector code. Each kernel does one task on the calling thread.
#pragma once

#include <span>

#include "math/median_depth.h"
#include "math/update.h"
#include "raster/cpu/blending.h"
#include "raster/cpu/loss.h"
#include "raster/cpu/tasks.h"

namespace splat::cpu {

struct Area {
  int left, top, width, height;
};

// The part inside the image of one of the squares that cover it in rows.
template <class Sized>
Area square_of(const Sized& image, int size, size_t index) {
  const int across = divide_up(image.width, size);
  const int left = static_cast<int>(index % across) * size;
  const int top = static_cast<int>(index / across) * size;
  return {left, top, std::min(size, image.width - left), std::min(size, image.height - top)};
}

struct Tile {
  const Projection& view;
  const Bins& bins;
  size_t index;
};

// What the splats' gradients follow from.
struct Backward {
  const Splats& splats;
  const Projection& view;
  const PairSums& sums;
  Surface surface;
};

struct Descent {
  const Step& step;
  const Objective& objective;
  Adam<float> adam;
  Arithmetic arithmetic;
};

struct Kernels {
  int64_t target;  // Highway's bit for the instruction set.
  // Gives a bound on the batch's pairs.
  double (*project)(const Splats&, Batch, Projection&);
  // Each splat's `first_pair` counts from the batch's.
  void (*emit_pairs)(const Projection&, TileTest, Batch, Emitted&, std::span<uint32_t> first_pair);
  void (*blend)(const Tile&, Frame&);
  void (*medians)(const Tile&, const Medians&);
  LossSums (*loss)(const LossInput&, const Area&, Image& gradient);
  void (*unwind)(const Tile&, int entries, const Frame&, const Residual&, PairSums&);
  PoseGradient<double> (*pose_gradient)(const Backward&, Batch);
  // The batch's gradients start as zeros.
  void (*gradients)(const Backward&, Batch, Splats&);
  void (*update)(const Backward&, const Descent&, Batch, TrainingState&);
};

// For the widest vectors that this processor has.
const Kernels& kernels();

}  // namespace splat::cpu
