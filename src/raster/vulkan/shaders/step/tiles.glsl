// Each tile's list of splats.
#ifndef STEP_TILES
#define STEP_TILES

BUFFER(kTileSlot) Tiles { Tile tiles[]; };
BUFFER(kListingSlot) Listings { uint listings[]; };

#endif
