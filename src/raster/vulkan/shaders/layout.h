// What the host and the shaders agree on. This file is both C++ and GLSL.
#ifndef SPLAT_VULKAN_LAYOUT_H
#define SPLAT_VULKAN_LAYOUT_H

#include "gpu/vulkan/bindings.h"
#include "math/free_space.h"
#include "math/losses/sum.h"
#include "math/totals.h"

#ifdef __cplusplus
namespace splat::vulkan {
#endif

// The slots that gpu/vulkan/bindings.h leaves open.
const uint kPlanSlot = 2;
const uint kOutcomeSlot = 3;
const uint kTableSlot = 4;  // And the next two: see kParameters.
const uint kScratchSlot = 7;
const uint kStatisticsSlot = 8;
const uint kPhotoSlot = 9;
const uint kBoxSlot = 10;
const uint kDepthSlot = 11;
const uint kWideSlot = 12;
const uint kNarrowSlot = 13;
const uint kTileSlot = 14;
const uint kListingSlot = 15;
const uint kCanvasSlot = 16;
const uint kSumSlot = 17;
const uint kSurfaceSlot = 18;

// Specialisation constants.
const uint kHalfStateId = 0;
const uint kPackedId = 1;
const uint kFixedPointId = 2;
const uint kTapsId = 3;
const uint kLayerId = 4;
const uint kSharesMomentsId = 6;

// Tables of splats; see common/tables.glsl.
const uint kParameters = 0;
const uint kFirstMoments = 1;
const uint kSecondMoments = 2;
const uint kPlain = 3;  // In single precision, in the scratch buffer.
const uint kInterleaved = 32;

const uint kSplatThreads = 128;  // In a workgroup that has a thread per splat of a step.
const uint kKeysPerThread = 32;  // In the radix sort.
const uint kDigitBits = 4;
const uint kLongList = 512;  // A power of two. Shorter lists share a workgroup of the sort.
const uint kSortTeams = 4;   // So many of them.
const uint kPatchesPerTile = 4;
const uint kPatchPixels = 64;
const uint kSegmentLength = 256;  // In listings; see step/segments.glsl.
// Planes of the canvas, from a layer's first; see step/canvas.glsl.
const uint kCanvasPlanes = 8;  // That every step has.
const uint kRenderPlane = 8;   // The colour before the image stages.
const uint kGivenPlane = 11;   // The caller's gradient, with each pixel's three values together.
const uint kLayerPlanes = 14;
const uint kSurfaceBytes = 96;     // A SurfaceGradient in a buffer, at most.
const uint kSeparablePlanes = 21;  // After all layers, for ssim = separable.
const uint kSumCount = 12;
const uint kCountCeiling = 0x7fffffff;  // Sums of counts stop here.

// The workgroup counts of a step's indirect dispatches.
const uint kSplatGrid = 0;
const uint kSortGrid = 1;
const uint kPatchGrid = 2;
const uint kPixelGrid = 3;
const uint kLossGrid = 4;
const uint kEmitGrid = 5;
const uint kCellGrid = 6;
const uint kSegmentGrid = 7;
const uint kGridCount = 8;

// The pixels of one workgroup of ssim_tile: as many as 32 KB of shared memory allow.
const int kLossWidth = 32;
const int kLossHeight = 24;

// A step's camera, counts and settings. Flags are 0 or 1.
struct Frame {
  vec4 row_x, row_y, row_z;  // Camera from world, with the translation in w.
  vec4 lens;                 // fx, fy, cx, cy
  vec4 eye, background;
  vec4 stages[kImageStageCount], terms[kTermCount];
  vec4 window[3];
  vec4 core_rates[4];  // For each value of a splat's core.
  vec4 free_test;      // The draw, and the cost.
  uvec4 free_rows[kFreeCells / 4];
  uvec2 random;
  int width, height;
  uint tiles_across, tiles, splats, pair_capacity;
  uint position;  // In the plan.
  uint photo;     // Its first pixel in the photo buffer.
  uint sh_degree;
  uint updated;  // An Updated.
  uint antialiased, masked, observe, counts_visible;
  float l1, l2, ssim;
  float opacity_weight, scale_weight;  // For one splat.
  float band_rate, noise, nearest, free_reach;
  float beta1, beta2, epsilon, first_correction, second_correction, lookahead;
  float means_unit;
};

struct Control {
  Frame frame;
  uvec4 grids[kGridCount];
  uint started;  // Steps of the plan.
  uint stalled;  // Whether the last of them had more pairs than fit.
};

// See math/totals.h.
struct Totals {
  int fractions[kTotalCount], wholes[kTotalCount];  // See common/fixed_point.glsl.
  uint pairs, visible;
  uint long_lists;   // Those of kLongList keys or more, which have the first turns.
  uint spans;        // Asked for; see step/spans.glsl.
  uint segments[2];  // Queued with many painters, and with few.
};

struct Tile {
  uint pending;  // Pairs that are counted but not yet scattered. Zero between steps.
  uint begin, size;
  uvec4 turn;  // Workgroup n takes the Turn in tiles[n].
};

#ifdef __cplusplus
}  // namespace splat::vulkan
#endif

#endif
