// Each tile's list of splats.
#ifndef STEP_TILES
#define STEP_TILES

BUFFER(kTileSlot) Tiles { Tile tiles[]; };
BUFFER(kListingSlot) Listings { uint listings[]; };

// A tile as the workgroups that sort and blend it read it, in one load.
struct Turn {
  uint place;  // Its column and row, in the two halves.
  uint begin, size;
  uint first_segment;  // Among those of all lists. See step/segments.glsl.
};

Turn turn_at(uint number) {
  uvec4 words = tiles[number].turn;
  return Turn(words.x, words.y, words.z, words.w);
}

// Of a patch's own list, where each patch has room for its tile's whole list.
uint first_of_patch(Turn turn, uint which) {
  return turn.begin * kPatchesPerTile + which * turn.size;
}

// Enough for any lists that have so many pairs in all.
uint segment_room(uint pairs, uint tile_count) { return pairs / kSegmentLength + tile_count; }

#endif
