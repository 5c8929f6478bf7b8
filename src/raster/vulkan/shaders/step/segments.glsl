// A tile's list cut into segments, which the backward pass takes side by side.
//
// For each segment that a patch reaches, the forward pass notes the pixels' state at its start and
// which of its splats painted. That is all that the backward pass needs to take it alone.
//
// A patch has four quarters of 4x4 pixels, in rows, and a quarter has eight twins of neighbouring
// pixels, in rows. Twins are numbered through the patch, quarter by quarter.
#include "step/canvas.glsl"
#include "step/entry.glsl"
#include "step/tiles.glsl"

const uint kQuarters = 4;
const uint kQuarterTwins = 8;

// Of a twin's first pixel, from the patch's corner.
uvec2 twin_place(uint twin) {
  uint quarter = twin / kQuarterTwins;
  return 4 * uvec2(quarter % 2, quarter / 2) + uvec2(twin % 2 * 2, twin % kQuarterTwins / 2);
}

// From the patch's middle.
vec2 quarter_middle(uint quarter) { return vec2(quarter % 2, quarter / 2) * 4 - 2; }

// From a bit for each quarter to a byte for each.
uint quarter_counts(uint bits) { return bits * 0x00204081u & 0x01010101u; }

// These entries give a fragment's coverage, its alpha over kMaxAlpha, which is capped for free.
const float kLog2MaxAlpha = log2(float(kMaxAlpha));

Entry coverage_entry(RawSprite raw, vec2 middle) {
  Entry entry = entry_of(raw, middle);
  entry.linear.x -= kLog2MaxAlpha;
  return entry;
}

vec2 coverages(Entry entry, vec2 offset) {
  vec2 exponents = log2_alphas(entry, offset);
  return mix(vec2(0), clamp(exp2(exponents), 0, 1),
             greaterThanEqual(exponents, vec2(kLog2MinAlpha - kLog2MaxAlpha)));
}

// As one patch sees it.
struct Segment {
  uint corner;  // The patch's, in the two halves, over kPatchSize.
  uint first_painter, painters;
  uint number;       // In its list.
  uint first_notes;  // Those of the list's first segment. The next one's are kPatchesPerTile later.
};

// The scratch buffer holds the other layers' contributors if arguments.code is set, and then the
// painters, the pixels' notes and the queue.
BUFFER(kScratchSlot) SegmentWords { uint segment_words[]; };
BUFFER(kScratchSlot) SegmentQuads { uvec4 segment_quads[]; };

// A splat's index followed by a bit for each quarter that it painted.
#define PAINTER(place) segment_words[4 * arguments.code * frame.pair_capacity + (place)]

// The colour so far, and the transmittance. Nothing lies before a list's first segment, which has
// the finished colour instead.
#define NOTED(notes, pixel) \
  segment_quads[(arguments.code + 1) * frame.pair_capacity + (notes) * kPatchPixels + (pixel)]

// Segments with many painters are queued from one end and taken first, so that the pass ends
// evenly.
uint queue_place(bool has_few, uint turn) {
  uint room = segment_room(frame.pair_capacity, frame.tiles) * kPatchesPerTile;
  return (arguments.code + 1) * frame.pair_capacity + room * kPatchPixels +
         (has_few ? room - 1 - turn : turn);
}

void queue_segment(Segment segment) {
  const uint kManyPainters = 64;
  if (segment.painters == 0) return;
  bool has_few = segment.painters <= kManyPainters;
  uint turn = atomicAdd(outcomes[frame.position].segments[uint(has_few)], 1);
  segment_quads[queue_place(has_few, turn)] =
      uvec4(segment.corner, segment.first_painter,
            segment.number * kSegmentLength + segment.painters - 1, segment.first_notes);
}

uint queued_segments() {
  return outcomes[frame.position].segments[0] + outcomes[frame.position].segments[1];
}

Segment queued_segment(uint turn) {
  uint with_many = outcomes[frame.position].segments[0];
  bool has_few = turn >= with_many;
  uvec4 words = segment_quads[queue_place(has_few, has_few ? turn - with_many : turn)];
  return Segment(words.x, words.y, words.z % kSegmentLength + 1, words.z / kSegmentLength, words.w);
}
