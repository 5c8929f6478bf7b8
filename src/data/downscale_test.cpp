#include "data/downscale.h"

#include <gtest/gtest.h>

#include <random>

#include "data/pixel_sum.h"
#include "splat/error.h"

namespace splat {
namespace {

TEST(Downscale, AveragesBlocksAndCutsTheRemainder) {
  Photo photo(5, 3, {200, 200, 200, 255});
  photo.at(0, 0) = {0, 100, 240, 255};
  const View view{"a", {5, 3, 10, 12, 2.5, 1.5}, std::make_shared<Photo>(photo)};
  const View small = downscale(view, 2);
  EXPECT_EQ(small.camera, (Camera{2, 1, 5, 6, 1.25, 0.75}));
  EXPECT_EQ(small.photo->pixels, (std::vector<Rgba8>{{150, 175, 210, 255}, {200, 200, 200, 255}}));
  EXPECT_EQ(downscale(view, 1).photo, view.photo);
  EXPECT_THROW(downscale(view, 4), UsageError);
}

TEST(Downscale, ABlockWithAnIgnoredPixelIsIgnored) {
  Mask mask(5, 3, 1);
  mask.at(1, 1) = mask.at(4, 0) = mask.at(2, 2) = 0;
  const View view{.camera = {5, 3}, .mask = std::make_shared<Mask>(mask)};
  EXPECT_EQ(downscale(view, 2).mask->pixels, (std::vector<uint8_t>{0, 1}));
}

TEST(Downscale, HiddenColourLeavesNoFringe) {
  Photo photo(4, 2, {0, 255, 0, 0});
  photo.at(1, 1) = {200, 0, 40, 255};
  EXPECT_EQ(downscale(photo, 2).pixels, (std::vector<Rgba8>{{200, 0, 40, 64}, {0, 0, 0, 0}}));
}

TEST(Downscale, EveryFactorGivesThePlainWeightedMean) {
  // Bands that are white, opaque, clear and mixed.
  Photo photo(403, 160, {255, 255, 255, 255});
  std::mt19937 random(1);
  for (int y = 20; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) {
      photo.at(x, y) = std::bit_cast<Rgba8>(static_cast<uint32_t>(random()));
      if (y < 140) photo.at(x, y).a = y < 105 ? 255 : 0;
    }
  }
  for (int factor = 1; factor <= 18; ++factor) {
    Photo plain(photo.width / factor, photo.height / factor);
    std::vector<PixelSum> sums(plain.pixels.size());
    for (int y = 0; y < plain.height * factor; ++y) {
      for (int x = 0; x < plain.width * factor; ++x) {
        sums[y / factor * plain.width + x / factor].add(photo.at(x, y),
                                                        1.0F / static_cast<float>(factor * factor));
      }
    }
    std::ranges::transform(sums, plain.pixels.begin(), &PixelSum::pixel);
    EXPECT_TRUE(downscale(photo, factor) == plain) << factor;
  }
}

}  // namespace
}  // namespace splat
