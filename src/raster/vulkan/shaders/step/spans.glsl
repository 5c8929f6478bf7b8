// Large boxes cut into spans of their tiles, so that no workgroup of emit_pairs is left with a
// whole one. A box is cut only if all its spans find room.
#include "common/frame.glsl"
#include "step/emit_grid.glsl"
#include "step/tiles.glsl"

const uint kLeastCutArea = 48;
const uint kSpanTiles = 64;
const uint kCut = 0x80000000u;  // Marks the depth of a splat whose box is cut.

struct Span {
  uint splat;
  uint first;  // Of the box's tiles. Its area, if it is not cut after all.
};

// Spans lie where the sort will put the listings.
uint span_room() {
  return min(kEmitSpans * emit_workgroups(frame.splats, frame.tiles), frame.pair_capacity / 2);
}
uint span_count() { return min(outcomes[frame.position].spans, span_room()); }
Span span_at(uint number) { return Span(listings[2 * number], listings[2 * number + 1]); }

// Gives kCut or 0.
uint offer_box(uint splat, uint area) {
  if (area < kLeastCutArea || span_count() == span_room()) return 0;
  uint wanted = divide_up(area, kSpanTiles);
  uint start = atomicAdd(outcomes[frame.position].spans, wanted);
  bool fits = start + wanted <= span_room();
  for (uint i = start; i < min(start + wanted, span_room()); ++i) {
    listings[2 * i] = splat;
    listings[2 * i + 1] = fits ? (i - start) * kSpanTiles : area;
  }
  return fits ? kCut : 0;
}
