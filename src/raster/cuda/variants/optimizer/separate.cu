// One kernel writes the gradients to memory, and another applies Adam.
#include "raster/cuda/step/update.cuh"

namespace splat::cuda {
namespace {

struct TableSink {
  Row row;

  static constexpr int kGroupsAhead = 1;
  static constexpr bool kTakesIdleBands = true;
  static __device__ void prefetch(int /*degree*/) {}
  static __device__ void begin(Vec3f /*gradient*/) {}
  static __device__ bool fetch_band(int /*group*/) { return false; }
  static __device__ Group up_to_date(int /*group*/, const Group& values, bool /*fetched*/) {
    return values;
  }
  __device__ void band(int group, const Group& /*values*/, const Group& gradients,
                       bool /*fetched*/) const {
    FullLayout::set_band(row, group, gradients);
  }
  __device__ void core(const Core& /*values*/, const Core& gradients) const {
    FullLayout::set_core(row, 0, gradients[0]);
    FullLayout::set_core(row, 1, gradients[1]);
  }
};

template <class State>
__global__ void __launch_bounds__(kUpdateThreads)
    find_gradients(Context context, UpdateInput in, Table gradients, bool* updated) {
  if (thread() >= context.frame().splats || context.overflowed()) return;
  TableSink sink{gradients.row(thread())};
  updated[thread()] = backpropagate<State>(context.frame(), in, thread(), sink);
}

template <class State, class Sink>
__global__ void __launch_bounds__(kUpdateThreads)
    apply_gradients(Context context, UpdateInput in, Table gradients, const bool* updated) {
  const Frame& frame = context.frame();
  if (thread() >= frame.splats || context.overflowed() || !updated[thread()]) return;
  const Row row = in.tables.parameters.row(thread());
  const Row gradient_row = gradients.row(thread());
  Sink adam(frame, in, thread());
  adam.begin(constant_band_of(load_core(gradient_row)));
  for_each_band_group<1>(
      frame.step.sh_degree,
      [&](int group) {
        return std::pair{
            std::pair{State::Parameters::band(row, group), FullLayout::band(gradient_row, group)},
            adam.fetch_band(group)};
      },
      [&](int group, const auto& fetched) {
        adam.band(group, fetched.first.first.values(), fetched.first.second.values(),
                  fetched.second);
      });
  adam.core(load_core(row), load_core(gradient_row));
}

bool* updated_flags(Pipeline& pipeline) {
  return pipeline.workspace.get<bool>("updated", pipeline.store.capacity());
}

void update_separately(Pipeline& pipeline) {
  pipeline.write_gradients();
  const Table gradients = gradient_table(pipeline);
  with_adam_variants</*kMayDefer=*/false>(pipeline, [&]<class State, class Sink>(
                                                        State, std::type_identity<Sink>) {
    pipeline.launch(apply_gradients<State, Sink>, cover(pipeline.store.capacity(), kUpdateThreads),
                    update_input(pipeline), gradients, updated_flags(pipeline));
  });
}

const Registration<StageCode> kOptimizerSeparate{"optimizer", "separate", update_separately};

}  // namespace

Table gradient_table(Pipeline& pipeline) {
  const int columns = FullLayout::columns(pipeline.store.sh_degree());
  const size_t cells = static_cast<size_t>(pipeline.store.capacity()) * columns;
  return {pipeline.workspace.get<uint4>("gradients", cells), columns};
}

void Pipeline::write_gradients() {
  store.with_state([&]<class State>(State) {
    launch(find_gradients<State>, cover(store.capacity(), kUpdateThreads), update_input(*this),
           gradient_table(*this), updated_flags(*this));
  });
}

}  // namespace splat::cuda
