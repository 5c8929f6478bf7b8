#include "raster/cuda/step/clusters.cuh"
#include "raster/cuda/step/runner.cuh"
#include "splat/error.h"

namespace splat::cuda {
namespace {

constexpr size_t kPairsPerSplat = 4;  // A first guess.

}  // namespace

Frame Runner::frame(const Camera& camera, const Objective& objective, const Step& step) const {
  const auto across = static_cast<uint32_t>(divide_up(camera.width, kTileSize));
  const uint32_t tiles = across * divide_up(camera.height, kTileSize);
  return {.camera = camera.as<float>(),
          .eye = camera.position().as<float>(),
          .splats = pipeline_.store.count(),
          .tiles_across = across,
          .tiles = tiles,
          .antialiased = pipeline_.store.antialiased(),
          .objective = objective,
          .step = step,
          .adam = Adam<float>::at_step(objective.beta1, objective.beta2, objective.epsilon,
                                       step.number)};
}

std::vector<Outcome> Runner::run(Selection& options, std::span<const Frame> frames,
                                 const Work& work) {
  Limits& limits = pipeline_.limits;
  const uint32_t pairs_so_far = limits.pairs;
  limits = work.least;
  limits.pairs = pairs_so_far;
  for (const Frame& each : frames) limits.hold(each.camera.width, each.camera.height);
  const auto make_room = [&](size_t pairs) {
    limits.pairs = std::max<uint32_t>(limits.pairs, std::min<size_t>(pairs, kCountCeiling - 1));
  };
  make_room(kPairsPerSplat * pipeline_.store.capacity());
  pipeline_.options = &options;
  Queue& queue = pipeline_.queue;
  auto& [control, plan, outcomes] = *staging_;

  std::vector<Outcome> done;
  while (done.size() < frames.size()) {
    const size_t first = done.size();
    const size_t count = std::min(frames.size() - first, kPlanCapacity);
    for (size_t i = 0; i < count; ++i) {
      plan[i] = frames[first + i];
      if (work.prepare) work.prepare(plan[i], i);
    }
    control = {.frame = plan[0]};
    queue.upload(pipeline_.plan.get(), plan.data(), count);
    queue.upload(pipeline_.control.get(), &control, 1);
    measure_clusters(pipeline_);
    work.submit(first, count);
    queue.copy(outcomes.data(), pipeline_.outcomes.get(), count * sizeof(Outcome),
               cudaMemcpyDeviceToHost);
    queue.download(&control.steps_done, &pipeline_.control->steps_done, 1);

    done.insert(done.end(), outcomes.begin(), outcomes.begin() + control.steps_done);
    if (control.steps_done == count) continue;
    const size_t needed = outcomes[control.steps_done].pairs;
    if (needed >= kCountCeiling)
      throw Error("a view has over two billion pairs of a splat and a tile; use --downscale");
    make_room(needed + needed / 2);
  }
  return done;
}

}  // namespace splat::cuda
