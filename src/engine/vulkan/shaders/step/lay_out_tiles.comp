// One workgroup turns the tiles' counts into their places, and queues the longest lists first so
// that none starts late. If the pairs do not fit, it stalls the step by emptying its grids.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/frame.glsl"
#include "step/tiles.glsl"

layout(local_size_x = kThreads) in;
#include "common/prefix.glsl"

BUFFER(kControlSlot) Controls { Control control; };

shared uint cursors[kThreads];

// Eight classes to each doubling of the length, read from its bits as a float.
uint class_of(uint size) {
  return kThreads - 1 -
         min((floatBitsToUint(float(size) + 1) - floatBitsToUint(1.0)) >> 20, kThreads - 1);
}

void main() {
  if (control.stalled != 0) return;
  uint each = divide_up(frame.tiles, kThreads);
  uint first = lane() * each;
  uint end = min(first + each, frame.tiles);
  cursors[lane()] = 0;
  barrier();
  uint sum = 0;
  for (uint tile = first; tile < end; ++tile) {
    uint size = tiles[tile].pending;
    sum = add_counts(sum, size);
    atomicAdd(cursors[class_of(size)], 1);
  }
  Prefix pairs = group_prefix(sum);
  cursors[lane()] = group_prefix(cursors[lane()]).before;
  barrier();

  bool fits = pairs.total <= frame.pair_capacity;
  uint begin = pairs.before;
  for (uint tile = first; tile < end; ++tile) {
    uint size = tiles[tile].pending;
    tiles[tile].begin = begin;
    tiles[tile].size = size;
    if (!fits) tiles[tile].pending = 0;
    tiles[atomicAdd(cursors[class_of(size)], 1)].queued = tile;
    begin += size;
  }
  if (lane() == 0) outcomes[frame.position].pairs = pairs.total;
  if (!fits && lane() == 0) control.stalled = 1;
  if (!fits && lane() < kGridCount) control.grids[lane()] = uvec4(0, 1, 1, 0);
}
