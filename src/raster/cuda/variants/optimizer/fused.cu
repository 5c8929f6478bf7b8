// Projection backward, SH backward and Adam in one kernel. Gradients never leave registers.
#include "raster/cuda/step/update.cuh"

namespace splat::cuda {
namespace {

template <class State, class Sink>
__global__ void __launch_bounds__(kUpdateThreads, 4)
    update_splats(Context context, UpdateInput in) {
  const Frame& frame = context.frame();
  if (thread() >= frame.splats || context.overflowed()) return;
  Sink adam(frame, in, thread());
  backpropagate<State>(frame, in, thread(), adam);
}

void update_fused(Pipeline& pipeline) {
  with_adam_variants</*kMayDefer=*/true>(
      pipeline, [&]<class State, class Sink>(State, std::type_identity<Sink>) {
        pipeline.launch(update_splats<State, Sink>,
                        cover(pipeline.store.capacity(), kUpdateThreads), update_input(pipeline));
      });
}

const Registration<StageCode> kOptimizerLazy{"optimizer", "lazy", update_fused};
const Registration<StageCode> kOptimizerFused{"optimizer", "fused", update_fused};

}  // namespace
}  // namespace splat::cuda
