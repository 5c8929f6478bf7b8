#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "sfm/import/video/choice.h"
#include "sfm/import/video/develop.h"

namespace splat::capture {
namespace {

// Of a frame with odd sides, whose chroma changes from row to row.
constexpr int kRawWidth = 37;
constexpr int kRawHeight = 35;
constexpr int kRawLuma = kRawWidth * kRawHeight;
constexpr int kRawColumns = (kRawWidth + 1) / 2;
constexpr int kRawChroma = kRawColumns * ((kRawHeight + 1) / 2);

std::vector<int> random_planes(int bits) {
  std::mt19937 random(1);
  std::vector<int> samples(kRawLuma + 2 * kRawChroma);
  for (int& sample : samples) sample = static_cast<int>(random() >> (32 - bits));
  return samples;
}

RawFrame raw_frame(const std::string& layout, const std::vector<int>& planes) {
  std::deque<FrameFormat> formats;
  read_report("n: 0 pts:  7 fmt:" + layout + " sar:1/1 s:37x35 i:P iskey:1 type:I", formats);
  read_report("color_range:tv color_space:bt709 color_primaries:bt709 color_trc:bt709", formats);
  RawFrame frame{formats.at(0), std::vector<uint8_t>(frame_bytes(formats.at(0)))};
  const PixelLayout& kind = *frame.format.layout;
  for (int i = 0; i < std::ssize(planes); ++i) {
    const int chroma = i - kRawLuma;
    const int place = kind.is_paired && chroma >= 0
                          ? kRawLuma + chroma % kRawChroma * 2 + chroma / kRawChroma
                          : i;
    const int sample = planes[i] << kind.spare_bits();
    std::memcpy(&frame.bytes.at(place * kind.sample_bytes()), &sample, kind.sample_bytes());
  }
  return frame;
}

TEST(VideoFrame, IsDevelopedByBt709) {
  const std::vector<int> planes = random_planes(8);
  const Photo photo = develop(raw_frame("yuv420p", planes));
  for (int i = 0; i < kRawLuma; ++i) {
    const int x = i % kRawWidth;
    const auto chroma = [&](int plane) {
      const int* row = &planes[kRawLuma + plane * kRawChroma + i / kRawWidth / 2 * kRawColumns];
      const int sum = row[x / 2] + row[(x + 1) / 2];
      return (sum / 2.0 - 128) / 224;
    };
    const auto level = [&](double u, double v) {
      return 255 * std::clamp((planes[i] - 16) / 219.0 + u * chroma(0) + v * chroma(1), 0.0, 1.0);
    };
    ASSERT_NEAR(photo.pixels[i].r, level(0, 1.5748), 0.51);
    ASSERT_NEAR(photo.pixels[i].g, level(-0.187324, -0.468124), 0.51);
    ASSERT_NEAR(photo.pixels[i].b, level(1.8556, 0), 0.51);
  }
}

TEST(VideoFrame, IsAsSharpAsItsLaplacian) {
  const std::vector<int> p = random_planes(8);
  double energy = 0;
  for (int i = kRawWidth; i < kRawLuma - kRawWidth; ++i) {
    if (i % kRawWidth == 0 || (i + 1) % kRawWidth == 0) continue;
    energy += std::pow(4 * p[i] - p[i - 1] - p[i + 1] - p[i - kRawWidth] - p[i + kRawWidth], 2);
  }
  EXPECT_DOUBLE_EQ(Judge().look_at(raw_frame("yuv420p", p)).sharpness, energy / kRawLuma);
}

TEST(VideoFrame, IsTheSameFromNvdec) {
  for (const auto& [planar, paired, bits] :
       {std::tuple("yuv420p", "nv12", 8), std::tuple("yuv420p10le", "p010le", 10)}) {
    const RawFrame ours = raw_frame(planar, random_planes(bits));
    const RawFrame theirs = raw_frame(paired, random_planes(bits));
    EXPECT_TRUE(develop(ours) == develop(theirs)) << paired;
    EXPECT_EQ(Judge().look_at(ours).sharpness, Judge().look_at(theirs).sharpness) << paired;
  }
}

std::vector<Candidate> chosen_of(size_t count, double motion, double seconds) {
  Shortlist list{.travel = motion * static_cast<double>(count)};
  for (size_t i = 0; i < count; ++i) {
    list.candidates.push_back({i, {}, i == 7 ? 1.0 : 10.0, motion * static_cast<double>(i)});
  }
  return choose_frames({&list, 1}, frames_wanted(seconds));
}

TEST(FrameChoice, DropsABlurredFrameUnlessItBridgesAGap) {
  EXPECT_EQ(chosen_of(20, 0.02, 10).size(), 19U);
  EXPECT_EQ(chosen_of(20, 0.1, 10).size(), 20U);
}

TEST(FrameChoice, TakesMoreOfFastMotionUpToALimit) {
  EXPECT_LE(chosen_of(500, 0.01, 60).size(), 180U);
  EXPECT_EQ(chosen_of(500, 0.12, 60).size(), 500U);
  EXPECT_EQ(chosen_of(3000, 0.12, 3600).size(), 1000U);
}

}  // namespace
}  // namespace splat::capture
