#include <gmock/gmock.h>

#include "base/ranges.h"
#include "data/sample/cameras.h"
#include "data/sample/outdoor_scene.h"
#include "math/random.h"

namespace splat::sample {
namespace {

TEST(SampleTracing, SolidsAreWhereTheyShouldBe) {
  const auto height_of = [](const Solid& solid, float x, float y) {
    const Span span = solid.span({{x, y, 100}, normalized(Vec3f{1e-7F, 1e-7F, -1})});
    return span.is_hit() ? 100 - span.enter : -1;
  };
  const Solid roof = gable({0, 0, 5}, {4, 2, 1});
  EXPECT_NEAR(height_of(roof, 3, 0), 6, 1e-3);
  EXPECT_NEAR(height_of(roof, 3, -1.5F), 4.5, 1e-3);
  EXPECT_EQ(height_of(roof, 4.1F, 0), -1);
  const Solid wire = rod({0, 0, 1}, {2, 0, 1}, 0.005F);
  EXPECT_NEAR(height_of(wire, 1.5F, 0.003F), 1.004, 1e-4);
  EXPECT_EQ(height_of(wire, 1.5F, 0.006F), -1);
  EXPECT_EQ(height_of(wire, 2.1F, 0), -1);
}

TEST(SampleTracing, TheTreeFindsWhatTryingEverySolidDoes) {
  const std::vector<Solid> solids = mapped(outdoor_things(), &Thing::solid);
  const SolidTree tree(solids);
  for (size_t i = 0; i < solids.size(); ++i) {
    const Vec3f eye = Vec3f{0, 0, 20} + 5.0F * Random{0}.at(i).normal3();
    const Ray ray{eye, normalized(solids[i].centre + 0.1F * Random{1}.at(i).normal3() - eye)};
    const float nearest = first_hit(solids, ray).distance;
    ASSERT_EQ(tree.first_hit(ray).distance, nearest) << i;
    ASSERT_EQ(tree.is_blocked(ray, 25), nearest < 25) << i;
  }
}

// It is a third of a pixel wide, and nearly level, so most columns' centres miss it.
TEST(SampleTracing, AThinWireIsUnbroken) {
  const Camera camera = walking_camera(0, 64);
  const Thing ball{sphere({0, 0, -9}, 1), {}};
  const Thing wire{rod({-12, 0, 3}, {12, 0, 3.5F}, 0.045F), {}};
  const Image without = Scene({ball}).light(camera);
  const Image with = Scene({ball, wire}).light(camera);
  for (int x = 0; x < camera.width; ++x) {
    float hidden = 0;
    for (int y = 0; y < camera.height; ++y) hidden += 1 - with.at(x, y).z / without.at(x, y).z;
    EXPECT_NEAR(hidden, 0.3, 0.1) << x;  // One ray is 0.08, and the wire is not quite black.
  }
}

}  // namespace
}  // namespace splat::sample
