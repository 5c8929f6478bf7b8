// The mask, the image stages and the loss terms, pixel by pixel.
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

// Each block adds to the step's totals, and those additions wait for each other.
constexpr uint32_t kStageThreads = 256;
constexpr uint32_t kStagePixelsEach = 4;

template <class Visit>
__device__ __forceinline__ void for_own_pixels(const Frame& frame, const Visit& visit) {
#pragma unroll
  for (uint32_t i = 0; i < kStagePixelsEach; ++i) {
    const auto [x, y] =
        frame.place((blockIdx.x * kStagePixelsEach + i) * kStageThreads + threadIdx.x);
    if (frame.contains(x, y)) visit(x, y);
  }
}

struct Comparison {
  Recipe recipe;
  std::array<Canvas, kLayerCount> layers;  // Only those of the recipe are set.
  float* render;                           // The colour before the image stages.

  [[nodiscard]] __device__ Pixel<float> pixel(const Frame& frame, int x, int y) const {
    const Rgba8 photo = frame.photo[y * frame.camera.width + x];
    return pixel_at(x, y, frame.camera, Vec3<uint8_t>{photo.r, photo.g, photo.b}.as<float>(),
                    static_cast<float>(photo.a), frame.objective.background, recipe.masked);
  }

  [[nodiscard]] __device__ Rendered<float> rendered(const Frame& frame, int x, int y) const {
    const uint32_t place =
        frame.pixel(clamped(x, 0, frame.camera.width - 1), clamped(y, 0, frame.camera.height - 1));
    const auto of = [&](int layer) {
      return has(recipe.layers, layer) ? layers[layer].load(layers[layer].colour, place) : Vec3f{};
    };
    return rendered_of(layers[kColourLayer].load(render, place), of(kDepthLayer), of(kNormalLayer),
                       of(kPlaneLayer));
  }
};

__global__ void run_stages_on_pixels(Context context, Comparison in) {
  const Frame& frame = context.frame();
  const Canvas& canvas = in.layers[kColourLayer];
  Vec3f photo{};
  Vec3f own{};
  for_own_pixels(frame, [&](int x, int y) {
    const Pixel<float> at = in.pixel(frame, x, y);
    const Vec3f render = canvas.load(canvas.colour, frame.pixel(x, y));
    const Vec3f seen = stages_forward(in.recipe.stages, frame.step.correction.stages, render, at);
    canvas.store(in.render, frame.pixel(x, y), render);
    canvas.store(canvas.colour, frame.pixel(x, y), seen);
    photo += at.alpha * at.photo;
    own += seen - at.backdrop;
  });
  if (in.recipe.stages != 0) add_to_totals(context, kPhotoTotals, photo, own);
}

template <bool kTerms>
__global__ void run_stages_backward_on_pixels(Context context, Comparison in) {
  const Frame& frame = context.frame();
  const Canvas& canvas = in.layers[kColourLayer];
  StageValues<float> grad_parameters{};
  float terms = 0;
  for_own_pixels(frame, [&](int x, int y) {
    const uint32_t place = frame.pixel(x, y);
    const Pixel<float> at = in.pixel(frame, x, y);
    Rendered<float> grad{};
    grad.colour = stages_backward(in.recipe.stages, frame.step.correction.stages,
                                  canvas.load(in.render, place), at,
                                  canvas.load(canvas.gradient, place), grad_parameters);
    if constexpr (kTerms) {
      const Neighbourhood<float> around{in.rendered(frame, x, y), in.rendered(frame, x - 1, y),
                                        in.rendered(frame, x + 1, y), in.rendered(frame, x, y - 1),
                                        in.rendered(frame, x, y + 1)};
      terms += sum_terms(frame.objective.terms, 3.0F, around, at, grad);
      const auto store = [&](int layer, Vec3f value) {
        if (has(in.recipe.layers, layer)) canvas.store(in.layers[layer].gradient, place, value);
      };
      store(kDepthLayer, depth_layer_of(grad));
      store(kPlaneLayer, plane_layer_of(grad));
      store(kNormalLayer, grad.normal);
    }
    canvas.store(canvas.gradient, place, grad.colour);
  });
  if constexpr (kTerms) add_to_totals(context, kTermTotals, Vec3f{terms, 0, 0});
#pragma unroll
  for (int i = 0; i < kImageStageCount; ++i) {
    if (!has(in.recipe.stages, i)) continue;
    __syncthreads();
    add_to_totals(context, kStageTotals + 3 * i, grad_parameters.of[i]);
  }
}

void compare(Pipeline& pipeline, void (*kernel)(Context, Comparison)) {
  const size_t plane = pipeline.plane();
  Comparison comparison{pipeline.recipe, {}, pipeline.spare_planes()};
  for (int layer = 0; layer < kLayerCount; ++layer) {
    if (has(pipeline.recipe.layers, layer)) comparison.layers[layer] = pipeline.canvas(layer);
  }
  pipeline.launch(kernel, cover(divide_up<size_t>(plane, kStagePixelsEach), kStageThreads),
                  comparison);
}

}  // namespace

void Pipeline::run_stages() { compare(*this, run_stages_on_pixels); }

void Pipeline::run_stages_backward() {
  compare(*this, recipe.terms != 0 ? run_stages_backward_on_pixels<true>
                                   : run_stages_backward_on_pixels<false>);
}

}  // namespace splat::cuda
