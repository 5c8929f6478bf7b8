#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

constexpr uint32_t kFrameWords = sizeof(Frame) / sizeof(Word64);

// One warp files the step's totals, and loads the plan's next frame.
__global__ void finish_step(Context context, const Frame* plan, Totals* totals) {
  await_earlier_kernels();
  Control& control = *context.control;
  const uint32_t done = control.steps_done;
  const Totals outcome = control.outcome;
  const bool overflowed = context.overflowed();
  __syncwarp();
  if (lane() == 0) {
    totals[done] = outcome;
    control.outcome = {};
    control.steps_done = overflowed ? done : done + 1;
  }
  if (overflowed) return;
  std::array<Word64, divide_up(kFrameWords, kWarp)>
      words{};  // All are loaded before any is stored.
#pragma unroll
  for (uint32_t i = 0; i < words.size(); ++i)
    words[i] = reinterpret_cast<const Word64*>(plan + done +
                                               1)[lesser(i * kWarp + lane(), kFrameWords - 1)];
#pragma unroll
  for (uint32_t i = 0; i < words.size(); ++i) {
    if (i * kWarp + lane() < kFrameWords)
      reinterpret_cast<Word64*>(&control.frame)[i * kWarp + lane()] = words[i];
  }
}

std::string name_for(const char* buffer, int layer) { return buffer + std::to_string(layer); }

}  // namespace

void Pipeline::run(std::string_view option) { options->code<StageCode>(option)(*this); }

void Pipeline::run_on(int layer, std::string_view option) {
  layer_in_hand = layer;
  run(option);
  layer_in_hand = kColourLayer;
}

void Pipeline::enter(Stage stage) {
  if (stage == Stage::loss || stage == Stage::update) queue.end_phase();
  queue.enter(stage);
}

Projected Pipeline::projected(int layer) {
  const size_t splats = store.capacity();
  const bool packed = options->is("dtype", "packed");
  LargeBoxes large{};
  if (options->is("emit_pairs", "spans")) {
    constexpr uint32_t kSpansPerTile = 8;
    large.capacity = kSpansPerTile * limits.tiles;
    large.spans = workspace.get<LargeBoxes::Span>("spans", large.capacity);
  }
  return {workspace.get<TileBox>("boxes", splats),
          workspace.get<uint32_t>("depths", splats),
          workspace.get<uint4>(name_for("sprites", layer), 2 * splats),
          workspace.get<uint32_t>(name_for("sprite_tails", layer), packed ? 2 * splats : splats),
          packed,
          is_segmented(layer),
          large};
}

Sums Pipeline::sums() {
  const bool fixed_point = options->is("deterministic", "true");
  return {
      workspace.get<SumList>("sums", static_cast<size_t>(store.capacity()) * (fixed_point ? 2 : 1)),
      fixed_point};
}

Canvas Pipeline::canvas(int layer) {
  const size_t plane = this->plane();
  auto* planes = workspace.get<float>(name_for("canvas", layer), 8 * plane);
  return {planes,
          planes + 3 * plane,
          planes + 6 * plane,
          reinterpret_cast<uint32_t*>(planes + 7 * plane),
          plane,
          layer == kColourLayer};
}

Vec3f* Pipeline::given(int layer) {
  return workspace.get<Vec3f>(name_for("given", layer), plane());
}

SurfaceGradient<float>* Pipeline::surface() {
  if (recipe.layers == bit(kColourLayer)) return nullptr;
  return workspace.get<SurfaceGradient<float>>("surface", store.capacity());
}

Tiles Pipeline::tiles() {
  return {tile_offsets(), workspace.get<uint32_t>("tile_splats", limits.pairs), tile_order};
}

void launch_at_pace(Pipeline& pipeline, size_t times, Pace pace) {
  const std::unique_ptr<Queue, void (*)(Queue*)> restore(
      &pipeline.queue, [](Queue* queue) { queue->set_pace(Pace::free_running); });
  pipeline.queue.set_pace(pace);
  pipeline.layer_in_hand = kColourLayer;
  for (size_t i = 0; i < times; ++i) {
    queue_step(pipeline, pipeline.recipe);
    pipeline.launch(finish_step, {1, kWarp}, pipeline.plan.get(), pipeline.totals.get());
    pipeline.queue.enter(std::nullopt);
    pipeline.queue.end_phase();
  }
}

}  // namespace splat::cuda
