#include "scene/sight.h"

#include <gtest/gtest.h>

#include <numeric>

#include "raster/devices.h"
#include "scene/orbit.h"
#include "scene/pick.h"
#include "testing/models.h"

namespace splat {
namespace {

constexpr Orbit kPose{{0, 0, 0}, {0, 0, 1}, {0, -9, 0}, 1};

TEST(Sight, WeighsAndColoursAsTheReferenceRenders) {
  Splats splats = random_splats(3000, 0);
  splats.antialiased = true;
  const Camera camera = camera_at(kPose, 48, 40);
  const auto engine = make_engine({.kind = EngineKind::reference});
  engine->set_splats(splats);
  const Raster<float> alpha = engine->render_depth(camera).alpha;
  const Photo photo = engine->render_photo(camera, {});

  const Sight sight(splats, camera);
  const auto [depth, colours] = sight.picture();
  for (size_t i = 0; i < alpha.pixels.size(); ++i) {
    EXPECT_NEAR(colours.pixels[i].g, photo.pixels[i].g, 4);
    if (std::abs(alpha.pixels[i] - 0.5F) < 0.02F) continue;
    EXPECT_EQ(std::isfinite(depth.pixels[i]), alpha.pixels[i] > 0.5F);
  }
  double weights = 0;
  sight.weigh({48, 40, 1}, [&](uint32_t /*splat*/, float weight) { weights += weight; });
  EXPECT_NEAR(weights / std::accumulate(alpha.pixels.begin(), alpha.pixels.end(), 0.0), 1, 0.01);
}

TEST(Pick, MeetsAFlatSplatAwayFromItsCentreAndPassesHaze) {
  Splats splats(2, 0);
  splats.set_geometry(0, {{0, 0, 0}, {1, 1, -7}, {1, 0, 0, 0}, 5});
  splats.set_geometry(1, {{1, -3, 1}, {-1, -1, -1}, {1, 0, 0, 0}, -2});
  const std::optional<Vec3d> point = pick(splats, {}, {1, -7, 2}, {0, 4, -1}, 1e-4);
  ASSERT_TRUE(point);
  EXPECT_LT(length(*point - Vec3d{1, 1, 0}), 1e-3);
  EXPECT_FALSE(pick(splats, {}, {1, -7, 2}, {0, 1, 1}, 1e-4));
}

}  // namespace
}  // namespace splat
