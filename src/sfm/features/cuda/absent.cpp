// Stands in for the kernels in a build without the CUDA toolkit.
#include "sfm/features/cuda/lane.h"
#include "splat/error.h"

namespace splat::sfm::sift {

std::unique_ptr<Lane> make_lane(int /*card*/, const Weights& /*weights*/) {
  throw Error("this build cannot find features on a GPU, as it has no CUDA engine");
}

}  // namespace splat::sfm::sift
