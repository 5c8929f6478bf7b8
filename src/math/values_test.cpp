// Cases worked by hand. Every engine shares this math, so comparing engines cannot find its faults.
#include <gtest/gtest.h>

#include <numbers>
#include <numeric>

#include "math/density.h"
#include "math/operations.h"
#include "math/sh.h"
#include "math/ssim.h"
#include "math/update.h"

namespace splat {
namespace {

constexpr Pinhole<double> kCamera{100, 80, 50, 60, 40, 30, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {}};
// A quarter turn about z, of length √2.
constexpr Quat<float> kQuarterTurn{1, 0, 0, 1};

template <class T>
void expect_near(Vec3<T> got, Vec3<T> wanted, double tolerance = 1e-6) {
  EXPECT_LE(length(got - wanted), tolerance) << got.x << " " << got.y << " " << got.z;
}

Geometry<float> sample_splat(float opacity) {
  return {{1, 2, 3}, {std::log(2.0F), 0, std::log(0.5F)}, kQuarterTurn, logit(opacity)};
}

TEST(Rotation, NormalisesAndTakesZeroForNone) {
  expect_near<float>(rotation_matrix(kQuarterTurn) * Vec3f{1, 2, 3}, {-2, 1, 3});
  expect_near<float>(rotation_matrix(Quat<float>{}) * Vec3f{1, 2, 3}, {1, 2, 3});
}

TEST(Projection, OfASphere) {
  const Footprint<double> footprint =
      project<double>({{2, 0, 10}, {}, {1, 0, 0, 0}, 0}, kCamera, false);
  const double variance_x = 25 * (1 + 0.2 * 0.2) + 0.3;
  const double variance_y = 36 + 0.3;
  EXPECT_TRUE(footprint.visible);
  expect_near<double>({footprint.centre.x, footprint.centre.y, footprint.depth}, {50, 30, 10});
  expect_near<double>({footprint.conic.xx, footprint.conic.xy, footprint.conic.yy},
                      {1 / variance_x, 0, 1 / variance_y}, 1e-12);
  EXPECT_NEAR(fragment_alpha(footprint.conic, footprint.opacity, {0, footprint.reach.y}), kMinAlpha,
              1e-12);
}

TEST(Projection, RejectsWhatCannotBeSeen) {
  const auto visible = [](Vec3d mean, double opacity_logit) {
    return project<double>({mean, {}, {1, 0, 0, 0}, opacity_logit}, kCamera, false).visible;
  };
  EXPECT_TRUE(visible({0, 0, 1}, -5.5));
  EXPECT_FALSE(visible({0, 0, 1}, -5.6));
  EXPECT_FALSE(visible({0, 0, 0.009}, 0));
  EXPECT_FALSE(visible({30, 0, 10}, 0));
  EXPECT_FALSE(visible({NAN, 0, 10}, 0));
}

TEST(Sh, IsOrthonormalOnTheSphere) {
  constexpr int kPoints = 20000;
  std::array<ShBasis<double>, kMaxShCount> products{};
  for (int i = 0; i < kPoints; ++i) {
    const double z = (2.0 * i + 1) / kPoints - 1;
    const double angle = 2 * std::numbers::pi * std::numbers::phi * i;
    const double radius = std::sqrt(1 - z * z);
    const auto basis = sh_basis<double>({radius * std::cos(angle), radius * std::sin(angle), z}, 3);
    for (int a = 0; a < kMaxShCount; ++a) {
      for (int b = 0; b < kMaxShCount; ++b) {
        products[a][b] += basis[a] * basis[b] * 4 * std::numbers::pi / kPoints;
      }
    }
  }
  for (int a = 0; a < kMaxShCount; ++a) {
    products[a][a] -= 1;
    for (const double rest : products[a]) EXPECT_NEAR(rest, 0, 1e-4) << "function " << a;
  }
}

TEST(Ssim, WindowAndValue) {
  const auto window = ssim_window<double>(11);
  EXPECT_NEAR(std::accumulate(window.begin(), window.end(), 0.0), 1, 1e-12);
  EXPECT_NEAR(window[5], 0.266012, 1e-6);
  EXPECT_NEAR(ssim_terms<double>({0.5, 0.5, 0.6, 0.3}).value, 1, 1e-12);
  // Two flat images differ in luminance alone.
  EXPECT_NEAR(ssim_terms<double>({0.2, 0.4, 0.2, 0.08}).value, 0.1601 / 0.2001, 1e-12);
}

TEST(Adam, TwoSteps) {
  double first = 0;
  double second = 0;
  const auto direction = [&](uint32_t step, double gradient) {
    const auto adam = Adam<double>::at_step(0.5, 0.75, 1, step);
    adam_accumulate(adam, gradient, first, second);
    return adam_direction(adam, first, second);
  };
  EXPECT_NEAR(direction(1, 4), 4.0 / (4 + 1), 1e-12);
  EXPECT_NEAR(direction(2, -8), (-3 / 0.75) / (std::sqrt(19 / 0.4375) + 1), 1e-12);
}

TEST(Adam, Variations) {
  Adam<double> adam{.epsilon = 1, .second_correction = 2, .lookahead = 0.25};
  EXPECT_EQ(looking_ahead(adam, 6.0, 2.0), 3);
  EXPECT_DOUBLE_EQ(shared_band_scale(adam, -20.0, 9.0), 1.0 / 7);
  EXPECT_DOUBLE_EQ(shared_band_scale(adam, -50.0, 9.0), 1.0 / 10);
  EXPECT_DOUBLE_EQ(distance_factor(Vec3d{3, 0, 4}, 2), 2.5);
  EXPECT_EQ(distance_factor(Vec3d{3, 0, 4}, 0), 1);
  EXPECT_EQ(distance_factor(Vec3d{3e4, 0, 0}, 2), 50);
}

TEST(Noise, IsTheCovarianceTimesADrawForFaintSplatsOnly) {
  const Random random{5};
  expect_near(position_noise(sample_splat(0.005F), 2.0F, random),
              Vec3f{1, 4, 0.25F} * random.normal3(), 1e-4);
  expect_near(position_noise(sample_splat(0.5F), 2.0F, random), {});
}

TEST(Random, HasTheRightMoments) {
  constexpr int kDraws = 40000;
  double uniform = 0;
  Vec3d mean{};
  Vec3d square{};
  Vec3d product{};
  for (int i = 0; i < kDraws; ++i) {
    const Vec3d draw = Random{3}.at(i).normal3().as<double>();
    uniform += Random{3}.at(i).uniform();
    mean += draw;
    square += draw * draw;
    product += draw * Vec3d{draw.y, draw.z, draw.x};
  }
  // Each tolerance is about four standard errors.
  EXPECT_NEAR(uniform / kDraws, 0.5, 0.006);
  expect_near((1.0 / kDraws) * mean, {}, 0.02);
  expect_near((1.0 / kDraws) * square, {1, 1, 1}, 0.03);
  expect_near((1.0 / kDraws) * product, {}, 0.02);
  EXPECT_GT(Random{0}.uniform(), 0);
  EXPECT_LT(Random{~uint64_t{0}}.uniform(), 1);
}

TEST(Statistics, SumAndPeak) {
  const Footprint<double> footprint{.conic = {1, 0, 4}, .depth = 8};
  SplatStatistics statistics{};
  observe(statistics, footprint,
          {.gx = 0.06, .gy = 0.025, .weight = 3, .error = 0.5, .absolute_g = 2}, kCamera, 2.0);
  observe(statistics, footprint, {}, kCamera, 4.0);
  const auto absolute = static_cast<float>(2 * std::sqrt(50.0 * 50 + 4 * 40 * 40));
  EXPECT_EQ(statistics, (SplatStatistics{2, 1, 5, absolute, 3, 0.5F, 3, 0.25F}));
}

TEST(Births, TheFirstPositiveFateDecides) {
  EXPECT_EQ(family_of({1, 1, 1, 1, 1}).size, 0U);
  EXPECT_EQ(family_of({0, 1, 1, 1, 1}).birth, kBirthClone);
  EXPECT_EQ(family_of({-1, 0, 1, 1, 1}).birth, kBirthSplit);
  EXPECT_EQ(family_of({0, 0, 0, 1, 1}).birth, kBirthBisect);
  EXPECT_EQ(family_of({0, 0, 0, 0, 3}).size, 4U);
  EXPECT_EQ(family_of({NAN, 0, 0, 0, 0}).size, 1U);
}

TEST(Births, SplitDrawsFromTheParent) {
  const Geometry<float> child = child_of(sample_splat(0.5F), {kBirthSplit, 2}, 1, {4});
  const Vec3f draw = Random{4}.at(1).normal3();
  expect_near<float>(child.mean, {1 - draw.y, 2 + 2 * draw.x, 3 + 0.5F * draw.z}, 1e-5);
  expect_near<float>(exp_each(child.log_scale), {1.25F, 0.625F, 0.3125F});
}

TEST(Births, BisectCutsTheLongestAxis) {
  const auto half = [](uint32_t child) {
    return child_of(sample_splat(0.5F), {kBirthBisect, 2}, child, {});
  };
  expect_near<float>(half(0).mean, {1, 0.4F, 3});
  expect_near<float>(half(1).mean, {1, 3.6F, 3});
  expect_near<float>(exp_each(half(0).log_scale), {1.2F, 1, 0.5F});
}

TEST(Births, SharersKeepThePeakAndTheIntegralOfTheParent) {
  for (const uint32_t size : {2U, 7U, 50U}) {
    const Geometry<float> child = child_of(sample_splat(0.95F), {kBirthShare, size}, 0, {});
    const double opacity = sigmoid(child.opacity_logit);
    const double sigma = std::exp(child.log_scale.y);
    const auto together = [&](double x) {
      return 1 - std::pow(1 - opacity * std::exp(-x * x / (2 * sigma * sigma)), size);
    };
    double integral = 0;
    for (int i = -800; i <= 800; ++i) integral += 0.01 * together(0.01 * i);
    EXPECT_NEAR(together(0), 0.95, 1e-5) << size;
    EXPECT_NEAR(integral, 0.95 * std::sqrt(2 * std::numbers::pi), 1e-4) << size;
  }
}

TEST(Density, Operations) {
  EXPECT_EQ(operate(Operation::subtract, 2, 3), -1);
  EXPECT_EQ(operate(Operation::divide, 2, 0), 0);
  EXPECT_EQ(operate(Operation::power, 2, 3), 8);
  EXPECT_EQ(operate(Operation::less, 2, 3), 1);
  EXPECT_EQ(operate(Operation::greater, 3, 3), 0);
  EXPECT_NEAR(sigmoid(faded_logit(0, 1, 0.01F)), 0.01, 1e-7);
  EXPECT_EQ(faded_logit(30, 1, 1), 30);
}

TEST(Density, TicketsAndMortonCodes) {
  EXPECT_EQ(sampling_tickets(0), 0U);
  EXPECT_EQ(sampling_tickets(NAN), 0U);
  EXPECT_EQ(sampling_tickets(1e-9F), 1U);
  EXPECT_EQ(sampling_tickets(7), 65536U);
  EXPECT_EQ(morton_code({1, 2, 3}, {1, 2, 3}, 1), 7U << 27U);
  EXPECT_EQ(morton_code({1e30F, -1e30F, NAN}, {}, 1), 0x09249249U);
}

}  // namespace
}  // namespace splat
