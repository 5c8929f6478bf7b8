// Sorts each tile's keys, (listing, depth), which are distinct. A workgroup is one team with a long
// list, or kSortTeams with a short one each, whose samples, buckets and keys lie end to end.
//
// A team sorts by distribution. A sorted sample of the keys, interpolated, maps a key to one of
// about as many buckets as there are keys, however the depths cluster. A key's place is then its
// bucket's start plus the number of smaller keys in that bucket. A list that does not fit on chip
// is put in order of buckets in memory, and then placed a window at a time.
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

const uint kMaxSamples = 128;
const uint kTeamSamples = kMaxSamples / kSortTeams;
const uint kBucketsPerSample = 16;
const uint kOnChipKeys = kSortTeams * kLongList;
const uint kAtOnce = 4;  // Keys that a thread takes together, so that their loads overlap.

shared uvec2 on_chip[kOnChipKeys];
shared uvec2 splitters[kMaxSamples];
shared float slopes[kMaxSamples];
shared uint starts[kMaxSamples * kBucketsPerSample];

uint threads, member;  // Of the team.
uint begin, size;
uint first_sample, samples;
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
  UNROLL for (uint i = 0; i < kAtOnce; ++i) buckets[i] = first_sample;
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

// Once the keys are in their buckets, when each start has moved to its bucket's end.
uint start_of(uint bucket) { return bucket > 0 ? starts[max(bucket, 1) - 1] : 0; }

#define SPILT(slot) spilt[frame.pair_capacity + begin + (slot)]

// Places the team's keys that are on chip, which are those in the slots from `window` to `end`.
// `stored` is the slot at the start of on_chip, and `base` is the list's first.
void place_keys(uint window, uint end, uint stored, uint base) {
  for (uint slot = window + member; slot < end; slot += kAtOnce * threads) {
    UNROLL for (uint i = 0; i < kAtOnce; ++i) {
      own[i] = on_chip[min(slot + i * threads, end - 1) - stored];
    }
    find_buckets();
    UNROLL for (uint i = 0; i < kAtOnce; ++i) {
      if (slot + i * threads >= end) continue;
      uint first = start_of(buckets[i]);
      uint last = starts[buckets[i]];
      uint place = first - base;
      if (first >= window && last <= end) {
        for (uint at = first; at < last; ++at)
          place += uint(wide_less(on_chip[at - stored], own[i]));
      } else {
        for (uint at = first; at < last; ++at) place += uint(wide_less(SPILT(at), own[i]));
      }
      listings[begin + place] = own[i].x;
    }
  }
}

// Ranks a sample of the keys into `splitters`.
void sort_sample() {
  if (member < max(samples, kTeamSamples)) {
    uvec2 key = uvec2(~0u);
    if (member < samples) {
      key = keys[begin + member * (size / samples) + member * (size % samples) / samples];
    }
    on_chip[first_sample + member] = key;
  }
  barrier();
  if (member < samples) {
    uvec2 key = on_chip[first_sample + member];
    uint rank = 0;
    for (uint first = first_sample; first < first_sample + samples; first += 16) {
      UNROLL for (uint i = 0; i < 16; ++i) rank += uint(wide_less(on_chip[first + i], key));
    }
    splitters[first_sample + rank] = key;
  }
  barrier();
}

void take_keys(uint first) {
  UNROLL for (uint i = 0; i < kAtOnce; ++i) {
    own[i] = keys[begin + min(first + i * threads, size - 1)];
  }
  find_buckets();
}

void take_list() {
  uint long_lists = outcomes[frame.position].long_lists;
  bool is_long = workgroup() < long_lists;
  uint team = is_long ? 0 : lane() / (kThreads / kSortTeams);
  uint number = is_long ? workgroup() : long_lists + (workgroup() - long_lists) * kSortTeams + team;
  Turn turn = turn_at(min(number, frame.tiles - 1));
  threads = is_long ? kThreads : kThreads / kSortTeams;
  member = lane() - team * threads;
  begin = turn.begin;
  size = number < frame.tiles ? turn.size : 0;
  samples = !is_long ? min(size, kTeamSamples) : size <= 1024 ? 64 : kMaxSamples;
  first_sample = team * kTeamSamples;
}

void main() {
  take_list();
  sort_sample();
  if (samples == size) {
    // The list is its own sample, and its team only keeps to the others' barriers.
    if (member < size) listings[begin + member] = splitters[first_sample + member].x;
    size = 0;
  } else if (member < samples) {
    // The last interval is as long as the one before.
    uint low = first_sample + min(member, samples - 2);
    slopes[first_sample + member] =
        kBucketsPerSample / distance_between(splitters[low], splitters[low + 1]);
  }
  UNROLL for (uint i = 0; i < starts.length(); i += kThreads) starts[i + lane()] = 0;
  barrier();

  for (uint first = member; first < size; first += kAtOnce * threads) {
    take_keys(first);
    UNROLL for (uint i = 0; i < kAtOnce; ++i) {
      if (first + i * threads < size) atomicAdd(starts[buckets[i]], 1);
    }
  }
  barrier();
  scan_buckets();
  barrier();

  bool fits = size <= kOnChipKeys;
  for (uint first = member; first < size; first += kAtOnce * threads) {
    if (size > kAtOnce * threads) take_keys(first);
    UNROLL for (uint i = 0; i < kAtOnce; ++i) {
      if (first + i * threads >= size) continue;
      uint slot = atomicAdd(starts[buckets[i]], 1);
      if (fits) {
        on_chip[slot] = own[i];
      } else {
        SPILT(slot) = own[i];
      }
    }
  }
  if (!fits) groupMemoryBarrier();
  barrier();

  uint base = start_of(first_sample * kBucketsPerSample);
  for (uint stored = 0; stored < size; stored += kOnChipKeys) {
    if (!fits) {
      barrier();
      UNROLL for (uint i = 0; i < kOnChipKeys; i += kThreads) {
        on_chip[i + lane()] = SPILT(min(stored + i + lane(), size - 1));
      }
      barrier();
    }
    place_keys(base + stored, base + min(stored + kOnChipKeys, size), stored, base);
  }
}
