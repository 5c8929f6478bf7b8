// The loops of SIFT that take the time, for the widest vectors that the processor has.
#pragma once

#include "sfm/features/sift.h"

namespace splat::sfm::sift {

// Kernels work on rows in runs of this many floats, so each row must have room for a whole last
// run and one float more.
inline constexpr int kRun = 64;

// For each difference of Gaussians, the rows above, at and below the one that is searched.
using DifferenceRows = std::array<std::array<const float*, 3>, kLevels - 1>;

struct Kernels {
  int64_t target;  // Highway's.
  // Row y of the picture at the size of octave 0. `scratch` holds a row.
  void (*grey_row)(const Photo& photo, int y, float* scratch, float* out);
  // `rows` runs from -radius to radius. `scratch` holds a row, with a run to spare on each side.
  void (*blur_row)(const float* const* rows, const Taps& taps, int radius, int width,
                   float* scratch, float* out);
  void (*subtract_row)(const float* a, const float* b, int width, float* out);
  // Writes the columns of a level's extrema, and returns how many there are.
  int (*find_extrema)(const DifferenceRows& rows, int level, int width, int* columns);
  Orientations (*orient)(Plane plane, const Blob& blob, const Weights& weights);
  Descriptor (*describe)(Plane plane, const Blob& blob, float turns, const Weights& weights);
};

const Kernels& kernels();

}  // namespace splat::sfm::sift
