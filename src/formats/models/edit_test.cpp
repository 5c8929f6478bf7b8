#include "model/edit.h"

#include <gmock/gmock.h>

#include "testing/models.h"

namespace splat {
namespace {

using testing::ElementsAre;

Vec3f colour_towards(const Splats& splats, size_t i, Vec3d direction) {
  const ShBasis<float> basis = sh_basis(direction.as<float>(), splats.sh_degree);
  Vec3f colour{};
  for (size_t k = 0; k < sh_of(splats, i).size(); ++k) colour += basis[k] * sh_of(splats, i)[k];
  return colour;
}

// How many standard deviations a point is from the splat's centre.
double deviations(const Splats& splats, size_t i, Vec3d point) {
  const Vec3d local =
      (point - splats.means[i].as<double>()) * rotation_matrix(splats.rotations[i].as<double>());
  return length(local * exp_each(-1.0 * splats.log_scales[i].as<double>()));
}

TEST(Transform, KeepsWhatAMovedCameraSees) {
  const Splats before = random_splats(20, 3);
  const Vec3d shift{1, -2, 0.5};
  const Vec3d eye{0.3, 4, -2};
  for (size_t turn = 0; turn < before.size(); ++turn) {
    const double scale = turn % 2 == 0 ? 2.5 : -0.5;  // A negative one mirrors.
    const Mat3<double> r = rotation_matrix(before.rotations[turn].as<double>());
    const Mat3<double> linear{scale * r.x, scale * r.y, scale * r.z};
    ASSERT_TRUE(is_similarity(linear));
    Splats after = before;
    transform(after, linear, shift);
    const Vec3d moved_eye = linear * eye + shift;
    for (size_t i = 0; i < before.size(); ++i) {
      EXPECT_LT(largest_gap(colour_towards(before, i, before.means[i].as<double>() - eye),
                            colour_towards(after, i, after.means[i].as<double>() - moved_eye)),
                1e-5);
      EXPECT_NEAR(deviations(after, i, moved_eye) / deviations(before, i, eye), 1, 1e-5);
    }
  }
}

TEST(Transform, IsOnlyForSimilarities) {
  EXPECT_FALSE(is_similarity({{2, 0, 0}, {0, 1, 0}, {0, 0, 1}}));
  EXPECT_FALSE(is_similarity({{1, 0, 0}, {0.005, 1, 0}, {0, 0, 1}}));
  EXPECT_FALSE(is_similarity({}));
}

TEST(Upright, TakesUpToMinusY) {
  for (const Vec3d up : {Vec3d{0, 0, 2}, {0, 1, 0}, {0, -1, 0}, {-1, 0, 0}, {1, 2, 3}}) {
    EXPECT_LT(length(upright_from(up) * normalized(up) - Vec3d{0, -1, 0}), 1e-12);
  }
  EXPECT_EQ(upright_from({0, -1, 0}), (Mat3<double>{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}));
}

TEST(Edit, KeepsEachSplatsOwnValues) {
  const Splats before = random_splats(5, 2);
  Splats after = before;
  keep_if(after, [](size_t i) { return i != 1 && i != 3; });
  set_sh_degree(after, 1);
  ASSERT_EQ(after.size(), 3);
  ASSERT_EQ(after.sh.size(), 12);
  for (size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(after.means[i], before.means[2 * i]);
    EXPECT_EQ(after.rotations[i], before.rotations[2 * i]);
    EXPECT_TRUE(std::ranges::equal(sh_of(after, i), sh_of(before, 2 * i).first(4)));
  }
}

TEST(SpatialOrder, PutsNeighboursTogether) {
  Splats splats(4, 0);
  splats.means = {{9, 9, 9}, {0, 0, 0}, {8, 9, 9}, {0, 1, 0}};
  EXPECT_THAT(spatial_order(splats), ElementsAre(1, 3, 2, 0));
}

}  // namespace
}  // namespace splat
