// Levels of detail, judged by their pictures.
#include <gtest/gtest.h>

#include <numeric>

#include "math/turns.h"
#include "model/coarsening.h"
#include "model/edit.h"
#include "model/spatial_split.h"
#include "raster/devices.h"
#include "scene/orbit.h"
#include "testing/models.h"

namespace splat {
namespace {

// A square of side 2 in the plane z = 0, of discs that just cover it. Its halves are red and blue.
Splats two_tone_floor() {
  constexpr int kSide = 64;
  constexpr float kStep = 2.0F / kSide;
  Splats splats = random_splats(size_t{kSide} * kSide, 0);
  for (int i = 0; i < kSide * kSide; ++i) {
    const Vec3f place = Vec3<int>{i % kSide, i / kSide, 0}.as<float>();
    const Vec3f mean = kStep * (place + 0.05F * splats.means[i]) - Vec3f{1, 1, 0};
    splats.set_geometry(i, {mean, {std::log(kStep), std::log(kStep), -8}, {1, 0, 0, 0}, 3});
    splats.sh[i] = constant_band_for(mean.x < 0 ? Vec3f{0.8F, 0, 0} : Vec3f{0, 0, 0.8F});
  }
  return splats;
}

Splats reduced(const Splats& splats, size_t count) {
  Coarsening coarsening(splats);
  coarsening.reduce_to(count);
  return coarsening.splats();
}

TEST(Coarsening, KeepsAFloorOpaqueAndItsColoursApart) {
  Coarsening coarsening(two_tone_floor());
  const auto engine = make_engine({.kind = EngineKind::cpu});
  // It sees the middle 80% each way, over green.
  const Camera camera = camera_at(Orbit{{0, 0, 0}, {0, 1, 0}, {0, 0, 8}, 5}, 64, 64);
  for (const size_t count : {2048, 512, 128}) {
    const double finer_error = coarsening.error();
    coarsening.reduce_to(count);
    ASSERT_EQ(coarsening.size(), count);
    EXPECT_GT(coarsening.error(), finer_error);
    // Square cells would give 0.41 of their side.
    EXPECT_LT(coarsening.error(), 0.55 * 2 / std::sqrt(count));
    engine->set_splats(coarsening.splats());
    const Photo photo = engine->render_photo(camera, {0, 1, 0});
    double leak = 0;
    for (const Rgba8& pixel : photo.pixels) leak += pixel.g / 255.0 / (64 * 64);
    EXPECT_LT(leak, 0.04) << count;
    for (int y = 0; y < 64; ++y) {
      EXPECT_GT(photo.at(20, y).r, 160);
      EXPECT_LT(photo.at(20, y).b, 15);
      EXPECT_GT(photo.at(43, y).b, 160);
    }
  }
}

TEST(Coarsening, MatchesTheMomentsOfAPair) {
  Splats pair(2, 1);
  const Vec3d apart{1.0 / 3, 2.0 / 3, -2.0 / 3};
  pair.set_geometry(0, {{0, 0, 0}, {0, 0, 0}, {1, 0, 0, 0}, logit_of(0.3)});
  pair.set_geometry(1, {(4.0 * apart).as<float>(), {0, 0, 0}, {1, 0, 0, 0}, logit_of(0.1)});
  sh_of(pair, 1)[2] = {4, 0, -8};
  const Splats one = reduced(pair, 1);
  EXPECT_LT(largest_gap(one.means[0], apart.as<float>()), 1e-6);
  EXPECT_LT(largest_gap(one.sh[2], {1, 0, -2}), 1e-6);
  // The variance is 1 + 3 along the line, so the outline's area grows from √3 to 3.
  const Vec3d scales = exp_each(one.log_scales[0].as<double>());
  EXPECT_NEAR(length(scales * (apart * rotation_matrix(unit_rotation(one.rotations[0])))), 2, 1e-4);
  EXPECT_NEAR(scales.x * scales.y * scales.z, 2, 1e-4);
  // The allowance for a renderer's dilation adds a little.
  EXPECT_NEAR(sigmoid(one.opacity_logits[0]), 0.4 / std::sqrt(3) + 0.01, 0.005);
}

TEST(Coarsening, LeavesAnUnmergedSplatAsItLooked) {
  const Splats splats = random_splats(50, 0);
  const Splats same = reduced(splats, splats.size());
  for (size_t i = 0; i < splats.size(); ++i) {
    const auto spread_along = [&](const Splats& of, Vec3d way) {
      const Mat3<double> turn = rotation_matrix(unit_rotation(of.rotations[i]));
      return length(exp_each(of.log_scales[i].as<double>()) * (way * turn));
    };
    EXPECT_NEAR(spread_along(same, {1, 2, 3}) / spread_along(splats, {1, 2, 3}), 1, 1e-3);
    EXPECT_NEAR(same.opacity_logits[i], splats.opacity_logits[i], 1e-3);
  }
}

TEST(Coarsening, GivesFiniteSplatsForExtremeOrEqualOnes) {
  Splats odd = random_splats(200, 1);
  odd.set_geometry(0, {{3e38F, -3e38F, 0}, {90, -200, 0}, {0, 0, 0, 0}, -300});
  odd.set_geometry(1, {{-3e38F, 0, 0}, {-99, -99, -99}, {1e30F, 0, 0, 1e30F}, 300});
  odd.sh[9] = {3e38F, -3e38F, 0};
  for (const Splats& splats : {odd, Splats(200, 0)}) {
    for (const size_t count : {200, 100, 1}) {
      const Splats fewer = reduced(splats, count);
      ASSERT_EQ(fewer.size(), count);
      for (size_t i = 0; i < count; ++i) EXPECT_TRUE(is_finite(fewer, i));
    }
  }
}

TEST(SpatialSplit, CutsEqualSquaresDespiteAStray) {
  Splats floor = two_tone_floor();
  floor.means[0].z = 1000;
  std::vector<uint32_t> all(floor.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<uint32_t> found;
  for (const std::vector<uint32_t>& leaf : split_space(floor.means, all, 4)) {
    EXPECT_EQ(leaf.size(), 256);
    Bounds bounds;
    for (const uint32_t i : leaf) bounds.include(floor.means[i]);
    EXPECT_LT(greater(bounds.size().x, bounds.size().y), 0.51);
    found.insert(found.end(), leaf.begin(), leaf.end());
  }
  std::ranges::sort(found);
  EXPECT_EQ(found, all);
}

}  // namespace
}  // namespace splat
