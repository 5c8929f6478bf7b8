// A workgroup sorts one tile's keys, (listing, depth), which are distinct.
//
// It sorts by distribution. A sorted sample of the keys, interpolated, maps a key to one of about
// as many buckets as there are keys, however the depths cluster. A key's place is then its bucket's
// start plus the number of smaller keys in that bucket.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/frame.glsl"
#include "math/wide.glsl"
#include "step/tiles.glsl"

layout(local_size_x = kThreads) in;
#include "common/prefix.glsl"

// The keys, then as many again for lists that do not fit on chip.
BUFFER(kScratchSlot) coherent Keys { uvec2 keys[]; };

const uint kFewKeys = 96;  // Up to this many are ranked directly.
const uint kOnChipKeys = 2048;
const uint kBucketsPerSample = 8;

shared uvec2 on_chip[kOnChipKeys];
shared uvec2 splitters[kThreads];
shared uint starts[kThreads * kBucketsPerSample];

uint begin, size, samples;

uvec2 staged(uint i) {
  if (size <= kOnChipKeys) return on_chip[i];
  return keys[frame.pair_capacity + begin + i];
}

void stage(uint i, uvec2 key) {
  if (size <= kOnChipKeys) {
    on_chip[i] = key;
  } else {
    keys[frame.pair_capacity + begin + i] = key;
  }
}

// Never decreases as the key grows.
uint bucket_of(uvec2 key) {
  uint below = 0;
  for (uint stride = samples / 2; stride > 0; stride >>= 1) {
    below += wide_less(key, splitters[below + stride]) ? 0 : stride;
  }
  uvec2 base = splitters[below];
  if (wide_less(key, base)) return 0;
  // The last interval takes its length from the one before. Between equal depths, listings count.
  uint low = min(below, samples - 2);
  uvec2 span = splitters[low + 1] - splitters[low];
  uvec2 along = key - base;
  uvec2 ratio = span.y != 0 ? uvec2(along.y, span.y) : uvec2(along.y != 0 ? ~0u : along.x, span.x);
  return below * kBucketsPerSample +
         min(ratio.x / (ratio.y / kBucketsPerSample + 1), kBucketsPerSample - 1);
}

void main() {
  if (workgroup() >= frame.tiles) return;
  uint tile = tiles[workgroup()].queued;
  begin = tiles[tile].begin;
  size = tiles[tile].size;
  if (size == 0) return;

  // Few keys are their own sample.
  samples = size <= kFewKeys ? size : size <= 512 ? 64 : size <= kOnChipKeys ? 128 : kThreads;
  if (lane() < samples)
    on_chip[lane()] = keys[begin + lane() * (size / samples) + lane() * (size % samples) / samples];
  barrier();
  if (lane() < samples) {
    uvec2 key = on_chip[lane()];
    uint rank = 0;
    for (uint i = 0; i < samples; ++i) rank += uint(wide_less(on_chip[i], key));
    splitters[rank] = key;
    if (samples == size) listings[begin + rank] = key.x;
    UNROLL for (uint i = 0; i < kBucketsPerSample; ++i) starts[i * samples + lane()] = 0;
  }
  if (samples == size) return;
  barrier();

  for (uint i = lane(); i < size; i += kThreads) atomicAdd(starts[bucket_of(keys[begin + i])], 1);
  barrier();
  uint counts[kBucketsPerSample];
  uint sum = 0;
  UNROLL for (uint i = 0; i < kBucketsPerSample; ++i) {
    counts[i] = lane() < samples ? starts[lane() * kBucketsPerSample + i] : 0;
    sum += counts[i];
  }
  uint running = group_prefix(sum).before;
  UNROLL for (uint i = 0; i < kBucketsPerSample; ++i) {
    starts[lane() * kBucketsPerSample + i] = running;
    running += counts[i];
  }
  barrier();

  for (uint i = lane(); i < size; i += kThreads) {
    uvec2 key = keys[begin + i];
    stage(atomicAdd(starts[bucket_of(key)], 1), key);
  }
  groupMemoryBarrier();
  barrier();  // Each start has moved to its bucket's end.

  for (uint i = lane(); i < size; i += kThreads) {
    uvec2 key = staged(i);
    uint bucket = bucket_of(key);
    uint first = bucket > 0 ? starts[bucket - 1] : 0;
    uint end = starts[bucket];
    uint place = first;
    for (uint other = first; other < end; ++other) place += uint(wide_less(staged(other), key));
    listings[begin + place] = key.x;
  }
}
