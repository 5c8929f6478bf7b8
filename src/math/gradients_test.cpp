// Every backward function against finite differences of its forward, in double precision.
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <functional>

#include "math/blend.h"
#include "math/sh.h"
#include "math/ssim.h"
#include "math/update.h"

namespace splat {
namespace {

// A struct of doubles, as an array.
template <class Value>
using Numbers = std::array<double, sizeof(Value) / sizeof(double)>;

template <class Value>
double inner(const Value& a, const Value& b) {
  const auto left = std::bit_cast<Numbers<Value>>(a);
  const auto right = std::bit_cast<Numbers<Value>>(b);
  double sum = 0;
  for (size_t i = 0; i < left.size(); ++i) sum += left[i] * right[i];
  return sum;
}

// Each number is from -1 to 1.
template <class Value>
Value drawn(Random random) {
  Numbers<Value> numbers{};
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = 2.0 * random.at(i).uniform() - 1;
  return std::bit_cast<Value>(numbers);
}

// Central differences at this step err by about 1e-9 of the gradient's size.
template <class Value, class Function>
void expect_gradient(const Value& at, const Value& gradient, const Function& function) {
  constexpr double kStep = 1e-6;
  const double tolerance = 1e-7 * (1 + std::sqrt(inner(gradient, gradient)));
  const auto slopes = std::bit_cast<Numbers<Value>>(gradient);
  for (size_t i = 0; i < slopes.size(); ++i) {
    const auto shifted = [&](double step) {
      auto numbers = std::bit_cast<Numbers<Value>>(at);
      numbers[i] += step;
      return function(std::bit_cast<Value>(numbers));
    };
    EXPECT_NEAR(slopes[i], (shifted(kStep) - shifted(-kStep)) / (2 * kStep), tolerance)
        << "number " << i;
  }
}

void for_each_seed(const std::function<void(Random)>& test) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    test(Random{1}.at(seed));
  }
}

TEST(Gradients, RotationMatrix) {
  for_each_seed([](Random random) {
    const auto raw = drawn<Quat<double>>(random.at(0));
    const auto grad = drawn<Mat3<double>>(random.at(1));
    expect_gradient(raw, rotation_matrix_backward(raw, grad),
                    [&](Quat<double> q) { return inner(rotation_matrix(q), grad); });
  });
}

TEST(Gradients, ShBasisOfEveryDegree) {
  for_each_seed([](Random random) {
    const auto offset = drawn<Vec3d>(random.at(0));
    const auto grad = drawn<ShBasis<double>>(random.at(1));
    for (int degree = 0; degree <= kMaxShDegree; ++degree) {
      expect_gradient(offset, sh_basis_backward(offset, degree, grad),
                      [&](Vec3d at) { return inner(sh_basis(at, degree), grad); });
    }
  });
}

// With the splat's mean at `point` in the camera's frame.
void expect_projection_gradient(Random random, Vec3d point) {
  const Pinhole<double> camera{
      .width = 40,
      .height = 30,
      .fx = 35,
      .fy = 42,
      .cx = 17,
      .cy = 16,
      .rotation = rotation_matrix(drawn<Quat<double>>(random.at(0))),
      .translation = drawn<Vec3d>(random.at(1)),
  };
  auto splat = drawn<Geometry<double>>(random.at(2));
  splat.mean = (point - camera.translation) * camera.rotation;
  ASSERT_TRUE(project(splat, camera, false).visible);
  // The conic is small, so its gradient is scaled up to count as much as the centre's.
  auto grad = drawn<FootprintGradient<double>>(random.at(3));
  grad.conic = {1e3 * grad.conic.xx, 1e3 * grad.conic.xy, 1e3 * grad.conic.yy};
  for (const bool antialiased : {false, true}) {
    const auto loss = [&](const Geometry<double>& at, const Pinhole<double>& from) {
      const Footprint<double> footprint = project(at, from, antialiased);
      return inner(grad, {footprint.centre, footprint.conic, std::log(footprint.opacity)});
    };
    const Geometry<double> found = project_backward(splat, camera, grad, antialiased);
    expect_gradient(splat, found, [&](const Geometry<double>& at) { return loss(at, camera); });
    expect_gradient(PoseGradient<double>{}, pose_backward(splat, camera, found),
                    [&](const PoseGradient<double>& by) {
                      return loss(splat, camera.moved(by.turn, by.shift));
                    });
  }
}

TEST(Gradients, Projection) {
  for_each_seed([](Random random) {
    expect_projection_gradient(random, Vec3d{0, 0, 5} + drawn<Vec3d>(random.at(9)));
  });
}

TEST(Gradients, ProjectionBeyondTheFrustumMargin) {
  for_each_seed([](Random random) {
    expect_projection_gradient(random, {1.8, 0.1, 2});
    expect_projection_gradient(random, {0.1, -1.2, 2});
  });
}

TEST(Gradients, FragmentAlpha) {
  for_each_seed([](Random random) {
    const FootprintGradient<double> at{drawn<Vec2<double>>(random.at(0)), {0.8, -0.3, 0.5}, -0.4};
    // Each pixel's position, and in z its gradient by alpha.
    const auto pixels = drawn<std::array<Vec3d, 5>>(random.at(1));
    const auto alpha = [](const FootprintGradient<double>& splat, Vec3d pixel) {
      return fragment_alpha(splat.conic, std::exp(splat.log_opacity),
                            {pixel.x - splat.centre.x, pixel.y - splat.centre.y});
    };
    BlendSums<double> sums{};
    for (const Vec3d& pixel : pixels) {
      const double g = pixel.z * alpha(at, pixel);
      const double x = pixel.x - at.centre.x;
      const double y = pixel.y - at.centre.y;
      sums = {sums.g + g,           sums.gx + g * x,      sums.gy + g * y,
              sums.gxx + g * x * x, sums.gxy + g * x * y, sums.gyy + g * y * y};
    }
    expect_gradient(at, fragment_alpha_backward(at.conic, sums), [&](const auto& splat) {
      double loss = 0;
      for (const Vec3d& pixel : pixels) loss += pixel.z * alpha(splat, pixel);
      return loss;
    });
  });
}

TEST(Gradients, Ssim) {
  for_each_seed([](Random random) {
    const Vec3d draw = 0.4 * drawn<Vec3d>(random);
    const double x = 0.5 + draw.x;
    const double y = 0.5 + draw.y;
    const Vec3d at{x, x * x + y * y + 0.1, x * y + 0.1 * draw.z};
    const auto terms = [&](Vec3d means) {
      return ssim_terms<double>({means.x, y, means.y, means.z});
    };
    expect_gradient(at, {terms(at).by_x, terms(at).by_squares, terms(at).by_xy},
                    [&](Vec3d means) { return terms(means).value; });
  });
}

TEST(Gradients, Regularisers) {
  for_each_seed([](Random random) {
    const auto splat = drawn<Geometry<double>>(random);
    Geometry<double> grad{};
    add_regularisers(splat, 0.7, 1.3, grad);
    expect_gradient(splat, grad, [](const Geometry<double>& at) {
      return 0.7 * sigmoid(at.opacity_logit) + 1.3 * dot(exp_each(at.log_scale), {1, 1, 1}) / 3;
    });
  });
}

}  // namespace
}  // namespace splat
