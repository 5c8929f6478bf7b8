// Stands in for CUDA's fusion in a build without the toolkit.
#include "mesh/fusion.h"
#include "splat/error.h"

namespace splat::mesh {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps the keys.
Field fuse_on_card(std::span<const DepthView> /*views*/, std::vector<BrickKey> /*keys*/,
                   float /*voxel*/) {
  throw Error("this build cannot fuse depth with CUDA");
}

}  // namespace splat::mesh
