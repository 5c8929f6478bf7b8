// Stands in for the kernels in a build without the CUDA toolkit.
#include "data/sample/town/tracer.h"
#include "splat/error.h"

namespace splat::sample::town {

std::unique_ptr<Tracer> make_card_tracer(int /*card*/, size_t /*pixels*/) {
  throw Error("this build cannot trace photos on a GPU, as it has no CUDA engine");
}

}  // namespace splat::sample::town
