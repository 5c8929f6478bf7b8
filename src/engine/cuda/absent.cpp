// Stands in for the CUDA engine in a build without the toolkit.
#include "engine/cuda/cuda_engine.h"
#include "splat/error.h"

#ifndef SPLAT_HAS_CUDA

namespace splat::cuda {

Device describe() {
  return {.kind = EngineKind::cuda,
          .unavailable =
              "this build has no CUDA engine; install the CUDA toolkit, put nvcc on the PATH and "
              "run ./dev build"};
}

std::optional<int> other_processes() { return std::nullopt; }

std::unique_ptr<Engine> make_engine(const EngineRequest& /*request*/) {
  throw Error(describe().unavailable);
}

}  // namespace splat::cuda

#endif
