#include "raster/cuda/step/corrections.cuh"
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

constexpr uint32_t kFrameWords = sizeof(Frame) / sizeof(Word64);

// One warp.
__global__ void finish_step(Context context, const Frame* plan, Outcome* outcomes) {
  Control& control = *context.control;
  const uint32_t done = control.steps_done;
  const Outcome outcome = control.outcome;
  const bool overflowed = context.overflowed();
  __syncwarp();
  if (lane() == 0) {
    outcomes[done] = outcome;
    control.outcome = {};
    control.steps_done = overflowed ? done : done + 1;
  }
  if (overflowed) return;
  for (uint32_t i = lane(); i < kFrameWords; i += kWarp) {
    reinterpret_cast<Word64*>(&control.frame)[i] =
        reinterpret_cast<const Word64*>(plan + done + 1)[i];
  }
}

template <class Pixel>
__global__ void interleave_colours(Frame frame, Canvas canvas, Pixel* out) {
  const auto x = static_cast<int>(thread() % frame.camera.width);
  const auto y = static_cast<int>(thread() / frame.camera.width);
  if (!frame.contains(x, y)) return;
  const float* red = canvas.colour + frame.pixel(x, y);
  const Vec3f colour{red[0], red[canvas.plane], red[2 * canvas.plane]};
  if constexpr (std::is_same_v<Pixel, Rgba8>) {
    out[thread()] = to_rgba8(colour);
  } else {
    out[thread()] = colour;
  }
}

template <class Pixel>
Raster<Pixel> read_picture(Pipeline& pipeline, const Frame& frame) {
  const Canvas canvas = pipeline.canvas();
  Raster<Pixel> image(frame.camera.width, frame.camera.height);
  auto* pixels = pipeline.workspace.get<Pixel>("picture", canvas.plane);
  pipeline.queue.launch(interleave_colours<Pixel>, cover(image.pixels.size()), frame, canvas,
                        pixels);
  pipeline.queue.download(image.pixels.data(), pixels, image.pixels.size());
  return image;
}

}  // namespace

void Pipeline::run(std::string_view option) { options->code<StageCode>(option)(*this); }

Projected Pipeline::projected() {
  const size_t splats = store.capacity();
  const bool packed = options->is("dtype", "packed");
  return {workspace.get<TileBox>("boxes", splats), workspace.get<uint32_t>("depths", splats),
          workspace.get<uint4>("sprites", 2 * splats),
          workspace.get<uint32_t>("sprite_tails", packed ? 2 * splats : splats), packed};
}

Sums Pipeline::sums() {
  const bool fixed_point = options->is("deterministic", "true");
  return {
      workspace.get<SumList>("sums", static_cast<size_t>(store.capacity()) * (fixed_point ? 2 : 1)),
      fixed_point};
}

Canvas Pipeline::canvas() {
  const size_t plane = static_cast<size_t>(limits.tiles) * kTilePixels;
  auto* planes = workspace.get<float>("canvas", 8 * plane);
  return {planes, planes + 3 * plane, planes + 6 * plane,
          reinterpret_cast<uint32_t*>(planes + 7 * plane), plane};
}

Tiles Pipeline::tiles() {
  return {tile_offsets(), workspace.get<uint32_t>("tile_splats", limits.pairs), tile_order};
}

void draw(Pipeline& pipeline) {
  pipeline.queue.enter(Stage::project);
  pipeline.run("culling");
  pipeline.queue.enter(Stage::bin);
  pipeline.run("tile_sort");
  pipeline.queue.enter(Stage::blend);
  pipeline.run("forward");
  pipeline.queue.end_phase();
}

void differentiate(Pipeline& pipeline) {
  pipeline.queue.enter(Stage::loss);
  adapt_render(pipeline);
  pipeline.run("loss_path");
  adapt_gradient(pipeline);
  pipeline.queue.enter(Stage::blend_backward);
  pipeline.run("backward");
  pipeline.queue.end_phase();
}

void finish(Pipeline& pipeline) {
  pipeline.launch(finish_step, {1, kWarp}, pipeline.plan.get(), pipeline.outcomes.get());
  pipeline.queue.enter(std::nullopt);
  pipeline.queue.end_phase();
}

void train_step(Pipeline& pipeline) {
  draw(pipeline);
  differentiate(pipeline);
  pipeline.queue.enter(Stage::update);
  sum_pose_gradient(pipeline);
  pipeline.run("optimizer");
  finish(pipeline);
}

void render_step(Pipeline& pipeline) {
  draw(pipeline);
  finish(pipeline);
}

Image read_render(Pipeline& pipeline, const Frame& frame) {
  return read_picture<Vec3f>(pipeline, frame);
}

Photo read_photo(Pipeline& pipeline, const Frame& frame) {
  return read_picture<Rgba8>(pipeline, frame);
}

void launch_at_pace(Pipeline& pipeline, StageCode step, size_t times, Pace pace) {
  const std::unique_ptr<Queue, void (*)(Queue*)> restore(
      &pipeline.queue, [](Queue* queue) { queue->set_pace(Pace::free_running); });
  pipeline.queue.set_pace(pace);
  for (size_t i = 0; i < times; ++i) step(pipeline);
}

}  // namespace splat::cuda
