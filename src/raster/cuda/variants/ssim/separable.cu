// Four passes through device memory, a thread per pixel and channel.
#include "raster/cuda/step/loss.cuh"

namespace splat::cuda {
namespace {

struct BlurPass {
  Canvas canvas;
  Window window;
  int taps;
  const float4* from;
  float4* to;
};

enum class Blur : uint8_t { means_across, means_down, derivatives_across, derivatives_down };

template <Blur kBlur>
__device__ __forceinline__ float4 blurred(const Frame& frame, const Channel& channel,
                                          const BlurPass& pass) {
  constexpr bool kAcross = kBlur == Blur::means_across || kBlur == Blur::derivatives_across;
  float4 sum{};
#pragma unroll
  for (int i = 0; i < kMaxSsimWindow; ++i) {
    const int x = own_pixel().x + (kAcross ? i - pass.taps / 2 : 0);
    const int y = own_pixel().y + (kAcross ? 0 : i - pass.taps / 2);
    if (i >= pass.taps || !channel.contains(x, y)) continue;
    float4 value{};
    if constexpr (kBlur == Blur::means_across) {
      const float2 v = channel.at(x, y);
      value = {v.x, v.y, v.x * v.x + v.y * v.y, v.x * v.y};
    } else {
      value = pass.from[blockIdx.z * pass.canvas.plane + frame.pixel(x, y)];
    }
    const float w = pass.window[i];
    sum = {sum.x + w * value.x, sum.y + w * value.y, sum.z + w * value.z, sum.w + w * value.w};
  }
  return sum;
}

template <Blur kBlur>
__global__ void blur_pass(Context context, BlurPass pass) {
  const Frame& frame = context.frame();
  const Channel channel(frame, pass.canvas);
  const auto [x, y] = own_pixel();
  LossShare share;
  if (channel.contains(x, y)) {
    float4 sum = blurred<kBlur>(frame, channel, pass);
    if constexpr (kBlur == Blur::means_down) {
      const SsimTerms<float> terms = ssim_terms<float>({sum.x, sum.y, sum.z, sum.w});
      share.dissimilarity = 1 - terms.value;
      sum = {terms.by_x, terms.by_squares, terms.by_xy, 0};
    }
    if constexpr (kBlur == Blur::derivatives_down) {
      const float2 values = channel.at(x, y);
      const Loss& loss = frame.objective.loss;
      channel.gradient(x, y) =
          share.add_error(values, loss) + ssim_gradient({sum.x, sum.y, sum.z}, values, loss);
    } else {
      pass.to[blockIdx.z * pass.canvas.plane + frame.pixel(x, y)] = sum;
    }
  }
  if constexpr (kBlur == Blur::means_down || kBlur == Blur::derivatives_down) share.commit(context);
}

void loss_in_passes(Pipeline& pipeline) {
  const Canvas canvas = pipeline.canvas();
  auto* first = pipeline.workspace.get<float4>("ssim_maps", 6 * canvas.plane);
  float4* second = first + 3 * canvas.plane;
  const int taps = pipeline.recipe.ssim_window;
  const BlurPass across{canvas, ssim_window<float>(taps), taps, second, first};
  const BlurPass down{canvas, across.window, taps, first, second};
  const Grid grid = pixel_grid(pipeline.limits);
  pipeline.launch(blur_pass<Blur::means_across>, grid, across);
  pipeline.launch(blur_pass<Blur::means_down>, grid, down);
  pipeline.launch(blur_pass<Blur::derivatives_across>, grid, across);
  pipeline.launch(blur_pass<Blur::derivatives_down>, grid, down);
}

const Registration<StageCode> kSsimSeparable{"ssim", "separable", loss_in_passes};

}  // namespace
}  // namespace splat::cuda
