// Blending with 16 splats of one list in flight for each pixel. kPass is 1 when a backward pass
// will follow.
//
// A workgroup takes a patch, a segment at a time, and 32 threads each quarter of it, with only the
// splats that reach that quarter. Four threads of one subgroup share a twin, and each takes a run
// of four splats. It blends them as if they came first, and then scales by what the earlier runs
// let through. A pixel does not stop by itself: a subgroup stops when all its pixels have.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "step/segments.glsl"

const uint kRuns = 4;
const uint kRunLength = 4;  // Longer runs take registers, and leave room for fewer workgroups.
const uint kGroup = kRuns * kRunLength;
const uint kQuarterThreads = kRuns * kQuarterTwins;
const uint kPatchThreads = kQuarters * kQuarterThreads;
const uint kNobody = kSegmentLength;  // The slot of a splat that fills out a group.

layout(local_size_x = kPatchThreads) in;
#include "common/ranks.glsl"

// A segment's entries. Each thread brings two neighbouring listings, to the slots below.
shared vec4 linears[kSegmentLength + 1];
shared vec4 squares[kSegmentLength + 1];
shared float blues[kSegmentLength + 1];
shared uint painted[kQuarters][kSegmentLength + 1];     // 0 or 1.
shared uint slots[kQuarters][kSegmentLength + kGroup];  // Of each quarter's own splats, in order.
shared uint wanted;  // The last segment that some pixel has asked for.

uint own_slot(uint i) { return i * kPatchThreads + member(); }

uint quarter, twin, run;
uint run_stride;  // Between the threads of a twin. Far apart, neighbours read the same entries.

void take_places() {
  uint together = min(subgroup_threads(), kQuarterThreads);
  run_stride = together / kRuns;
  quarter = member() / kQuarterThreads;
  run = member() / run_stride % kRuns;
  twin = member() / together * run_stride + member() % run_stride;
}

// Listings are fetched two segments ahead. No load has a branch around it.
uvec2 coming, later;  // 0 for a listing that misses the patch.

uvec2 load_listings(Turn turn, uint segment) {
  uvec2 at = turn.begin + min(segment * kSegmentLength + 2 * member() + uvec2(0, 1), turn.size - 1);
  return uvec2(listings[at.x], listings[at.y]);
}

void fetch_segment(Turn turn, uint which, uint segment) {
  uvec2 places = segment * kSegmentLength + 2 * member() + uvec2(0, 1);
  coming = later * (later >> which & uvec2(lessThan(places, uvec2(turn.size))));
  later = load_listings(turn, segment + 1);
}

// A byte for each. The exponent is concave, so its tangent plane at a quarter's middle bounds it.
uint quarters_reached(Entry entry) {
  const float kReach = 1.5;
  const float kRoundingMargin = 1e-3;
  float a = entry.linear.w, b = entry.square.x, c = entry.square.y;
  float level = entry.linear.x - 4 * (a + c);
  uint bytes = 0;
  UNROLL for (uint i = 0; i < kQuarters; ++i) {
    vec2 at = quarter_middle(i);
    vec2 slopes = abs(entry.linear.yz - 2 * at * vec2(a, c) - at.yx * b);
    float value = level + dot(at, entry.linear.yz) - at.x * at.y * b;
    float most = value + kReach * (slopes.x + slopes.y);
    bytes |= most >= kLog2MinAlpha - kLog2MaxAlpha - kRoundingMargin ? 1u << 8 * i : 0;
  }
  return bytes;
}

void stage(uint slot, Entry entry) {
  linears[slot] = entry.linear;
  squares[slot] = entry.square;
  blues[slot] = entry.rest.x;
}

uint stage_sprite(uint i, uint listing, RawSprite sprite, vec2 middle) {
  Entry entry = coverage_entry(sprite, middle);
  stage(own_slot(i), entry);
  return listing != 0 ? quarters_reached(entry) : 0;
}

void list_slots(uint to, uint rank, uvec2 reached) {
  uvec2 reaches = reached >> 8 * to & 1;
  if (reaches.x != 0) slots[to][rank] = own_slot(0);
  if (reaches.y != 0) slots[to][rank + reaches.x] = own_slot(1);
}

// Every thread calls it. Gives the length of the list of its own quarter.
uint list_quarters(uvec2 reached) {
  Ranks ranks = rank_counts(reached.x + reached.y, 0);
  list_slots(0, ranks.before.x, reached);
  list_slots(1, ranks.before.y, reached);
  list_slots(2, ranks.before.z, reached);
  list_slots(3, ranks.before.w, reached);
  uvec2 row = quarter < 2 ? ranks.total.xy : ranks.total.zw;
  uint count = quarter % 2 == 0 ? row.x : row.y;
  slots[quarter][count + member() % kGroup] = kNobody;
  barrier();
  return count;
}

vec2 transmittance;
vec2 red = vec2(0), green = vec2(0), blue = vec2(0);  // What the thread's own runs have added.

void blend_group(uint first, vec2 offset) {
  uint own[kRunLength];
  vec2 weights[kRunLength];
  vec2 through = vec2(1);
  vec2 r = vec2(0), g = vec2(0), b = vec2(0);
  UNROLL for (uint j = 0; j < kRunLength; ++j) {
    own[j] = slots[quarter][first + run * kRunLength + j];
    Entry entry = Entry(linears[own[j]], squares[own[j]], vec4(blues[own[j]]));
    weights[j] = through * coverages(entry, offset);
    through -= kMaxAlpha * weights[j];
    vec3 colour = colour_of(entry);
    r += weights[j] * colour.r;
    g += weights[j] * colour.g;
    b += weights[j] * colour.b;
  }
  vec2 beside = subgroupShuffleXor(through, run_stride);
  precise vec2 both = through * beside;
  vec2 across = subgroupShuffleXor(both, 2 * run_stride);
  vec2 start =
      kMaxAlpha * transmittance * (run % 2 != 0 ? beside : vec2(1)) * (run >= 2 ? across : vec2(1));
  precise vec2 left_over = transmittance * (both * across);
  transmittance = left_over;
  red += start * r;
  green += start * g;
  blue += start * b;
  if (kPass == 0) return;
  // A weight above it paints.
  vec2 least = mix(kLeastDimPaint / max(start, kLeastDimPaint / 2), vec2(0),
                   greaterThan(start, vec2(kDimTransmittance)));
  UNROLL for (uint j = 0; j < kRunLength; ++j) {
    if (any(greaterThan(weights[j], least))) painted[quarter][own[j]] = 1;
  }
}

bool is_open() {
  return subgroupAny(max(transmittance.x, transmittance.y) > kFinishedTransmittance);
}

// The colour and transmittance of the twin's pixel number run % 2. The whole subgroup calls it.
vec4 own_pixel() {
  vec4 left = vec4(red.x, green.x, blue.x, transmittance.x);
  vec4 right = vec4(red.y, green.y, blue.y, transmittance.y);
  vec4 own = run % 2 == 0 ? left : right;
  own.rgb += subgroupShuffleXor(run % 2 == 0 ? right.rgb : left.rgb, run_stride);
  own.rgb += subgroupShuffleXor(own.rgb, 2 * run_stride);
  return own;
}

void note_pixel(uint notes, vec4 pixel) {
  if (run < 2) NOTED(notes, 2 * twin + run) = floatBitsToUint(pixel);
}

// Gives a bit for each quarter, and clears the marks.
uint take_marks(uint slot) {
  uint bits = 0;
  UNROLL for (uint i = 0; i < kQuarters; ++i) {
    bits |= painted[i][slot] << i;
    painted[i][slot] = 0;
  }
  return bits;
}

// Every thread calls it, with its two listings. Gives how many painted.
uint note_painters(uint first, uvec2 own) {
  uvec2 bits = uvec2(take_marks(own_slot(0)), take_marks(own_slot(1)));
  uvec2 paints = min(bits, 1);
  Ranks ranks = rank_counts(paints.x + paints.y, 1);
  uvec2 painters = uvec2(splat_of(own.x), splat_of(own.y)) << kPatchesPerTile | bits;
  if (paints.x != 0) PAINTER(first + ranks.before.x) = painters.x;
  if (paints.y != 0) PAINTER(first + ranks.before.x + paints.x) = painters.y;
  return ranks.total.x;
}

void store_colour(ivec2 pixel, vec3 colour) {
  if (contains(pixel)) store_rgb(kColourPlane, place_of(pixel), colour);
}

void blend_list(Turn turn, uint which, uvec2 corner) {
  later = load_listings(turn, 0);
  take_places();
  ivec2 pixel = ivec2(corner + twin_place(twin));
  vec2 offset = vec2(twin_place(twin)) - kPatchMiddle;
  transmittance = vec2(contains(pixel), contains(pixel + ivec2(1, 0)));
  if (member() == 0) {
    stage(kNobody, kInvisible);
    wanted = 0;
  }
  UNROLL for (uint i = 0; i < 2 * kQuarters; ++i) painted[i / 2][own_slot(i % 2)] = 0;
  fetch_segment(turn, which, 0);

  // Each thread holds a segment back, so that the loop seldom waits for the queue.
  uint first_notes = turn.first_segment * kPatchesPerTile + which;
  Segment held = Segment(join(corner / kPatchSize), 0, 0, 0, first_notes);
  bool open = true;
  for (uint number = 0;;) {
    uvec2 own = coming;
    RawSprite sprites[2] = {load_sprite(splat_of(own.x)), load_sprite(splat_of(own.y))};
    uvec2 reached = uvec2(stage_sprite(0, own.x, sprites[0], middle_of(corner)),
                          stage_sprite(1, own.y, sprites[1], middle_of(corner)));
    fetch_segment(turn, which, number + 1);
    uint count = list_quarters(reached);
    for (uint first = 0; first < count && open; first += kGroup) {
      blend_group(first, offset);
      open = is_open();
    }
    if (max(transmittance.x, transmittance.y) > kFinishedTransmittance) wanted = number + 1;
    barrier();

    if (kPass != 0) {
      uint first = first_of_patch(turn, which) + number * kSegmentLength;
      uint painters = note_painters(first, own);
      if (number % kPatchThreads == member()) {
        queue_segment(held);
        held = Segment(held.corner, first, painters, number, first_notes);
      }
    }
    ++number;
    if (wanted != number || number * kSegmentLength >= turn.size) break;
    if (kPass != 0) note_pixel(first_notes + number * kPatchesPerTile, own_pixel());
  }

  vec4 finished = own_pixel();
  finished.rgb += finished.w * layer_background();
  if (run < 2) store_colour(pixel + ivec2(run, 0), finished.rgb);
  if (kPass == 0) return;
  note_pixel(first_notes, finished);
  queue_segment(held);
}

void main() {
  if (workgroup() >= frame.tiles * kPatchesPerTile) return;
  Turn turn = turn_at(workgroup() / kPatchesPerTile);
  uint which = workgroup() % kPatchesPerTile;
  uvec2 corner = patch_corner(halves_of(turn.place), which);
  if (turn.size > 0) {
    blend_list(turn, which, corner);
  } else if (lane() < kPatchPixels) {
    store_colour(ivec2(corner + uvec2(lane() % kPatchSize, lane() / kPatchSize)),
                 layer_background());
  }
}
