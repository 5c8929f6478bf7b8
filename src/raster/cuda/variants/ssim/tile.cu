// The whole loss and its gradient in one kernel. A block takes 32x32 pixels of one channel, and
// reads two window radii around them. It makes four blurs: the four means down and across, then
// SSIM's three derivatives across and down. In each, a thread slides along a strip in registers.
#include "raster/cuda/step/loss.cuh"

namespace splat::cuda {
namespace {

constexpr int kLossThreads = 256;
constexpr int kSide = 32;

// Output i of a strip of kLength is the weighted sum of inputs i to i + kTaps - 1.
template <int kTaps, int kLength, size_t kMaps, class Input>
__device__ __forceinline__ std::array<std::array<float, kMaps>, kLength> blur_strip(
    const Window& window, const Input& input) {
  std::array<std::array<float, kMaps>, kLength> sums{};
#pragma unroll
  for (int i = 0; i < kLength + kTaps - 1; ++i) {
    const std::array<float, kMaps> values = input(i);
#pragma unroll
    for (int out = 0; out < kLength; ++out) {
      if (i < out || i - out >= kTaps) continue;
#pragma unroll
      for (size_t map = 0; map < kMaps; ++map) sums[out][map] += window[i - out] * values[map];
    }
  }
  return sums;
}

template <int kTaps>
class TileLoss {
  static constexpr int kRadius = kTaps / 2;
  static constexpr int kInner = kSide + 2 * kRadius;  // Where SSIM is needed.
  static constexpr int kOuter = kSide + 4 * kRadius;  // What is read.
  static constexpr int kDownLength = divide_up(kInner, kLossThreads / kOuter);
  static constexpr int kAcrossLength = divide_up(kInner, kLossThreads / kInner);
  static constexpr int kBackLength = 8;
  static constexpr int kLastLength = kSide * kSide / kLossThreads;

 public:
  // Rows have an odd length, so that threads on neighbouring rows use different banks.
  union Shared {
    float4 columns[kInner][kOuter + 1];
    struct {
      float derivatives[3][kInner][kInner + 1];
      float rows[3][kInner][kSide + 1];
    } back;
  };

  __device__ TileLoss(Shared& shared, const Channel& channel, const Window& window)
      : shared_(shared), channel_(channel), window_(window) {}

  // Gives false, having done nothing, if the render equals the photo throughout.
  [[nodiscard]] __device__ bool blur_down() const {
    const int column = id_ % kOuter;
    const int first = id_ / kOuter * kDownLength;
    std::array<float2, kDownLength + kTaps - 1> values{};
    bool differs = false;
    const int left = left_ - 2 * kRadius;
    const int top = top_ - 2 * kRadius;
    if (first < kInner) {
      if (channel_.contains(left, top) &&
          channel_.contains(left + kOuter - 1, top + kOuter + kDownLength)) {
        load_strip<true>(left + column, top + first, values);
      } else {
        load_strip<false>(left + column, top + first, values);
      }
#pragma unroll
      for (const float2 value : values) differs |= value.x != value.y;
    }
    if (__syncthreads_or(differs) == 0) return false;
    if (first < kInner) {
      const auto sums = blur_strip<kTaps, kDownLength, 4>(window_, [&](int i) {
        const auto [x, y] = values[i];
        return std::array{x, y, x * x + y * y, x * y};
      });
#pragma unroll
      for (int i = 0; i < kDownLength; ++i) {
        if (first + i < kInner)
          shared_.columns[first + i][column] = {sums[i][0], sums[i][1], sums[i][2], sums[i][3]};
      }
    }
    __syncthreads();
    return true;
  }

  __device__ void blur_across(LossShare& share) const {
    const int row = id_ % kInner;
    const int first = id_ / kInner * kAcrossLength;
    const auto means = blur_strip<kTaps, kAcrossLength, 4>(window_, [&](int i) {
      const float4 sums = shared_.columns[row][lesser(first + i, kOuter - 1)];
      return std::array{sums.x, sums.y, sums.z, sums.w};
    });
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kAcrossLength; ++i) {
      const int x = first + i - kRadius;
      const int y = row - kRadius;
      SsimTerms<float> terms =
          ssim_terms<float>({means[i][0], means[i][1], means[i][2], means[i][3]});
      if (!channel_.contains(left_ + x, top_ + y)) terms = {1, 0, 0, 0};
      if (x >= 0 && x < kSide && y >= 0 && y < kSide) share.dissimilarity += 1 - terms.value;
      if (first + i >= kInner) continue;
      shared_.back.derivatives[0][row][first + i] = terms.by_x;
      shared_.back.derivatives[1][row][first + i] = terms.by_squares;
      shared_.back.derivatives[2][row][first + i] = terms.by_xy;
    }
    __syncthreads();
  }

  __device__ void blur_back_across() const {
    const int row = id_ % kInner;
    const int first = id_ / kInner * kBackLength;
    if (first < kSide) {
      const auto& maps = shared_.back.derivatives;
      const auto sums = blur_strip<kTaps, kBackLength, 3>(window_, [&](int i) {
        return std::array{maps[0][row][first + i], maps[1][row][first + i],
                          maps[2][row][first + i]};
      });
#pragma unroll
      for (int i = 0; i < kBackLength; ++i) {
#pragma unroll
        for (int map = 0; map < 3; ++map) shared_.back.rows[map][row][first + i] = sums[i][map];
      }
    }
    __syncthreads();
  }

  __device__ void write_gradient(LossShare& share, const Loss& loss) const {
    const auto& maps = shared_.back.rows;
    const int column = id_ % kSide;
    const int first = id_ / kSide * kLastLength;
    std::array<float2, kLastLength> values{};
#pragma unroll
    for (int i = 0; i < kLastLength; ++i) values[i] = channel_.at(left_ + column, top_ + first + i);
    const auto sums = blur_strip<kTaps, kLastLength, 3>(window_, [&](int i) {
      return std::array{maps[0][first + i][column], maps[1][first + i][column],
                        maps[2][first + i][column]};
    });
#pragma unroll
    for (int i = 0; i < kLastLength; ++i) {
      store(i, share.add_error(values[i], loss) +
                   ssim_gradient({sums[i][0], sums[i][1], sums[i][2]}, values[i], loss));
    }
  }

  __device__ void write_zeros() const {
    for (int i = 0; i < kLastLength; ++i) store(i, 0);
  }

 private:
  template <bool kKnownInside, size_t kLength>
  __device__ void load_strip(int x, int y, std::array<float2, kLength>& values) const {
#pragma unroll
    for (int i = 0; i < static_cast<int>(kLength); ++i)
      values[i] = channel_.at<kKnownInside>(x, y + i);
  }

  __device__ void store(int i, float gradient) const {
    const int x = left_ + id_ % kSide;
    const int y = top_ + id_ / kSide * kLastLength + i;
    if (channel_.contains(x, y)) channel_.gradient(x, y) = gradient;
  }

  Shared& shared_;
  const Channel& channel_;
  const Window& window_;
  int id_ = static_cast<int>(threadIdx.x);
  int left_ = static_cast<int>(blockIdx.x) * kSide;
  int top_ = static_cast<int>(blockIdx.y) * kSide;
};

template <int kTaps>
__global__ void __launch_bounds__(kLossThreads, 3)
    tile_loss(Context context, Canvas canvas, Window window) {
  __shared__ typename TileLoss<kTaps>::Shared shared;
  const Channel channel(context.frame(), canvas);
  if (!channel.contains(static_cast<int>(blockIdx.x) * kSide, static_cast<int>(blockIdx.y) * kSide))
    return;
  const TileLoss<kTaps> tile(shared, channel, window);
  if (!tile.blur_down()) {
    tile.write_zeros();
    return;
  }
  const Loss loss = context.frame().objective.loss;
  LossShare share;
  tile.blur_across(share);
  tile.blur_back_across();
  tile.write_gradient(share, loss);
  share.commit(context);
}

void loss_in_tiles(Pipeline& pipeline) {
  const Grid grid{
      dim3(divide_up(pipeline.limits.width, kSide), divide_up(pipeline.limits.height, kSide), 3),
      kLossThreads};
  const int taps = pipeline.recipe.ssim_window;
  pipeline.launch(taps == 7 ? tile_loss<7> : tile_loss<kMaxSsimWindow>, grid, pipeline.canvas(),
                  ssim_window<float>(taps));
}

const Registration<StageCode> kSsimTile{"ssim", "tile", loss_in_tiles};

}  // namespace
}  // namespace splat::cuda
