// The arithmetic of TiledCholesky, in the widest vectors that the processor has. Tiles are square,
// and stored by columns.
#pragma once

namespace splat::sfm {

inline constexpr int kTileSide = 48;

// c -= a bᵀ.
void subtract_tile_product(const double* a, const double* b, double* c);

// From the lower triangle of L Lᵀ to the inverse of L. Not finite if there is no such L.
void invert_tile_factor(double* tile);

}  // namespace splat::sfm
