// The thread mapping of blending, forward and backward.
//
// A workgroup of 32 threads takes an 8x8 patch. Thread n has the two neighbouring pixels 2n and
// 2n + 1, counted in rows. Where a subgroup holds them all, the barriers cost nothing.
#include "common/frame.glsl"
#include "step/canvas.glsl"
#include "step/entry.glsl"
#include "step/tiles.glsl"

const uint kBatch = 32;
const uint kInFlight = 8;  // Entries that are blended without a branch between them.

layout(local_size_x = kBatch) in;

// The splats that coloured each patch, nearest first.
BUFFER(kScratchSlot) Contributors { uint contributors[]; };

struct Patch {
  uint which;        // Of its tile's four.
  uint begin, size;  // Of the tile's list.
  uint first_contributor;
  vec2 middle;
  ivec2 pixel;  // The thread's first.
};

Patch own_patch() {
  Turn turn = turn_at(workgroup() / kPatchesPerTile);
  uint which = workgroup() % kPatchesPerTile;
  uvec2 corner = patch_corner(halves_of(turn.place), which);
  return Patch(which, turn.begin, turn.size, first_of_patch(turn, which), middle_of(corner),
               ivec2(corner + uvec2(lane() % 4 * 2, lane() / 4)));
}

// Of the thread's first pixel, from the patch's middle.
vec2 own_offset() { return vec2(lane() % 4 * 2, lane() / 4) - kPatchMiddle; }

shared Entry entries[kBatch];

// Every thread calls it. Those from `size` on fill out the batch with invisible entries.
void publish_entries(RawSprite raw, vec2 middle, uint size) {
  Entry entry = entry_of(raw, middle);
  if (lane() >= size) entry = kInvisible;
  barrier();
  entries[lane()] = entry;
  barrier();
}
