// Blending, front to back. kPass is 1 when a backward pass will follow.
//
// A workgroup picks its patch's splats out of the tile's list, and blends them 32 at a time. A
// variant of `forward` defines Pair, the type in which a channel of two pixels is summed.
#include "step/patch.glsl"

// Listings that touch the patch, found four batches at a time.
const uint kRingSize = 8 * kBatch;
shared uint ring[kRingSize];
uint head = 0, tail = 0;
uint searched = 0;
uvec4 ahead;  // The thread's listings from `searched` on.

void load_ahead(Patch own) {
  UNROLL for (uint i = 0; i < 4; ++i) {
    uint place = searched + i * kBatch + lane();
    ahead[i] = place < own.size ? listings[own.begin + place] : 0;
  }
}

uint rank_in(uint lanes) { return bitCount(lanes & ((1u << lane()) - 1)); }

// Threads below `size` hold a splat.
struct Batch {
  uint size;
  uint splat;
  RawSprite sprite;
};

Batch next_batch(Patch own) {
  while (tail - head < kBatch && searched < own.size) {
    uvec4 found = ahead;
    searched += 4 * kBatch;
    load_ahead(own);
    uvec4 touching = group_or((found >> own.which & 1) << lane());
    UNROLL for (uint i = 0; i < 4; ++i) {
      if ((found[i] >> own.which & 1) != 0)
        ring[(tail + rank_in(touching[i])) % kRingSize] = found[i];
      tail += bitCount(touching[i]);
    }
  }
  barrier();
  Batch batch = Batch(min(tail - head, kBatch), 0, kNoSprite);
  if (lane() < batch.size) {
    batch.splat = splat_of(ring[(head + lane()) % kRingSize]);
    batch.sprite = load_sprite(batch.splat);
  }
  head += batch.size;
  return batch;
}

// The transmittance had the pixel never stopped. It only falls, so a pixel stays stopped.
vec2 unstopped;
vec2 transmittance = vec2(1);
Pair red = Pair(0), green = Pair(0), blue = Pair(0);

bool is_open() { return max(unstopped.x, unstopped.y) > kMinTransmittance; }

// Gives, for each pixel, a bit for each entry that coloured it.
uvec2 blend_entries(uint first, vec2 offset) {
  uvec2 coloured = uvec2(0);
  UNROLL for (uint j = 0; j < kInFlight; ++j) {
    Entry entry = entries[first + j];
    vec2 exponents = log2_alphas(entry, offset);
    bvec2 reached = greaterThanEqual(exponents, vec2(kLog2MinAlpha));
    vec2 weights = mix(vec2(0), unstopped * min(exp2(exponents), kMaxAlpha), reached);
    unstopped -= weights;
    bvec2 counts = bvec2(reached.x && unstopped.x > kMinTransmittance,
                         reached.y && unstopped.y > kMinTransmittance);
    transmittance = mix(transmittance, unstopped, counts);
    coloured |= uvec2(counts) << j;
    Pair added = Pair(mix(vec2(0), weights, counts));
    red = fma(added, Pair(entry.colour.r), red);
    green = fma(added, Pair(entry.colour.g), green);
    blue = fma(added, Pair(entry.colour.b), blue);
  }
  return coloured;
}

void main() {
  if (workgroup() >= frame.tiles * kPatchesPerTile) return;
  Patch own = own_patch();
  vec2 offset = own_offset();
  unstopped = vec2(contains(own.pixel), contains(own.pixel + ivec2(1, 0)));
  uvec2 used = uvec2(0);
  uint listed = 0;

  if (own.size > 0) {
    load_ahead(own);
    Batch batch = next_batch(own);
    while (batch.size > 0) {
      uint size = batch.size;
      uint splat = batch.splat;
      publish_entries(batch.sprite, own.middle, size);
      batch = next_batch(own);  // Its sprites arrive while this one is blended.

      uvec2 coloured = uvec2(0);
      for (uint first = 0; first < size && subgroupAny(is_open()); first += kInFlight) {
        coloured |= blend_entries(first, offset) << first;
      }

      uvec4 seen = group_or(uvec4(coloured.x | coloured.y, is_open(), 0, 0));
      if (seen.y == 0) batch.size = 0;
      if (kPass == 0) continue;
      UNROLL for (uint i = 0; i < 2; ++i) {
        if (coloured[i] != 0) used[i] = listed + bitCount(seen.x << (31 - findMSB(coloured[i])));
      }
      if ((seen.x >> lane() & 1) != 0) {
        contributors[own.first_contributor + listed + rank_in(seen.x)] = splat;
      }
      listed += bitCount(seen.x);
    }
  }

  UNROLL for (int i = 0; i < 2; ++i) {
    if (!contains(own.pixel + ivec2(i, 0))) continue;
    uint place = place_of(own.pixel) + i;
    store_rgb(kColourPlane, place,
              vec3(red[i], green[i], blue[i]) + transmittance[i] * frame.background.rgb);
    if (kPass == 0) continue;
    CANVAS(kTransmittancePlane, place) = transmittance[i];
    CANVAS(kUsedPlane, place) = float(used[i]);
  }
}
