// What wide surveys need: GPS as a prior, and a solver whose steps do not grow in number.
#include <gmock/gmock.h>

#include "sfm/mapping/adjustment.h"
#include "sfm/mapping/block_system.h"
#include "sfm/mapping/synthetic_test_support.h"
#include "sfm/mapping/tracks.h"
#include "sfm/mapping/triangulation.h"

namespace splat::sfm::synthetic {
namespace {

// Cameras 20 m apart look straight down on flat ground, from 60 m. Up is +z.
struct Survey {
  static constexpr int kSide = 12;
  Model model{{Optic(Projection::kPerspective, pinhole().size, pinhole().fx)}};
  std::vector<Whereabouts> whereabouts;

  Survey() {
    model.optics[0].is_focal_known = true;
    for (int i = 0; i < kSide * kSide; ++i) {
      const Vector3d centre(20 * (i % kSide), 20 * int{i / kSide}, 60);
      model.poses.emplace_back(looking(centre, -Vector3d::UnitZ()));
      model.optic_of.push_back(0);
      whereabouts.push_back({.gps = plain(centre + anywhere(Random{20}.at(i)))});
    }
  }

  // By a lens with a radial term that the model's lacks.
  void photograph(double k3) {
    Lens lens = pinhole();
    lens.distortion.k3 = k3;
    for (size_t i = 0; i < 1200; ++i) {
      const Vector3d at =
          Vector3d(110, 110, 0) + anywhere(Random{21}.at(i)).cwiseProduct(Vector3d(140, 140, 0.5));
      Track& track = model.tracks.emplace_back();
      for (uint32_t picture = 0; picture < model.poses.size(); ++picture) {
        const Vec3d ray = plain(model.poses[picture]->to_camera(at));
        if (!pinhole().sees(ray)) continue;
        const Vector3d noise = 0.5 * anywhere(Random{22}.at(i).at(picture));
        const auto [x, y] = lens.pixel_of(ray);
        track.observations.push_back(
            {.picture = picture, .pixel = Vector2d(x + noise.x(), y + noise.y()).cast<float>()});
      }
    }
    triangulate_all(model, 20);
  }

  // How far the middle of the flight stands above or below its corners.
  [[nodiscard]] double dome() const {
    double corners = 0;
    for (const int i : {0, kSide - 1, kSide * (kSide - 1), kSide * kSide - 1})
      corners += model.poses[i]->centre.z() / 4;
    return std::abs(model.poses[kSide * (kSide + 1) / 2]->centre.z() - corners);
  }
};

TEST(Anchors, KeepASurveyFromDoming) {
  Survey free;
  free.photograph(0.03);
  Survey anchored = free;
  Adjustment how{.lens_terms = {kFocal, kK1, kK2}, .steps = 40, .tolerance = 1e-7};
  adjust(free.model, tracks_with_points(free.model), how);
  anchored.model = free.model;
  how = {.lens_terms = how.lens_terms, .anchors = anchors_of(free.model, free.whereabouts)};
  adjust(anchored.model, tracks_with_points(anchored.model), how);
  EXPECT_GT(free.dome(), 2);
  EXPECT_LT(anchored.dome(), 0.7 * free.dome());
}

TEST(Anchors, LieInTheModelsFrameAndPassOverWildFixes) {
  Survey survey;
  const Matrix3d turn = rotation_by({1, 2, 0.5});
  for (auto& pose : survey.model.poses) pose->centre = 0.1 * turn * pose->centre;
  for (size_t i = 0; i < survey.whereabouts.size(); i += 5)
    survey.whereabouts[i].gps = plain(5000 * anywhere(Random{23}.at(i)));
  const Anchors anchors = anchors_of(survey.model, survey.whereabouts);
  for (size_t i = 0; i < survey.whereabouts.size(); ++i)
    EXPECT_EQ(anchors.confirms(i, survey.model), i % 5 != 0) << i;
}

TEST(Anchors, AreNotTakenFromFixesThatAreNoisyOrAllAlike) {
  for (const double noise : {0.0, 30.0}) {
    Survey survey;
    for (size_t i = 0; i < survey.whereabouts.size(); ++i) {
      std::optional<Vec3d>& gps = survey.whereabouts[i].gps;
      gps = (noise > 0 ? *gps : Vec3d{}) + plain(noise * anywhere(Random{24}.at(i)));
    }
    EXPECT_THAT(anchors_of(survey.model, survey.whereabouts).places, testing::IsEmpty());
  }
}

TEST(Anchors, LeaveHeightsFreeIfTheFixesHaveNone) {
  Survey survey;
  for (Whereabouts& each : survey.whereabouts) each.gps->z = 0;
  const Anchors anchors = anchors_of(survey.model, survey.whereabouts);
  ASSERT_TRUE(anchors.has(0));
  Pose raised = *survey.model.poses[0];
  raised.centre.z() += 50;
  EXPECT_LT(anchors.miss(0, raised).norm(), 2);
}

// A chain of springs, held at one end and pulled at the other. With the diagonal blocks alone, each
// step of conjugate gradients would reach one row further.
TEST(BlockSystem, IterationCarriesAPullAlongThousandsOfRows) {
  constexpr uint32_t kRows = 3000;
  BlockPattern pattern{{0}};
  for (uint32_t row = 1; row < kRows; ++row) pattern.push_back({row - 1, row});
  BlockSystem<3> system(pattern, 0);
  for (uint32_t row = 0; row < kRows; ++row) {
    system.at(row, row) = (row + 1 < kRows ? 2 : 1) * Matrix3d::Identity();
    if (row > 0) system.at(row, row - 1) = -Matrix3d::Identity();
  }
  BlockSystem<3>::Vectors pull(kRows, Vector3d::Zero());
  pull.back().x() = 1;
  EXPECT_NEAR(system.solve(pull).back().x(), kRows, 0.01 * kRows);
}

}  // namespace
}  // namespace splat::sfm::synthetic
