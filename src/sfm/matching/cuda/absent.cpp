// Stands in for the CUDA matcher in a build without the toolkit.
#include "sfm/matching/cuda/matcher.h"
#include "splat/error.h"

namespace splat::sfm {

std::unique_ptr<Matcher> make_cuda_matcher(std::span<const Features> /*features*/, int /*card*/,
                                           size_t /*max_bytes*/) {
  throw Error("this build cannot match features with CUDA");
}

}  // namespace splat::sfm
