// Blending undone, back to front, over the splats that the forward pass listed.
//
// A thread recovers each fragment's transmittance by division. A variant of `backward` sums the
// terms over the patch, kInFlight entries at a time, by defining the three functions below.
#include "step/patch.glsl"
#include "step/write_sums.glsl"

vec4 own_pixels[2];  // See gradient_and_error.

// The terms g and weight of the thread's pixels, for entry j of the group.
void add_terms(uint j, Entry entry, vec2 g, vec2 weight);
// After a barrier. Gives how many parts it has stored for each entry.
uint end_group(uint first);
// Before the first group, and a barrier.
void begin_patch();

shared float parts[kMaxParts][kInFlight * kSumCount];
shared uint batch_splats[kBatch];

// Some pixels' sums for an entry, in the order of BlendSums, with moments about the patch's middle.
void store_part(uint part, uint j, Entry entry, float v[kSumCount]) {
  move_to_splat(v, centre_of(entry), colour_of(entry));
  UNROLL for (uint i = 0; i < kSumCount; ++i) parts[part][j * kSumCount + i] = v[i];
}

// Neighbouring threads take neighbouring addresses. All reads come first, so that they overlap.
void commit_group(uint first, uint size, uint part_count) {
  const uint kTurns = kInFlight * kSumCount / kBatch;
  float values[kTurns];
  uint splats[kTurns];
  UNROLL for (uint turn = 0; turn < kTurns; ++turn) {
    uint i = turn * kBatch + lane();
    values[turn] = parts[0][i];
    for (uint part = 1; part < part_count; ++part) values[turn] += parts[part][i];
    splats[turn] = batch_splats[first + i / kSumCount];
  }
  UNROLL for (uint turn = 0; turn < kTurns; ++turn) {
    uint i = turn * kBatch + lane();
    bool present = first + i / kSumCount < size;
    if (present && values[turn] != 0) add_to_sum(splats[turn], i % kSumCount, values[turn]);
  }
}

vec2 transmittance;
vec2 behind;  // The gradient, dotted with the colour that lies behind.

// Gives the terms g and weight of the thread's pixels. `counted` says whether the entry is no later
// than each one's last contributor.
vec4 remove_entry(Entry entry, vec2 offset, bvec2 counted) {
  vec2 exponents = log2_alphas(entry, offset);
  bvec2 reached = greaterThanEqual(exponents, vec2(kLog2MinAlpha));
  vec2 uncapped = exp2(exponents);
  vec2 alpha =
      mix(vec2(0), min(uncapped, kMaxAlpha), bvec2(reached.x && counted.x, reached.y && counted.y));
  vec3 colour = colour_of(entry);
  vec2 contrast = -behind;
  UNROLL for (uint i = 0; i < 3; ++i) {
    contrast = fma(vec2(colour[i]), vec2(own_pixels[0][i], own_pixels[1][i]), contrast);
  }
  transmittance /= 1 - alpha;
  behind += alpha * contrast;
  vec2 weight = alpha * transmittance;
  return vec4(mix(vec2(0), weight * contrast, lessThanEqual(uncapped, vec2(kMaxAlpha))), weight);
}

// Item `item` from the end.
uint contributor(Patch own, uint count, uint item) {
  return contributors[own.first_contributor + count - 1 - min(item, count - 1)];
}

shared uint most_used;

// Fills in the thread's pixels, and gives how many contributors each used.
ivec2 load_pixels(Patch own) {
  ivec2 used;
  UNROLL for (int i = 0; i < 2; ++i) {
    bool inside = contains(own.pixel + ivec2(i, 0));
    uint place = inside ? place_of(own.pixel) + i : 0;
    used[i] = int(inside) * int(CANVAS(kUsedPlane, place));
    transmittance[i] = CANVAS(kTransmittancePlane, place);
    own_pixels[i] = gradient_and_error(place);
  }
  return used;
}

void main() {
  if (workgroup() >= frame.tiles * kPatchesPerTile) return;
  Patch own = own_patch();
  if (own.size == 0) return;
  if (lane() == 0) most_used = 0;
  ivec2 used = load_pixels(own);
  barrier();
  atomicMax(most_used, uint(max(used.x, used.y)));
  barrier();
  uint count = most_used;
  if (count == 0) return;
  behind =
      vec2(dot(layer_background(), own_pixels[0].rgb), dot(layer_background(), own_pixels[1].rgb));
  vec2 offset = own_offset();
  ivec2 unused = int(count) - used;  // Entries to come before each pixel's last contributor.
  begin_patch();

  // Splats are named two batches ahead and fetched one, so that neither load stalls the blending.
  uint next = contributor(own, count, lane());
  uint later = contributor(own, count, kBatch + lane());
  RawSprite sprite = load_sprite(next);
  for (uint done = 0; done < count; done += kBatch) {
    uint size = min(count - done, kBatch);
    publish_entries(sprite, own.middle, size);
    batch_splats[lane()] = next;
    next = later;
    sprite = load_sprite(next);
    later = contributor(own, count, done + 2 * kBatch + lane());

    for (uint first = 0; first < size; first += kInFlight) {
      // A write to shared memory would hold back the reads of the entries after it.
      vec4 found[kInFlight];
      UNROLL for (uint j = 0; j < kInFlight; ++j) {
        found[j] = remove_entry(entries[first + j], offset, lessThanEqual(unused, ivec2(j)));
      }
      UNROLL for (uint j = 0; j < kInFlight; ++j) {
        add_terms(j, entries[first + j], found[j].xy, found[j].zw);
      }
      unused -= int(kInFlight);
      barrier();
      uint part_count = end_group(first);
      barrier();
      commit_group(first, size, part_count);
      barrier();
    }
  }
}
