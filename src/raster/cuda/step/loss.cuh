// What the loss kernels share. blockIdx.z is the channel.
#pragma once

#include "math/ssim.h"
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {

using Window = std::array<float, kMaxSsimWindow>;

// One channel of the render and of the photo.
class Channel {
 public:
  __device__ Channel(const Frame& frame, const Canvas& canvas)
      : render_(canvas.colour + blockIdx.z * canvas.plane),
        gradient_(canvas.gradient + blockIdx.z * canvas.plane),
        photo_(reinterpret_cast<const uint32_t*>(frame.photo)),
        background_((&frame.objective.background.x)[blockIdx.z]),
        width_(frame.camera.width),
        height_(frame.camera.height),
        pitch_(static_cast<int>(frame.tiles_across) * kTileSize) {}

  [[nodiscard]] __device__ bool contains(int x, int y) const {
    return static_cast<uint32_t>(x) < static_cast<uint32_t>(width_) &&
           static_cast<uint32_t>(y) < static_cast<uint32_t>(height_);
  }

  // The render in x and the photo in y; zeros outside the image.
  template <bool kKnownInside = false>
  [[nodiscard]] __device__ float2 at(int x, int y) const {
    const bool inside = kKnownInside || contains(x, y);
    const float render = inside ? render_[y * pitch_ + x] : 0.0F;
    const uint32_t rgba = inside ? load_read_only(photo_ + (y * width_ + x)) : 0xff000000U;
    // 2²³ + byte is exact, which avoids the slow conversion instruction.
    const auto byte = [rgba](uint32_t index) {
      return __uint_as_float(__byte_perm(rgba, 0x4b000000U, 0x7540 + index)) - 0x1p23F;
    };
    const float alpha = __fmul_rn(byte(3), 1.0F / 255);
    return {render, fmaf(alpha * (1.0F / 255), byte(blockIdx.z), (1 - alpha) * background_)};
  }

  [[nodiscard]] __device__ float& gradient(int x, int y) const { return gradient_[y * pitch_ + x]; }

 private:
  const float* render_;
  float* gradient_;
  const uint32_t* photo_;
  float background_;
  int width_, height_, pitch_;
};

// A thread's share of the loss.
struct LossShare {
  float l1 = 0;
  float l2 = 0;
  float dissimilarity = 0;

  // Adds one value's L1 and L2 terms, and gives their gradient.
  __device__ float add_error(float2 values, const Loss& loss) {
    const float error = values.x - values.y;
    l1 += fabsf(error);
    l2 += error * error;
    return 2 * loss.l2 * error + (error == 0 ? 0.0F : copysignf(loss.l1, error));
  }

  // Every thread of the block calls it, once.
  __device__ void commit(Context context) const {
    add_to_totals(context, kLossTotals, Vec3f{l1, l2, dissimilarity});
  }
};

// From the blurred SsimTerms: by_x, by_squares and by_xy.
__device__ __forceinline__ float ssim_gradient(Vec3f blurred, float2 values, const Loss& loss) {
  return -loss.ssim * ssim_backward(blurred, values.x, values.y);
}

// For kernels with a thread per pixel and channel, in blocks of 32x8.
inline Grid pixel_grid(const Limits& limits) {
  return {dim3(divide_up(limits.width, 32), divide_up(limits.height, 8), 3), 256};
}
__device__ __forceinline__ int2 own_pixel() {
  return {static_cast<int>(blockIdx.x * kWarp + lane()), static_cast<int>(blockIdx.y * 8 + warp())};
}

}  // namespace splat::cuda
