// Blending undone, back to front, over the splats that the forward pass listed.
//
// A thread recovers each fragment's transmittance by division. A variant of `backward` sums the
// terms over the patch, kInFlight entries at a time, by defining the three functions below. It is
// compiled twice: with FLOAT_ATOMICS, and for sums in fixed point.
#ifdef FLOAT_ATOMICS
#extension GL_EXT_shader_atomic_float : require
#endif
#include "common/fixed_point.glsl"
#include "step/patch.glsl"
#include "step/sums.glsl"

// For each of the thread's pixels: the gradient of its colour, then its error if the step observes.
vec4 own_pixels[2];

// The terms g and weight of the thread's pixels, for entry j of the group.
void add_terms(uint j, Entry entry, vec2 g, vec2 weight);
// After a barrier. Gives how many parts it has stored for each entry.
uint end_group(uint first);
// Before the first group, and a barrier.
void begin_patch();

shared float parts[kMaxParts][kInFlight * kSumCount];
shared uint batch_splats[kBatch];

// Some pixels' sums for an entry, in the order of BlendSums, with moments about the patch's middle.
// They move to the splat's centre, and a colour that was clamped loses its gradient.
void store_part(uint part, uint j, Entry entry, float v[kSumCount]) {
  vec2 at = centre_of(entry);
  float gx = v[1] - at.x * v[0];
  float gy = v[2] - at.y * v[0];
  v[3] -= at.x * (v[1] + gx);
  v[4] -= at.y * v[1] + at.x * gy;
  v[5] -= at.y * (v[2] + gy);
  v[1] = gx;
  v[2] = gy;
  UNROLL for (uint i = 0; i < 3; ++i) v[6 + i] = entry.colour[i] > 0 ? v[6 + i] : 0;
  UNROLL for (uint i = 0; i < kSumCount; ++i) parts[part][j * kSumCount + i] = v[i];
}

#ifdef FLOAT_ATOMICS
BUFFER(kSumSlot) Sums { float sums[]; };

void add_to_sum(uint splat, uint index, float value) {
  atomicAdd(sums[splat * kSumCount + index], value);
}
#else
BUFFER(kSumSlot) Sums { int sums[]; };

void add_to_sum(uint splat, uint index, float value) {
  uint word = 2 * splat * kSumCount + index;
  ADD_FIXED(sums[word], sums[word + kSumCount], value * sum_unit(index));
}
#endif

// Neighbouring threads take neighbouring addresses.
void commit_group(uint first, uint size, uint part_count) {
  UNROLL for (uint turn = 0; turn < kInFlight * kSumCount / kBatch; ++turn) {
    uint i = turn * kBatch + lane();
    float value = 0;
    for (uint part = 0; part < part_count; ++part) value += parts[part][i];
    uint j = first + i / kSumCount;
    if (j < size && value != 0) add_to_sum(batch_splats[j], i % kSumCount, value);
  }
}

vec2 transmittance = vec2(1);
vec2 behind;  // The gradient, dotted with the colour that lies behind.

// `unused` is how many entries, from this one on, came after each pixel's last contributor.
void remove_entry(uint j, Entry entry, vec2 offset, ivec2 unused) {
  vec2 exponents = log2_alphas(entry, offset);
  bvec2 counts = bvec2(exponents.x >= kLog2MinAlpha && unused.x <= 0,
                       exponents.y >= kLog2MinAlpha && unused.y <= 0);
  vec2 uncapped = exp2(exponents);
  vec2 alpha = mix(vec2(0), min(uncapped, kMaxAlpha), counts);
  vec2 contrast =
      vec2(dot(entry.colour.rgb, own_pixels[0].rgb), dot(entry.colour.rgb, own_pixels[1].rgb)) -
      behind;
  transmittance /= 1 - alpha;
  behind += alpha * contrast;
  vec2 weight = alpha * transmittance;
  add_terms(j, entry, mix(vec2(0), weight * contrast, lessThanEqual(uncapped, vec2(kMaxAlpha))),
            weight);
}

// Item `item` from the end.
uint contributor(Patch own, uint count, uint item) {
  return item < count ? contributors[own.first_contributor + count - 1 - item] : 0;
}

void main() {
  if (workgroup() >= frame.tiles * kPatchesPerTile) return;
  Patch own = own_patch();
  if (own.size == 0) return;
  ivec2 used = ivec2(0);
  UNROLL for (int i = 0; i < 2; ++i) {
    own_pixels[i] = vec4(0);
    if (!contains(own.pixel + ivec2(i, 0))) continue;
    uint place = place_of(own.pixel) + i;
    used[i] = int(CANVAS(kUsedPlane, place));
    transmittance[i] = CANVAS(kTransmittancePlane, place);
    own_pixels[i].rgb = load_rgb(kGradientPlane, place);
    if (frame.observe == 0) continue;
    own_pixels[i].w = dot(abs(load_rgb(kColourPlane, place) - target_at(place)), vec3(1.0 / 3));
  }
  uint count = group_max(max(used.x, used.y));
  if (count == 0) return;
  behind = vec2(dot(frame.background.rgb, own_pixels[0].rgb),
                dot(frame.background.rgb, own_pixels[1].rgb));
  vec2 offset = own_offset();
  ivec2 unused = int(count) - used;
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
      UNROLL for (uint j = 0; j < kInFlight; ++j) {
        remove_entry(j, entries[first + j], offset, unused - int(j));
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
