// Between the canvas's planes and pictures whose pixels are whole, a thread per pixel.
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

template <class Value>
__global__ void interleave_colours(Frame frame, Canvas canvas, Value* out) {
  const auto [x, y] = frame.place(thread());
  if (!frame.contains(x, y)) return;
  const Vec3f colour = canvas.load(canvas.colour, frame.pixel(x, y));
  if constexpr (std::is_same_v<Value, Rgba8>) {
    out[thread()] = to_rgba8(colour);
  } else {
    out[thread()] = colour;
  }
}

__global__ void add_given(Context context, Canvas canvas, const Vec3f* given, bool adds) {
  const Frame& frame = context.frame();
  const auto [x, y] = frame.place(thread());
  if (!frame.contains(x, y)) return;
  const Vec3f before = adds ? canvas.load(canvas.gradient, frame.pixel(x, y)) : Vec3f{};
  canvas.store(canvas.gradient, frame.pixel(x, y),
               before + (1 / frame.mean_factor()) * given[thread()]);
}

template <class Value>
void read_picture(Pipeline& pipeline, const Frame& frame, int layer, Value* out) {
  auto* pixels = reinterpret_cast<Value*>(pipeline.spare_planes());
  pipeline.queue.launch(interleave_colours<Value>, cover(frame.pixels()), frame,
                        pipeline.canvas(layer), pixels);
  pipeline.queue.download(out, pixels, frame.pixels());
}

}  // namespace

void Pipeline::take_given(int layer) {
  launch(add_given, cover(canvas(layer).plane), canvas(layer), given(layer), recipe.grades(layer));
}

void read_layer(Pipeline& pipeline, const Frame& frame, int layer, float* values) {
  read_picture(pipeline, frame, layer, reinterpret_cast<Vec3f*>(values));
}

Photo read_photo(Pipeline& pipeline, const Frame& frame) {
  Photo photo(frame.camera.width, frame.camera.height);
  read_picture(pipeline, frame, kColourLayer, photo.pixels.data());
  return photo;
}

}  // namespace splat::cuda
