// Stands in for the kernels in a build without the CUDA toolkit.
#include "sfm/features/cuda/lane.h"
#include "splat/error.h"

namespace splat::sfm::sift {

size_t lane_bytes(Layout /*layout*/, size_t /*count*/) { return SIZE_MAX; }

std::vector<std::unique_ptr<Lane>> make_lanes(int /*card*/, const Weights& /*weights*/,
                                              size_t /*most*/, size_t /*bytes_each*/,
                                              size_t /*max_bytes*/) {
  throw Error("this build cannot find features on a GPU, as it has no CUDA engine");
}

}  // namespace splat::sfm::sift
