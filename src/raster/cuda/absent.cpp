// Stands in for all CUDA code in a build without the toolkit.
#include "gpu/cuda/cards.h"
#include "raster/devices.h"
#include "raster/differentiable.h"
#include "splat/error.h"

namespace splat::cuda {

int card_count() { return 0; }

Device describe(int /*card*/) {
  return {.kind = EngineKind::cuda,
          .unavailable =
              "this build has no CUDA engine; install the CUDA toolkit, put nvcc on the PATH and "
              "run ./dev build"};
}

std::optional<int> other_processes(int /*card*/) { return std::nullopt; }

std::unique_ptr<Executor> make_executor(const EngineRequest& /*request*/) {
  throw Error(describe(0).unavailable);
}

std::unique_ptr<Differentiable> make_differentiable(int /*card*/) {
  throw Error(describe(0).unavailable);
}

}  // namespace splat::cuda
