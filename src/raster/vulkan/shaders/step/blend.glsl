// Blending, front to back. kPass is 1 when a backward pass will follow.
//
// A workgroup picks its patch's splats out of the tile's list, and blends them 32 at a time. A
// variant of `forward` defines Pair, the type in which a channel of two pixels is summed.
//
// No vector is indexed by a variable, even in an unrolled loop: NVIDIA's compiler then keeps it in
// memory, and blending takes three times as long.
#include "step/patch.glsl"

// Threads pool their bits in shared memory, in three sets of cells that are used in turn. Subgroup
// operations would not span a workgroup everywhere, and are slow in a loop with NVIDIA's compiler.
shared uint pooled[3][4];
uint turn = 0;

// Every thread calls it. Gives the four cells, each as the OR of the bits that were sent to it.
uvec4 pool_bits(uint cell, uint bits) {
  uint now = turn;
  turn = turn == 2 ? 0 : turn + 1;
  atomicOr(pooled[now][cell], bits);
  if (lane() < 4) pooled[turn][lane()] = 0;
  barrier();
  return uvec4(pooled[now][0], pooled[now][1], pooled[now][2], pooled[now][3]);
}

uint count_bits(uvec4 bits) {
  ivec4 counts = bitCount(bits);
  return counts.x + counts.y + counts.z + counts.w;
}

// Listings that touch the patch, found four batches at a time.
const uint kRingSize = 8 * kBatch;
shared uint ring[kRingSize];
uint head = 0, tail = 0;
uint searched = 0;
uvec4 ahead;  // The thread's four listings, of those from `searched` on.

uvec4 places_ahead() { return searched + 4 * lane() + uvec4(0, 1, 2, 3); }

// Loads have no branch around them, which would make the thread wait for them there.
void load_ahead(Patch own) {
  uvec4 at = own.begin + min(places_ahead(), own.size - 1);
  ahead = uvec4(listings[at.x], listings[at.y], listings[at.z], listings[at.w]);
}

uint enqueue(uint place, uint listing, uint touches_patch) {
  if (touches_patch != 0) ring[place % kRingSize] = listing;
  return place + touches_patch;
}

void search_listings(Patch own) {
  uvec4 found = ahead;
  uvec4 touching = found >> own.which & uvec4(lessThan(places_ahead(), uvec4(own.size)));
  searched += 4 * kBatch;
  load_ahead(own);

  uint four = touching.x | touching.y << 1 | touching.z << 2 | touching.w << 3;
  uvec4 bits = pool_bits(lane() / 8, four << lane() % 8 * 4);
  // In each cell, the bits of the threads before this one.
  uvec4 earlier = uvec4(clamp(4 * int(lane()) - ivec4(0, 32, 64, 96), 0, 32)) / 2;
  uint place = tail + count_bits(bits & ~(uvec4(~0u) << earlier << earlier));
  tail += count_bits(bits);
  place = enqueue(place, found.x, touching.x);
  place = enqueue(place, found.y, touching.y);
  place = enqueue(place, found.z, touching.z);
  enqueue(place, found.w, touching.w);
}

// Threads below `size` hold a splat.
struct Batch {
  uint size;
  uint splat;
  RawSprite sprite;
};

Batch next_batch(Patch own) {
  while (tail - head < kBatch && searched < own.size) search_listings(own);
  barrier();
  uint size = min(tail - head, kBatch);
  uint splat = lane() < size ? splat_of(ring[(head + lane()) % kRingSize]) : 0;
  head += size;
  return Batch(size, splat, load_sprite(splat));
}

// The transmittance had the pixel never stopped. It only falls, so a pixel stays stopped.
vec2 unstopped;
vec2 transmittance = vec2(1);
Pair red = Pair(0), green = Pair(0), blue = Pair(0);

bool is_open() { return max(unstopped.x, unstopped.y) > kMinTransmittance; }
shared uint closed_threads;

// Gives, for each pixel, a bit for each entry that coloured it.
uvec2 blend_entries(uint first, vec2 offset) {
  uvec2 coloured = uvec2(0);
  UNROLL for (uint j = 0; j < kInFlight; ++j) {
    Entry entry = entries[first + j];
    vec2 exponents = log2_alphas(entry, offset);
    bvec2 reached = greaterThanEqual(exponents, vec2(kLog2MinAlpha));
    vec2 weights = mix(vec2(0), unstopped * min(exp2(exponents), kMaxAlpha), reached);
    unstopped -= weights;
    bvec2 above = greaterThan(unstopped, vec2(kMinTransmittance));
    bvec2 counts = bvec2(reached.x && above.x, reached.y && above.y);
    transmittance = mix(transmittance, unstopped, counts);
    coloured |= uvec2(counts) << j;
    Pair added = Pair(mix(vec2(0), weights, counts));
    vec3 colour = colour_of(entry);
    red = fma(added, Pair(colour.r), red);
    green = fma(added, Pair(colour.g), green);
    blue = fma(added, Pair(colour.b), blue);
  }
  return coloured;
}

uvec2 used = uvec2(0);  // See kUsedPlane.
uint listed = 0;

// Every thread calls it, with what blend_entries gave for the batch. It has a barrier.
void list_contributors(Patch own, uint splat, uvec2 coloured) {
  uvec4 cells = pool_bits(lane() % 4, coloured.x | coloured.y);
  uint seen = cells.x | cells.y | cells.z | cells.w;
  uvec2 through_last = uvec2(bitCount(uvec2(seen) << (31 - findMSB(coloured | 1))));
  used = mix(used, listed + through_last, notEqual(coloured, uvec2(0)));
  if ((seen >> lane() & 1) != 0) {
    contributors[own.first_contributor + listed + bitCount(seen & ((1u << lane()) - 1))] = splat;
  }
  listed += bitCount(seen);
}

void blend_list(Patch own) {
  load_ahead(own);
  if (lane() < 4) pooled[turn][lane()] = 0;
  if (lane() == 0) closed_threads = 0;
  barrier();
  bool counted = false;  // In closed_threads.
  vec2 offset = own_offset();
  Batch batch = next_batch(own);
  while (batch.size > 0) {
    uint size = batch.size;
    uint splat = batch.splat;
    publish_entries(batch.sprite, own.middle, size);
    batch = next_batch(own);  // Its sprites arrive while this one is blended.

    uvec2 coloured = uvec2(0);
    for (uint first = 0; first < size && is_open(); first += kInFlight) {
      coloured |= blend_entries(first, offset) << first;
    }
    if (!is_open() && !counted) atomicAdd(closed_threads, 1);
    counted = !is_open();
    if (kPass == 0) {
      barrier();
    } else {
      list_contributors(own, splat, coloured);
    }
    if (closed_threads == kBatch) break;
  }
}

void store_pixel(ivec2 pixel, vec3 colour, float left_over, uint contributors_used) {
  if (!contains(pixel)) return;
  uint place = place_of(pixel);
  store_rgb(kColourPlane, place, colour + left_over * layer_background());
  if (kPass == 0) return;
  CANVAS(kTransmittancePlane, place) = left_over;
  CANVAS(kUsedPlane, place) = float(contributors_used);
}

void main() {
  if (workgroup() >= frame.tiles * kPatchesPerTile) return;
  Patch own = own_patch();
  unstopped = vec2(contains(own.pixel), contains(own.pixel + ivec2(1, 0)));
  if (own.size > 0) blend_list(own);
  store_pixel(own.pixel, vec3(red.x, green.x, blue.x), transmittance.x, used.x);
  store_pixel(own.pixel + ivec2(1, 0), vec3(red.y, green.y, blue.y), transmittance.y, used.y);
}
