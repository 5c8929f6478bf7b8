// Counts each tile's pairs or, with arguments.code set, writes their keys into its list in any
// order. One pipeline does both, so that both find the same pairs whatever the compiler rounds.
//
// The tiles of all a workgroup's boxes are laid end to end, so that a large splat is shared out and
// small ones fill the threads between them.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/frame.glsl"
#include "step/projected.glsl"
#include "step/tiles.glsl"

layout(local_size_x = kSplatThreads) in;
#include "common/prefix.glsl"

BUFFER(kScratchSlot) writeonly Keys { uvec2 keys[]; };

struct Candidate {
  Ellipse ellipse;
  uvec2 box;
  uint splat, depth;
};
shared Candidate candidates[kSplatThreads];
shared uint starts[kSplatThreads];

void scatter(Candidate candidate, uvec2 at, uint tile) {
  uint slot = atomicAdd(tiles[tile].pending, ~0u) - 1;
  uint listing = candidate.splat << kPatchesPerTile;
  UNROLL for (uint which = 0; which < kPatchesPerTile; ++which) {
    if (touches(candidate.ellipse, patch_corner(at, which), kPatchSize)) listing |= 1u << which;
  }
  if (slot < tiles[tile].size) keys[tiles[tile].begin + slot] = uvec2(listing, candidate.depth);
}

void main() {
  // Short runs of splats from far apart, since neighbours tend to be all large or all out of view.
  const uint kRun = 8;
  uint workgroups = gl_NumWorkGroups.x * gl_NumWorkGroups.y;
  uint splat = (lane() / kRun * workgroups + workgroup()) * kRun + lane() % kRun;
  uvec2 box = splat < frame.splats ? boxes[splat] : uvec2(0);
  if (box.y != 0) {
    candidates[lane()] = Candidate(decode(load_sprite(splat)).ellipse, box, splat, depths[splat]);
  }
  Prefix prefix = group_prefix(halves_of(box.y).x * halves_of(box.y).y);
  starts[lane()] = prefix.before;
  barrier();

  for (uint index = lane(); index < prefix.total; index += kSplatThreads) {
    uint owner = 0;
    UNROLL for (uint stride = kSplatThreads / 2; stride > 0; stride >>= 1) {
      owner += starts[owner + stride] <= index ? stride : 0;
    }
    Candidate candidate = candidates[owner];
    uint within = index - starts[owner];
    uint width = halves_of(candidate.box.y).x;
    uvec2 at = halves_of(candidate.box.x) + uvec2(within % width, within / width);
    if (!touches(candidate.ellipse, at * kTileSize, kTileSize)) continue;
    uint tile = at.y * frame.tiles_across + at.x;
    if (arguments.code == 0) {
      atomicAdd(tiles[tile].pending, 1);
    } else {
      scatter(candidate, at, tile);
    }
  }
}
