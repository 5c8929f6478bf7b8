// The thread mapping of blending, forward and backward.
//
// A workgroup of 32 threads takes an 8x8 patch. Thread n has the two neighbouring pixels 2n and
// 2n + 1, counted in rows. Where a subgroup holds them all, the barriers cost nothing.
#include "common/frame.glsl"
#include "step/canvas.glsl"
#include "step/projected.glsl"
#include "step/tiles.glsl"

const uint kBatch = 32;
const uint kInFlight = 8;  // Entries that are blended without a branch between them.
const float kPatchMiddle = 3.5;

layout(local_size_x = kBatch) in;

// The splats that coloured each patch, nearest first. A patch has room for its tile's whole list.
BUFFER(kScratchSlot) Contributors { uint contributors[]; };

struct Patch {
  uint which;        // Of its tile's four.
  uint begin, size;  // Of the tile's list.
  uint first_contributor;
  vec2 middle;
  ivec2 pixel;  // The thread's first.
};

Patch own_patch() {
  uint tile = tiles[workgroup() / kPatchesPerTile].queued;
  uint which = workgroup() % kPatchesPerTile;
  uvec2 corner = patch_corner(uvec2(tile % frame.tiles_across, tile / frame.tiles_across), which);
  uint begin = tiles[tile].begin;
  uint size = tiles[tile].size;
  return Patch(which, begin, size, begin * kPatchesPerTile + which * size,
               vec2(corner) + (kPatchMiddle + 0.5),
               ivec2(corner + uvec2(lane() % 4 * 2, lane() / 4)));
}

// Of the thread's first pixel, from the patch's middle.
vec2 own_offset() { return vec2(lane() % 4 * 2, lane() / 4) - kPatchMiddle; }

// A batch of splats as the patch sees them. log2(alpha) is a quadratic in the pixel's offset.
struct Entry {
  vec4 linear;  // The constant and the factors of x and y, then a.
  vec4 square;  // b and c, then red and green.
  vec4 rest;    // Blue, then the centre from the middle.
};
shared Entry entries[kBatch];

vec3 colour_of(Entry entry) { return vec3(entry.square.zw, entry.rest.x); }
vec2 centre_of(Entry entry) { return entry.rest.yz; }

// Every thread calls it. Those from `size` on fill out the batch with invisible entries.
void publish_entries(RawSprite raw, vec2 middle, uint size) {
  Sprite sprite = decode(raw);
  Ellipse e = sprite.ellipse;
  vec2 at = e.centre - middle;
  Entry entry = Entry(vec4(log2_alpha(e, at.x, at.y), fma(2 * e.a, at.x, e.b * at.y),
                           fma(2 * e.c, at.y, e.b * at.x), e.a),
                      vec4(e.b, e.c, sprite.colour.rg), vec4(sprite.colour.b, at, 0));
  if (lane() >= size) entry = Entry(vec4(2 * kLog2MinAlpha, 0, 0, 0), vec4(0), vec4(0));
  barrier();
  entries[lane()] = entry;
  barrier();
}

// At the thread's two pixels.
vec2 log2_alphas(Entry entry, vec2 offset) {
  float row = fma(fma(-entry.square.y, offset.y, entry.linear.z), offset.y, entry.linear.x);
  float slope = fma(-entry.square.x, offset.y, entry.linear.y);
  vec2 x = offset.x + vec2(0, 1);
  return fma(fma(vec2(-entry.linear.w), x, vec2(slope)), x, vec2(row));
}
