// One workgroup turns the tiles' counts into their places, and queues the longest lists first so
// that none starts late. If the pairs do not fit, it stalls the step by emptying its grids.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/frame.glsl"
#include "step/projected.glsl"
#include "step/tiles.glsl"

layout(local_size_x = kThreads) in;
#include "common/prefix.glsl"

BUFFER(kControlSlot) Controls { Control control; };

shared uint cursors[kThreads];

// Eight classes to each doubling of the length, read from its bits as a float. The many empty
// tiles are spread over the last 32, so that their atomic additions do not wait for each other.
uint class_of(uint size) {
  const uint kLast = kThreads - 33;
  if (size == 0) return kLast + 1 + lane() % 32;
  return kLast - min((floatBitsToUint(float(size)) - floatBitsToUint(1.0)) >> 20, kLast);
}

// A thread takes every 256th tile, so lists do not lie in the order of their tiles.
const uint kAtOnce = 5;  // Loads that overlap.
uint sizes[kAtOnce];

void load_sizes(uint first) {
  UNROLL for (uint i = 0; i < kAtOnce; ++i) {
    sizes[i] = tiles[min(first + i * kThreads, frame.tiles - 1)].pending;
  }
}

void main() {
  if (control.stalled != 0) return;
  cursors[lane()] = 0;
  barrier();
  uint sum = 0;
  for (uint first = lane(); first < frame.tiles; first += kAtOnce * kThreads) {
    load_sizes(first);
    UNROLL for (uint i = 0; i < kAtOnce; ++i) {
      if (first + i * kThreads >= frame.tiles) continue;
      sum = add_counts(sum, sizes[i]);
      atomicAdd(cursors[class_of(sizes[i])], 1);
    }
  }
  Prefix pairs = group_prefix(sum);
  cursors[lane()] = group_prefix(cursors[lane()]).before;
  barrier();

  bool fits = pairs.total <= frame.pair_capacity;
  if (fits && lane() == 0) {
    uint long_lists = cursors[class_of(kLongList - 1)];
    uint short_lists = cursors[class_of(1) + 1] - long_lists;
    outcomes[frame.position].long_lists = long_lists;
    control.grids[kSortGrid] = folded(long_lists + divide_up(short_lists, kSortTeams));
    control.grids[kSegmentGrid] = folded(segment_room(pairs.total, frame.tiles) * kPatchesPerTile);
  }
  barrier();

  uint begin = pairs.before;
  uint earlier = lane() * (frame.tiles / kThreads) + min(lane(), frame.tiles % kThreads);
  for (uint first = lane(); first < frame.tiles; first += kAtOnce * kThreads) {
    load_sizes(first);
    UNROLL for (uint i = 0; i < kAtOnce; ++i) {
      uint tile = first + i * kThreads;
      if (tile >= frame.tiles) continue;
      tiles[tile].begin = begin;
      tiles[tile].size = sizes[i];
      if (!fits) tiles[tile].pending = 0;
      tiles[atomicAdd(cursors[class_of(sizes[i])], 1)].turn =
          uvec4(join(uvec2(tile % frame.tiles_across, tile / frame.tiles_across)), begin, sizes[i],
                segment_room(begin, earlier++));
      begin += sizes[i];
    }
  }
  if (lane() == 0) outcomes[frame.position].pairs = pairs.total;
  if (!fits && lane() == 0) control.stalled = 1;
  if (!fits && lane() < kGridCount) control.grids[lane()] = uvec4(0, 1, 1, 0);
}
