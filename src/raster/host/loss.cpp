#include "raster/host/loss.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "base/parallel.h"
#include "math/ssim.h"
#include "splat/error.h"

namespace splat {
namespace {

constexpr int kMargin = kMaxSsimWindow / 2;
constexpr int kLanes = 8;  // Loops of this fixed length become vector instructions.
constexpr size_t kRowGrain = 16;

// One channel, surrounded by the zeros that the window's padding and the last lanes read.
template <class T>
class Plane {
 public:
  Plane(int width, int height)
      : stride_(divide_up(width, kLanes) * kLanes + 2 * kLanes),
        values_(stride_ * (height + 2 * kMargin)) {}

  [[nodiscard]] ptrdiff_t stride() const { return stride_; }
  T* row(int y) { return &values_[(y + kMargin) * stride_ + kMargin]; }

 private:
  ptrdiff_t stride_;
  std::vector<T> values_;
};

// Blurs one row at a time of several planes: down the columns, then along the row.
template <class T, size_t kPlanes>
class RowBlur {
 public:
  RowBlur(std::array<Plane<T>, kPlanes>& planes, int window)
      : planes_(planes),
        window_(window),
        weights_(ssim_window<T>(window)),
        stride_(planes[0].stride()),
        columns_(stride_),
        rows_(kPlanes * stride_) {}

  std::array<const T*, kPlanes> operator()(int y) {
    const int radius = window_ / 2;
    std::array<const T*, kPlanes> out{};
    for (size_t p = 0; p < kPlanes; ++p) {
      filter(planes_[p].row(y - radius) - kMargin, stride_, stride_, columns_.data());
      filter(&columns_[kMargin - radius], 1, stride_ - ptrdiff_t{2} * kLanes, &rows_[p * stride_]);
      out[p] = &rows_[p * stride_];
    }
    return out;
  }

 private:
  void filter(const T* in, ptrdiff_t step, ptrdiff_t count, T* out) const {
    for (ptrdiff_t x = 0; x < count; x += kLanes) {
      std::array<T, kLanes> sums{};
      for (int k = 0; k < window_; ++k) {
#pragma GCC unroll 8
        for (int lane = 0; lane < kLanes; ++lane) {
          sums[lane] += weights_[k] * in[x + k * step + lane];
        }
      }
      std::ranges::copy(sums, out + x);
    }
  }

  std::array<Plane<T>, kPlanes>& planes_;
  int window_;
  std::array<T, kMaxSsimWindow> weights_;
  ptrdiff_t stride_;
  std::vector<T> columns_, rows_;
};

// SSIM of two images, a channel at a time.
template <class T>
class Ssim {
 public:
  using Rgb = Raster<Vec3<T>>;
  using Channel = T Vec3<T>::*;

  Ssim(int width, int height, int window)
      : width_(width),
        height_(height),
        window_(window),
        inputs_{plane(), plane(), plane(), plane()},
        slopes_{plane(), plane(), plane()} {}

  double sum(const Rgb& render, const Rgb& target, Channel channel) {
    parallel_each(height_, kRowGrain, [&](int y) {
      for (int x = 0; x < width_; ++x) {
        const T a = render.at(x, y).*channel;
        const T b = target.at(x, y).*channel;
        inputs_[0].row(y)[x] = a;
        inputs_[1].row(y)[x] = b;
        inputs_[2].row(y)[x] = a * a + b * b;
        inputs_[3].row(y)[x] = a * b;
      }
    });
    std::vector<double> row_sums(height_);
    parallel_ranges(height_, kRowGrain, [&](int begin, int end) {
      RowBlur blur(inputs_, window_);
      for (int y = begin; y < end; ++y) {
        const auto [a, b, squares, ab] = blur(y);
        double row_sum = 0;
        for (int x = 0; x < width_; ++x) {
          const SsimTerms<T> terms = ssim_terms<T>({a[x], b[x], squares[x], ab[x]});
          row_sum += terms.value;
          slopes_[0].row(y)[x] = terms.by_x;
          slopes_[1].row(y)[x] = terms.by_squares;
          slopes_[2].row(y)[x] = terms.by_xy;
        }
        row_sums[y] = row_sum;
      }
    });
    return std::accumulate(row_sums.begin(), row_sums.end(), 0.0);
  }

  // Adds `weight` times the gradient of the latest sum.
  void add_gradient(T weight, Channel channel, Rgb& gradient) {
    parallel_ranges(height_, kRowGrain, [&](int begin, int end) {
      RowBlur blur(slopes_, window_);
      for (int y = begin; y < end; ++y) {
        const auto [by_x, by_squares, by_xy] = blur(y);
        const T* a = inputs_[0].row(y);
        const T* b = inputs_[1].row(y);
        for (int x = 0; x < width_; ++x) {
          gradient.at(x, y).*channel +=
              weight * (by_x[x] + 2 * a[x] * by_squares[x] + b[x] * by_xy[x]);
        }
      }
    });
  }

 private:
  [[nodiscard]] Plane<T> plane() const { return {width_, height_}; }

  int width_, height_, window_;
  std::array<Plane<T>, 4> inputs_;  // As in SsimMeans.
  std::array<Plane<T>, 3> slopes_;  // As in SsimTerms.
};

}  // namespace

template <class T>
LossValue loss_and_gradient(const Raster<Vec3<T>>& render, const Photo& photo, Vec3f background,
                            const Loss& loss, std::type_identity_t<Raster<Vec3<T>>>* gradient) {
  const int width = render.width;
  const int height = render.height;
  if (photo.width != width || photo.height != height) {
    throw Error(fmt::format("cannot compare a {}x{} render with a {}x{} photo", width, height,
                            photo.width, photo.height));
  }
  if (gradient != nullptr) *gradient = {width, height};
  const double per_value = 1 / (3.0 * width * height);
  const auto l1_weight = static_cast<T>(loss.l1 * per_value);
  const auto l2_weight = static_cast<T>(2 * loss.l2 * per_value);
  const auto slope = [&](T error) {
    return l1_weight * static_cast<T>(int{error > 0} - int{error < 0}) + l2_weight * error;
  };

  Raster<Vec3<T>> target(width, height);
  std::vector<double> l1(height);
  std::vector<double> l2(height);
  parallel_each(height, kRowGrain, [&](int y) {
    for (int x = 0; x < width; ++x) {
      target.at(x, y) = composite(photo.at(x, y), background.as<T>());
      const Vec3<T> error = render.at(x, y) - target.at(x, y);
      l1[y] += std::abs(error.x) + std::abs(error.y) + std::abs(error.z);
      l2[y] += dot(error, error);
      if (gradient != nullptr)
        gradient->at(x, y) = {slope(error.x), slope(error.y), slope(error.z)};
    }
  });

  double ssim_sum = 0;
  if (loss.ssim != 0) {
    Ssim<T> ssim(width, height, loss.window);
    for (const auto channel : {&Vec3<T>::x, &Vec3<T>::y, &Vec3<T>::z}) {
      ssim_sum += ssim.sum(render, target, channel);
      if (gradient != nullptr) {
        ssim.add_gradient(static_cast<T>(-loss.ssim * per_value), channel, *gradient);
      }
    }
  }
  return weigh(loss, std::accumulate(l1.begin(), l1.end(), 0.0) * per_value,
               std::accumulate(l2.begin(), l2.end(), 0.0) * per_value, ssim_sum * per_value);
}

template LossValue loss_and_gradient(const Raster<Vec3f>&, const Photo&, Vec3f, const Loss&,
                                     Raster<Vec3f>*);
template LossValue loss_and_gradient(const Raster<Vec3d>&, const Photo&, Vec3f, const Loss&,
                                     Raster<Vec3d>*);

}  // namespace splat
