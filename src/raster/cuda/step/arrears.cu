#include "raster/cuda/step/arrears.cuh"

namespace splat::cuda {
namespace {

template <class State>
__global__ void settle_bands(const Control* control, Frame frame, Tables tables, Arrears arrears) {
  using Moments = typename State::Moments;
  const uint32_t splat = thread();
  if (splat >= frame.splats) return;
  const CatchUp catch_up(arrears, frame.adam, splat, control->steps_done);
  if (std::exchange(arrears.stepped[splat], 0) == control->steps_done) return;
  const Row parameters = tables.parameters.row(splat);
  const Row first_row = tables.first_moments.row(splat);
  const Row second_row = tables.second_moments.row(splat);
  for (int group = 0; group < band_groups(frame.step.sh_degree); ++group) {
    Group values = State::Parameters::band(parameters, group).values();
    Group first = Moments::band(first_row, group).values();
    Group second = Moments::band(second_row, group).values();
#pragma unroll
    for (int k = 0; k < kGroupSize; ++k) {
      if (group * kGroupSize + k >= band_values(frame.step.sh_degree)) continue;
      values[k] += catch_up.drift(first[k], second[k]);
      catch_up.decay(first[k], second[k]);
    }
    const auto dither = static_cast<Dither>(frame.step.random.at(splat).at(group).bits >> 48);
    State::Parameters::set_band(parameters, group, values, dither);
    Moments::set_band(first_row, group, first, dither);
    Moments::set_band(second_row, group, second, dither);
  }
}

}  // namespace

Arrears arrears_of(Pipeline& pipeline) {
  if (!pipeline.defers_bands()) return {};
  return {pipeline.workspace.get<uint16_t>("bands_stepped", pipeline.store.capacity()),
          pipeline.workspace.get<float>("band_drifts", kPlanCapacity + 1)};
}

void open_arrears(Pipeline& pipeline, std::span<const Frame> plan) {
  std::vector<float> drifts(plan.size() + 1);
  for (size_t i = plan.size(); i-- > 0;) {
    const Adam<float>& adam = plan[i].adam;
    const float rate = plan[i].step.rates.sh_rest * (1 - adam.lookahead) * adam.first_correction /
                       adam.second_correction;
    drifts[i] = CatchUp::drift_decay(adam) * (rate + drifts[i + 1]);
  }
  // From memory that is not pinned, a copy has left its source when the call returns.
  pipeline.queue.upload(arrears_of(pipeline).drifts, drifts.data(), drifts.size());
}

void settle_arrears(Pipeline& pipeline, const Frame& frame) {
  pipeline.store.with_state([&]<class State>(State) {
    pipeline.queue.launch(settle_bands<State>, cover(frame.splats), pipeline.control.get(), frame,
                          pipeline.store.tables(), arrears_of(pipeline));
  });
}

}  // namespace splat::cuda
