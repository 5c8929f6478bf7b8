// Counts each tile's pairs or, with arguments.code set, writes their keys into its list in any
// order. One pipeline does both, so that both find the same pairs whatever the compiler rounds.
//
// The tiles of all a workgroup's boxes and spans are laid end to end, so that large ones are shared
// out and small ones fill the threads between them.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/frame.glsl"
#include "step/projected.glsl"
#include "step/spans.glsl"

layout(local_size_x = kThreads) in;
#include "common/prefix.glsl"

BUFFER(kScratchSlot) writeonly Keys { uvec2 keys[]; };

struct Candidate {
  Ellipse ellipse;
  uvec2 box;
  uint splat, depth;
  uint first;  // Of the box's tiles.
};
shared Candidate candidates[kThreads];
shared uint starts[kThreads];

// Neighbouring splats share tiles, so one thread makes the atomic addition for those of its
// subgroup that have the same. That halves the kernel's time.
struct Peers {
  uint leader, rank, count;
};

// Every thread of the subgroup calls it.
Peers peers_of(bool kept, uvec2 at, uint tile) {
  uvec4 mask = subgroupBallot(kept);
  UNROLL for (uint bit = 0; bit < 8; ++bit) {
    bool set = (at[bit % 2] >> bit / 2 & 1) != 0;
    mask &= subgroupBallot(set) ^ (set ? 0u : ~0u);
  }
  // Tiles far apart can agree in those bits. Those that differ from the first go alone.
  uint leader = subgroupBallotFindLSB(mask | gl_SubgroupEqMask);
  bool same = subgroupShuffle(tile, leader) == tile;
  mask &= subgroupBallot(same);
  if (!same) return Peers(gl_SubgroupInvocationID, 0, 1);
  return Peers(leader, subgroupBallotExclusiveBitCount(mask), subgroupBallotBitCount(mask));
}

// Every thread of the subgroup calls it.
void scatter(Candidate candidate, bool kept, uvec2 at, uint tile, Peers peers) {
  uint begin = tiles[tile].begin;
  uint size = tiles[tile].size;
  uint pending = 0;
  if (kept && peers.rank == 0) pending = atomicAdd(tiles[tile].pending, -peers.count);
  uint listing = candidate.splat << kPatchesPerTile;
  UNROLL for (uint which = 0; which < kPatchesPerTile; ++which) {
    listing |= uint(touches(candidate.ellipse, patch_corner(at, which), kPatchSize)) << which;
  }
  uint slot = subgroupShuffle(pending, peers.leader) - 1 - peers.rank;
  if (kept && slot < size) keys[begin + slot] = uvec2(listing, candidate.depth);
}

// Publishes the thread's candidate, and gives how many tiles it brings.
uint bring_candidate() {
  // Short runs of splats from far apart, since neighbours tend to be all large or all out of view.
  const uint kRun = 8;
  uint workgroups = gl_NumWorkGroups.x * gl_NumWorkGroups.y;
  Span own = Span((lane() / kRun * workgroups + workgroup()) * kRun + lane() % kRun, 0);
  bool is_span = lane() >= kEmitSplats;
  if (is_span) {
    uint number = (lane() - kEmitSplats) * workgroups + workgroup();
    if (number >= span_count()) return 0;
    own = span_at(number);
  }
  uvec2 box = own.splat < frame.splats ? boxes[own.splat] : uvec2(0);
  if (box.y == 0) return 0;
  uint depth = depths[own.splat];
  candidates[lane()] =
      Candidate(decode(load_sprite(own.splat)).ellipse, box, own.splat, depth & ~kCut, own.first);
  uint area = halves_of(box.y).x * halves_of(box.y).y;
  return is_span ? min(area - own.first, kSpanTiles) : depth < kCut ? area : 0;
}

void main() {
  Prefix prefix = group_prefix(bring_candidate());
  starts[lane()] = prefix.before;
  barrier();

  for (uint first = 0; first < prefix.total; first += kThreads) {
    bool present = first + lane() < prefix.total;
    if (!subgroupAny(present)) break;
    uint index = min(first + lane(), prefix.total - 1);
    uint owner = 0;
    UNROLL for (uint stride = kThreads / 2; stride > 0; stride >>= 1) {
      owner += starts[owner + stride] <= index ? stride : 0;
    }
    Candidate candidate = candidates[owner];
    uint within = candidate.first + index - starts[owner];
    uint width = halves_of(candidate.box.y).x;
    uvec2 at = halves_of(candidate.box.x) + uvec2(within % width, within / width);
    bool kept = touches(candidate.ellipse, at * kTileSize, kTileSize) && present;
    uint tile = at.y * frame.tiles_across + at.x;
    Peers peers = peers_of(kept, at, tile);
    if (arguments.code != 0) {
      scatter(candidate, kept, at, tile, peers);
    } else if (kept && peers.rank == 0) {
      atomicAdd(tiles[tile].pending, peers.count);
    }
  }
}
