// A workgroup sorts one tile's keys, (listing, depth), which are distinct.
//
// It sorts by distribution. A sorted sample of the keys, interpolated, maps a key to one of about
// as many buckets as there are keys, however the depths cluster. A key's place is then its bucket's
// start plus the number of smaller keys in that bucket. A list that does not fit on chip is put in
// order of buckets in memory, and then placed a window at a time.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/frame.glsl"
#include "common/wide.glsl"
#include "step/tiles.glsl"

layout(local_size_x = kThreads) in;
#include "common/prefix.glsl"

// The keys, then as many again for lists that do not fit on chip. Only those are read as coherent,
// which is slow. `spilt` is used first in this file, since Metal's pointer to the buffer takes the
// qualifiers of the first.
BUFFER(kScratchSlot) readonly Keys { uvec2 keys[]; };
layout(std430, binding = kScratchSlot) coherent buffer Spilt { uvec2 spilt[]; };

const uint kFewKeys = 64;  // Up to this many are their own sample.
const uint kMaxSamples = 128;
const uint kBucketsPerSample = 16;
const uint kOnChipKeys = 2048;
const uint kAtOnce = 4;  // Keys that a thread takes together, so that their loads overlap.

shared uvec2 on_chip[kOnChipKeys];
shared uvec2 splitters[kMaxSamples];
shared float slopes[kMaxSamples];
shared uint starts[kMaxSamples * kBucketsPerSample];

uint begin, size, samples;
uvec2 own[kAtOnce];
uint buckets[kAtOnce];

// Never decreases as `to` grows: the low word counts half, so it cannot undo a rounding of the
// high.
float distance_between(uvec2 from, uvec2 to) {
  uint borrow;
  uint low = usubBorrow(to.x, from.x, borrow);
  return fma(float(to.y - from.y - borrow), 8589934592.0, float(low));
}

// A key's bucket never decreases as it grows.
void find_buckets() {
  UNROLL for (uint i = 0; i < kAtOnce; ++i) buckets[i] = 0;
  for (uint stride = samples / 2; stride > 0; stride >>= 1) {
    UNROLL for (uint i = 0; i < kAtOnce; ++i) {
      buckets[i] += wide_less(own[i], splitters[buckets[i] + stride]) ? 0 : stride;
    }
  }
  UNROLL for (uint i = 0; i < kAtOnce; ++i) {
    uvec2 base = splitters[buckets[i]];
    float along = min(distance_between(base, own[i]) * slopes[buckets[i]], kBucketsPerSample - 1);
    buckets[i] = buckets[i] * kBucketsPerSample + (wide_less(own[i], base) ? 0 : uint(along));
  }
}

void scan_buckets() {
  const uint kEach = kMaxSamples * kBucketsPerSample / kThreads;
  uint counts[kEach];
  uint sum = 0;
  UNROLL for (uint i = 0; i < kEach; ++i) {
    counts[i] = starts[lane() * kEach + i];
    sum += counts[i];
  }
  uint running = group_prefix(sum).before;
  UNROLL for (uint i = 0; i < kEach; ++i) {
    starts[lane() * kEach + i] = running;
    running += counts[i];
  }
}

#define SPILT(slot) spilt[frame.pair_capacity + begin + (slot)]

// Places the keys that are on chip, which are those in the slots from `window` to `end`.
void place_keys(uint window, uint end) {
  for (uint slot = window + lane(); slot < end; slot += kAtOnce * kThreads) {
    UNROLL for (uint i = 0; i < kAtOnce; ++i) {
      own[i] = on_chip[min(slot + i * kThreads, end - 1) - window];
    }
    find_buckets();
    UNROLL for (uint i = 0; i < kAtOnce; ++i) {
      if (slot + i * kThreads >= end) continue;
      uint first = buckets[i] > 0 ? starts[buckets[i] - 1] : 0;
      uint last = starts[buckets[i]];
      uint place = first;
      if (first >= window && last <= end) {
        for (uint at = first; at < last; ++at)
          place += uint(wide_less(on_chip[at - window], own[i]));
      } else {
        for (uint at = first; at < last; ++at) place += uint(wide_less(SPILT(at), own[i]));
      }
      listings[begin + place] = own[i].x;
    }
  }
}

// Ranks a sample of the keys into `splitters`.
void sort_sample() {
  if (lane() < kMaxSamples) {
    uint place = lane() * (size / samples) + lane() * (size % samples) / samples;
    on_chip[lane()] = lane() < samples ? keys[begin + place] : uvec2(~0u);
  }
  barrier();
  if (lane() < samples) {
    uvec2 key = on_chip[lane()];
    uint rank = 0;
    for (uint first = 0; first < samples; first += 16) {
      UNROLL for (uint i = 0; i < 16; ++i) rank += uint(wide_less(on_chip[first + i], key));
    }
    splitters[rank] = key;
  }
  barrier();
}

void take_keys(uint first) {
  UNROLL for (uint i = 0; i < kAtOnce; ++i) {
    own[i] = keys[begin + min(first + i * kThreads, size - 1)];
  }
  find_buckets();
}

void main() {
  if (workgroup() >= frame.tiles) return;
  Turn turn = turn_at(workgroup());
  begin = turn.begin;
  size = turn.size;
  if (size == 0) return;

  samples = size <= kFewKeys ? size : size <= 512 ? 32 : size <= 1024 ? 64 : kMaxSamples;
  sort_sample();
  if (samples == size) {
    if (lane() < size) listings[begin + lane()] = splitters[lane()].x;
    return;
  }
  if (lane() < samples) {
    uint low = min(lane(), samples - 2);  // The last interval is as long as the one before.
    slopes[lane()] = kBucketsPerSample / distance_between(splitters[low], splitters[low + 1]);
  }
  UNROLL for (uint i = 0; i < starts.length(); i += kThreads) starts[i + lane()] = 0;
  barrier();

  for (uint first = lane(); first < size; first += kAtOnce * kThreads) {
    take_keys(first);
    UNROLL for (uint i = 0; i < kAtOnce; ++i) {
      if (first + i * kThreads < size) atomicAdd(starts[buckets[i]], 1);
    }
  }
  barrier();
  scan_buckets();
  barrier();

  bool fits = size <= kOnChipKeys;
  for (uint first = lane(); first < size; first += kAtOnce * kThreads) {
    if (size > kAtOnce * kThreads) take_keys(first);
    UNROLL for (uint i = 0; i < kAtOnce; ++i) {
      if (first + i * kThreads >= size) continue;
      uint slot = atomicAdd(starts[buckets[i]], 1);
      if (fits) {
        on_chip[slot] = own[i];
      } else {
        SPILT(slot) = own[i];
      }
    }
  }
  // Each start has moved to its bucket's end.
  if (!fits) groupMemoryBarrier();

  for (uint window = 0; window < size; window += kOnChipKeys) {
    if (!fits) {
      barrier();
      UNROLL for (uint i = 0; i < kOnChipKeys; i += kThreads) {
        on_chip[i + lane()] = SPILT(min(window + i + lane(), size - 1));
      }
    }
    barrier();
    place_keys(window, min(window + kOnChipKeys, size));
  }
}
