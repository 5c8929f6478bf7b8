#include "sfm/features/features.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <oneapi/tbb/global_control.h>

#include <atomic>
#include <complex>
#include <random>
#include <thread>

#include "base/threads.h"
#include "sfm/features/cpu/kernels.h"
#include "sfm/features/cuda/lane.h"
#include "splat/error.h"
#include "testing/plain_sift.h"

namespace splat::test {
namespace {

using sfm::Descriptor, sfm::Features, sfm::Keypoint;

// A Gaussian spot. Pictures of them are exact under any similarity.
struct Dab {
  double x, y, sigma, contrast;
};

Photo painted(int width, int height, const std::vector<Dab>& dabs) {
  Raster<double> grey(width, height, 128);
  for (const Dab& dab : dabs) {
    const double reach = 4 * dab.sigma;
    for (int y = std::max<int>(dab.y - reach, 0); y < std::min<double>(dab.y + reach, height);
         ++y) {
      for (int x = std::max<int>(dab.x - reach, 0); x < std::min<double>(dab.x + reach, width);
           ++x) {
        grey.at(x, y) += dab.contrast *
                         plain_sift::bell(std::hypot(x + 0.5 - dab.x, y + 0.5 - dab.y), dab.sigma);
      }
    }
  }
  Photo photo(width, height);
  std::ranges::transform(grey.pixels, photo.pixels.begin(), [](double value) {
    return to_rgba8((1.0F / 255) * Vec3d{value + 20, value, value - 30}.as<float>());
  });
  return photo;
}

std::vector<Dab> scattered_dabs(int width, int height, unsigned seed = 1) {
  std::mt19937 random(seed);
  const auto share = [&] { return static_cast<double>(random()) / std::mt19937::max(); };
  std::vector<Dab> dabs(width * height / 25);
  for (Dab& dab : dabs) {
    dab = {width * share(), height * share(), 1 / std::sqrt(0.01 + share()), 80 * share() - 40};
  }
  return dabs;
}

Photo dappled(int width, int height, unsigned seed = 1) {
  return painted(width, height, scattered_dabs(width, height, seed));
}

double distance_between(const Descriptor& a, const Descriptor& b) {
  int sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(sum);
}

// The same blob, with a descriptor that differs by little more than rounding.
bool holds_twin(const Features& features, Keypoint point, const Descriptor& descriptor) {
  for (size_t i = 0; i < features.keypoints.size(); ++i) {
    const Keypoint other = features.keypoints[i];
    if (std::hypot(other.x - point.x, other.y - point.y, other.scale - point.scale) < 0.01 &&
        distance_between(features.descriptors[i], descriptor) < 8) {
      return true;
    }
  }
  return false;
}

void expect_as_promised(const Features& features, const Photo& photo) {
  ASSERT_EQ(features.keypoints.size(), features.descriptors.size());
  EXPECT_TRUE(std::ranges::is_sorted(features.keypoints, std::greater(), &Keypoint::scale));
  for (const Keypoint point : features.keypoints) {
    ASSERT_EQ(point.colour, photo.at(static_cast<int>(point.x), static_cast<int>(point.y)));
  }
  for (const Descriptor& descriptor : features.descriptors) {
    ASSERT_LE(std::ranges::max(descriptor), 127);
    ASSERT_NEAR(distance_between(descriptor, {}), sfm::kDescriptorNorm, 2);
  }
}

// Rounding may tip a few blobs and orientations over a threshold.
void expect_alike(const Features& found, const std::vector<sfm::sift::Feature>& expected) {
  const auto size = static_cast<double>(expected.size());
  ASSERT_GT(size, 40);
  EXPECT_NEAR(found.keypoints.size(), size, 0.02 * size);
  const auto is_found = [&](const auto& one) {
    return holds_twin(found, one.keypoint, one.descriptor);
  };
  EXPECT_GE(std::ranges::count_if(expected, is_found), 0.98 * size);
}

std::vector<Features> features_of(const std::vector<Photo>& photos, std::optional<int> card,
                                  size_t count = 4096) {
  const auto read = [&](size_t i) { return photos[i]; };
  std::vector<Features> found = sfm::find_features(photos.size(), read, {count}, card, {});
  for (size_t i = 0; i < photos.size(); ++i) expect_as_promised(found.at(i), photos[i]);
  return found;
}

class Sift : public testing::TestWithParam<std::optional<int>> {
 protected:
  void SetUp() override {
    try {
      if (GetParam()) sfm::sift::make_lanes(*GetParam(), {}, 1, 0, 0);
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }
  static Features find(const Photo& photo, size_t count = 4096) {
    return features_of({photo}, GetParam(), count)[0];
  }
};
INSTANTIATE_TEST_SUITE_P(On, Sift, testing::Values(std::nullopt, 0),
                         [](const auto& run) { return run.param ? "cuda" : "cpu"; });

TEST_P(Sift, AgreesWithPlainLoops) {
  for (const Photo& photo : {dappled(131, 77), dappled(sfm::sift::kMostDoubled + 3, 37)}) {
    expect_alike(find(photo), plain_sift::features(photo));
  }
}

TEST_P(Sift, FindsTheCentresOfSpotsInFourOctaves) {
  const std::vector<Dab> dabs{
      {12.3, 14.8, 1.5, 90}, {40.6, 20.1, 3, -90}, {30.2, 90.7, 6, 90}, {110.9, 64.4, 12, -90}};
  const Features found = find(painted(170, 130, dabs));
  for (const Dab& dab : dabs) {
    const auto miss = [&](Keypoint point) { return std::hypot(point.x - dab.x, point.y - dab.y); };
    const Keypoint nearest = std::ranges::min(found.keypoints, {}, miss);
    EXPECT_LT(miss(nearest), 0.02 * dab.sigma) << dab.sigma;
    // That of the lesser Gaussian of the difference, with half a pixel put down to the lens.
    EXPECT_NEAR(nearest.scale / std::sqrt(dab.sigma * dab.sigma - 0.25), std::exp2(-1.0 / 6), 0.02);
  }
}

TEST_P(Sift, SpreadsItsChoiceOverFaintPartsAndFillsItsRoom) {
  std::vector<Dab> dabs = scattered_dabs(192, 64);
  std::erase_if(dabs, [](const Dab& dab) { return dab.x < 64; });
  for (Dab& dab : dabs) dab.contrast *= dab.x < 128 ? 0.25 : 1;
  const Photo photo = painted(192, 64, dabs);
  const Features few = find(photo, 41);
  ASSERT_EQ(few.keypoints.size(), 41);
  const auto faint = std::ranges::count_if(few.keypoints, [](Keypoint at) { return at.x < 120; });
  EXPECT_GE(faint, 7);
  EXPECT_LE(faint, 18);
  const Features on_cpu = features_of({photo}, std::nullopt, 41)[0];
  for (size_t i = 0; i < 41; ++i)
    EXPECT_TRUE(holds_twin(on_cpu, few.keypoints[i], few.descriptors[i]));
}

TEST_P(Sift, TakesNothingFromHiddenPixels) {
  std::vector<Photo> photos(2, dappled(96, 64));
  const Photo other = dappled(96, 64, 2);
  for (int y = 0; y < 64; ++y) {
    for (int x = 0; x < 40; ++x) {
      photos[1].at(x, y) = other.at(x, y);
      photos[0].at(x, y).a = 0;
      photos[1].at(x, y).a = 127;
    }
  }
  const auto found = features_of(photos, GetParam());
  EXPECT_TRUE(found[0] == found[1]);
  EXPECT_GT(found[0].keypoints.size(), 20);
  for (const Keypoint point : found[0].keypoints) EXPECT_GT(point.x - 2.5 * point.scale, 40);
}

TEST_P(Sift, FindsNothingInTinyOrFlatPictures) {
  const std::vector<Photo> photos{Photo(), dappled(1, 1), dappled(200, 3), painted(40, 30, {}),
                                  Photo(40, 30)};
  for (const Features& found : features_of(photos, GetParam()))
    EXPECT_TRUE(found.keypoints.empty());
  EXPECT_TRUE(find(dappled(40, 30), 0).keypoints.empty());
  EXPECT_TRUE(features_of({}, GetParam()).empty());
  EXPECT_THROW(find(Photo(9000, 16)), Error);
}

TEST_P(Sift, GivesTheSameBytesOnAnyNumberOfThreads) {
  std::vector<Photo> photos;
  for (const int side : {40, 70, 24, 55, 33, 61}) photos.push_back(dappled(side, 100 - side, side));
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 5);
  const auto on = [&](int threads) {
    return with_threads(threads, [&] { return features_of(photos, GetParam(), 30); });
  };
  const auto alone = on(1);
  EXPECT_TRUE(on(5) == alone);
  EXPECT_TRUE(find(photos.back(), 30) == alone.back());
  EXPECT_GT(alone.back().keypoints.size(), 10);
}

TEST_P(Sift, KeepsWithinItsMemory) {
  if (!GetParam()) GTEST_SKIP() << "the CPU's features have no limit on memory";
  const std::vector<Photo> photos{dappled(40, 30, 1), dappled(56, 40, 2), dappled(56, 40, 3)};
  sfm::FeatureOptions options{.count = 30, .sizes = {{40, 30}, {56, 40}}};
  const size_t least = least_card_bytes(options);
  EXPECT_EQ(sfm::sift::make_lanes(*GetParam(), {}, 4, least, 0).size(), 4);
  EXPECT_EQ(sfm::sift::make_lanes(*GetParam(), {}, 4, least, 3 * least).size(), 2);
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 3);
  const auto within = [&](size_t bytes) {
    options.memory = {.card = bytes, .photos = 1};
    return with_threads(3, [&] {
      const auto read = [&](size_t i) { return photos[i]; };
      return sfm::find_features(photos.size(), read, options, GetParam(), [](double /*done*/) {});
    });
  };
  EXPECT_TRUE(within(least) == features_of(photos, GetParam(), 30));
  EXPECT_THAT([&] { within(least - 1); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("splat poses --device cpu")));
}

TEST_P(Sift, ReadsOnceTicksOnItsOwnThreadAndPassesErrorsOn) {
  std::array<std::atomic<int>, 9> reads{};
  const auto read = [&](size_t i) {
    ++reads.at(i);
    return Photo(4, 4);
  };
  const auto tick = [caller = std::this_thread::get_id()](double done) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_LE(done, 1);
  };
  sfm::find_features(reads.size(), read, {}, GetParam(), tick);
  for (const auto& count : reads) EXPECT_EQ(count, 1);
  EXPECT_THROW(sfm::find_features(reads.size() + 1, read, {}, GetParam(), tick), std::out_of_range);
  const auto stop = [](double /*done*/) { throw Error("stopped"); };
  EXPECT_THROW(with_threads(1, [&] { sfm::find_features(3, read, {}, GetParam(), stop); }), Error);
}

TEST(SiftOnTheCpu, AgreesWithPlainLoopsOnEveryWidthOfVector) {
  const Photo photo = dappled(101, 67);
  const auto expected = plain_sift::features(photo);
  const int64_t supported = hwy::SupportedTargets();
  const int64_t fallback = HWY_SCALAR | HWY_EMU128;  // Which of them depends on the compiler.
  for (int64_t targets = supported & ~fallback; true; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets | fallback);
    SCOPED_TRACE(hwy::TargetName(sfm::sift::kernels().target));
    EXPECT_NE(sfm::sift::kernels().target & (targets | fallback), 0);
    expect_alike(features_of({photo}, std::nullopt)[0], expected);
    if (targets == 0) break;
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(SiftOnTheCpu, FollowsShiftsTurnsAndZoomsWithoutBias) {
  constexpr int kSide = 160;
  const std::vector<Dab> dabs = scattered_dabs(kSide, kSide);
  const Features before = features_of({painted(kSide, kSide, dabs)}, std::nullopt)[0];
  for (const auto& [degrees, zoom] :
       {std::array{0.0, 1.0}, {180, 1}, {37, 1}, {-110, 1.6}, {90, 2}}) {
    SCOPED_TRACE(testing::Message() << degrees << " degrees, zoom " << zoom);
    const int side = static_cast<int>(kSide * zoom);
    const std::complex<double> factor = std::polar(zoom, degrees / 360 * plain_sift::kTurn);
    const auto warped = [&](double x, double y) {
      return factor * std::complex(x - kSide / 2.0, y - kSide / 2.0) +
             std::complex(side / 2.0 + 0.3, side / 2.0 - 0.6);
    };
    std::vector<Dab> moved;
    for (const Dab& dab : dabs) {
      const auto at = warped(dab.x, dab.y);
      moved.push_back({at.real(), at.imag(), dab.sigma * std::abs(factor), dab.contrast});
    }
    const Features after = features_of({painted(side, side, moved)}, std::nullopt)[0];

    std::vector<std::complex<double>> misses;
    int inside = 0;
    for (size_t i = 0; i < before.keypoints.size(); ++i) {
      const Keypoint point = before.keypoints[i];
      if (std::hypot(point.x - kSide / 2.0, point.y - kSide / 2.0) > 0.45 * kSide) continue;
      ++inside;
      const auto apart = [&](const Descriptor& other) {
        return distance_between(before.descriptors[i], other);
      };
      const Keypoint match =
          after.keypoints[std::ranges::min_element(after.descriptors, {}, apart) -
                          after.descriptors.begin()];
      const auto miss = (std::complex<double>(match.x, match.y) - warped(point.x, point.y)) / zoom;
      if (std::abs(miss) < 1) misses.push_back(miss);
    }
    ASSERT_GT(misses.size(), 0.75 * inside);
    EXPECT_LT(std::abs(std::reduce(misses.begin(), misses.end())) / misses.size(), 0.02);
    std::ranges::sort(misses, {}, [](auto miss) { return std::abs(miss); });
    EXPECT_LT(std::abs(misses[misses.size() / 2]), 0.07);
  }
}

TEST(SiftDescriptors, AreMendedWhereTheirNormIsOff) {
  std::vector<sfm::sift::Feature> found(3);  // One is all zeros.
  found[1].descriptor[5] = 127;
  found[2].descriptor.fill(23);
  expect_as_promised(sfm::sift::finished(found), Photo(1, 1));
}

}  // namespace
}  // namespace splat::test
