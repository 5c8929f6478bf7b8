// One scene for each way in which structure from motion is known to fail. Unless a test says
// otherwise, keypoints are 0.5 pixels off on each axis and 30% of the matches are false.
#include <gmock/gmock.h>

#include "base/ranges.h"
#include "base/threads.h"
#include "sfm/mapping/synthetic_test_support.h"

namespace splat::sfm::synthetic {
namespace {

using testing::Each;

Scene orbit(int cameras = 20) {
  Scene scene;
  scene.add_cloud(350, Vector3d::Zero(), {2.5, 1.5, 2.5});
  scene.add_orbit(cameras);
  return scene;
}

Reconstruction expect_found(const Scene& scene, Errors most = {0, 0.2, 0.01, 0.01}) {
  Reconstruction found = scene.map();
  const Errors errors = errors_of(found, scene);
  EXPECT_EQ(errors.registered, most.registered > 0 ? most.registered : scene.cameras.size());
  EXPECT_LT(errors.degrees, most.degrees);
  EXPECT_LT(errors.position, most.position);
  EXPECT_LT(errors.focal, most.focal);
  return found;
}

std::vector<Loss> losses_of(const Reconstruction& found) {
  return mapped(found.lost, &LostPicture::loss);
}

void expect_refused(const Scene& scene, Loss loss) {
  const Reconstruction found = scene.map();
  EXPECT_EQ(found.points.size(), 0);
  EXPECT_EQ(losses_of(found), std::vector(scene.cameras.size(), loss));
}

TEST(Mapping, IsExactWithoutNoise) {
  Scene scene = orbit();
  scene.noise = scene.false_share = 0;
  scene.hints[0].focal = pinhole().fx;
  const Reconstruction found = expect_found(scene, {0, 1e-3, 1e-4, 1e-4});
  EXPECT_LT(found.reprojection_error, 1e-3);
  EXPECT_GT(found.points.size(), 330);
  EXPECT_EQ(found.points[0].colour, (Rgba8{200, 100, 50, 255}));
}

TEST(Mapping, GivesTheSameOnAnyThreads) {
  const auto numbers = [](int threads) {
    const Reconstruction found = with_threads(threads, [] { return orbit(12).map(7); });
    return mapped(found.points, &ScenePoint::position);
  };
  const std::vector<Vec3d> alone = numbers(1);
  EXPECT_GT(alone.size(), 200);
  EXPECT_TRUE(alone == numbers(5));
}

TEST(Mapping, FindsDistortionAndAnOffCentrePrincipalPoint) {
  Scene scene = orbit();
  scene.add_cloud(500, Vector3d::Zero(), {2.5, 1.5, 2.5});
  for (Camera& camera : scene.cameras)
    camera.lens = {{1000, 750}, 620, 620, 512, 367, {-0.15, 0.04}};
  const Reconstruction found = expect_found(scene);
  ASSERT_EQ(found.lenses.size(), 1);
  EXPECT_NEAR(found.lenses[0].cx, 512, 1.5);
  EXPECT_NEAR(found.lenses[0].cy, 367, 1.5);
  EXPECT_NEAR(found.lenses[0].distortion.k1, -0.15, 0.01);
  EXPECT_THAT(found.warnings, testing::IsEmpty());
}

TEST(Mapping, FindsThePrincipalPointOfACrop) {
  Scene scene = orbit(0);
  for (int i = 0; i < 8; ++i) {
    const Vector3d from = -5 * heading(0.12 * i) + 0.2 * anywhere(Random{6}.at(i));
    scene.cameras.push_back(
        {looking(from, 0.3 * anywhere(Random{8}.at(i)) - from), {{1000, 750}, 700, 700, 330, 250}});
  }
  const Reconstruction found = expect_found(scene, {0, 0.3, 0.01, 0.02});
  ASSERT_EQ(found.lenses.size(), 1);
  EXPECT_NEAR(found.lenses[0].cx, 330, 8);
  EXPECT_NEAR(found.lenses[0].cy, 250, 8);
}

// The optical axes meet at equal distances, so no pair says anything of the focal length.
TEST(Mapping, FindsTheFocalLengthInAPerfectOrbit) {
  for (const double focal : {450, 1500}) {
    Scene scene = orbit(0);
    scene.add_orbit(20, Vector3d::Zero(), 0);
    for (Camera& camera : scene.cameras) camera.lens = pinhole(focal);
    expect_found(scene);
  }
}

TEST(Mapping, FollowsForwardMotionAtUnevenSpeed) {
  Scene scene{.reach = 10};
  for (const double side : {-3, 3}) scene.add_cloud(500, {side, 0, 14}, {1, 3, 14});
  for (int i = 0; i < 24; ++i) {
    const Vector3d sway = 0.06 * anywhere(Random{6}.at(i));
    scene.cameras.push_back(
        {looking({0, 0, 0.6 * i + std::sin(i * 0.5)}, Vector3d::UnitZ() + sway)});
  }
  expect_found(scene, {0, 0.3, 0.02, 0.03});
}

TEST(Mapping, KeepsFlatGroundFlatAndTheKnownFocalLength) {
  Scene scene{.hints = {{pinhole().size, pinhole().fx}}, .is_video = false};
  scene.add_cloud(2500, {5, 0, 3}, {9, 0, 6});
  for (int i = 0; i < 24; ++i) {
    const int row = i / 6;
    const Vector3d tilt = 0.02 * anywhere(Random{6}.at(i));
    scene.cameras.push_back(
        {looking({2.0 * (row % 2 == 0 ? i % 6 : 5 - i % 6), -5, 2.0 * row},
                 Vector3d::UnitY() + tilt, (row % 2 == 0 ? 1 : -1) * Vector3d::UnitX())});
  }
  expect_found(scene, {0, 0.4, 0.02, 0.02});
}

// A walk round a tower whose opposite walls are alike, but for a few marks.
TEST(Mapping, DoesNotFoldAWallOntoItsTwin) {
  Scene scene;
  for (int wall = 0; wall < 4; ++wall) {
    const Vector3d out = heading(kTurn * wall / 4);
    for (size_t i = 0; i < 250; ++i) {
      const Vector3d at = anywhere(Random{7}.at(wall % 2).at(i));
      scene.add((2 + 0.2 * at.z()) * out + 2 * at.x() * heading(kTurn * (wall + 1) / 4) +
                    2 * at.y() * Vector3d::UnitY(),
                out);
      if (wall == 2 && i >= 30) scene.marks.back().look = i;
    }
  }
  for (int i = 0; i < 32; ++i) {
    const Vector3d from = (6 + 0.5 * std::sin(i)) * heading(kTurn * i / 32);
    scene.cameras.push_back({looking(from, 0.5 * anywhere(Random{6}.at(i)) - from)});
  }
  expect_found(scene, {0, 0.5, 0.02, 0.01});
}

TEST(Mapping, ClosesALongLoopInABareRoom) {
  Scene scene{.reach = 5};
  for (int i = 0; i < 1300; ++i) {
    const Vector3d at = anywhere(Random{7}.at(i));
    scene.add((8 + at.x()) * heading(kTurn * at.z() / 2) + 1.2 * at.y() * Vector3d::UnitY());
  }
  for (int i = 0; i < 70; ++i) {
    const Vector3d out = heading(kTurn * i / 70);
    scene.cameras.push_back({looking(5 * out, out + 0.1 * anywhere(Random{6}.at(i)))});
  }
  expect_found(scene, {0, 0.5, 0.02, 0.01});
}

TEST(Mapping, FollowsAZoom) {
  Scene scene = orbit(24);
  scene.add_cloud(300, Vector3d::Zero(), {1.5, 1, 1.5});
  for (size_t i = 0; i < 24; ++i)
    scene.cameras[i].lens = pinhole(800 * std::pow(1.35, std::sin(0.4 * static_cast<double>(i))));
  expect_found(scene, {0, 0.3, 0.02, 0.02});
}

TEST(Mapping, TellsSeveralCamerasApart) {
  Scene scene = orbit();
  scene.hints.push_back({{800, 1200}});
  for (size_t i = 0; i < 20; i += 3)
    scene.cameras[i] = {scene.cameras[i].pose, pinhole(1400, {800, 1200}), 1};
  EXPECT_EQ(expect_found(scene).lenses.size(), 2);
}

TEST(Mapping, RecognisesAFisheyeAndAPanorama) {
  Lens fisheye = pinhole(330, {1000, 1000});
  fisheye.projection = Projection::kFisheye;
  fisheye.distortion.k1 = -0.03;
  for (const Lens& lens : {fisheye, equirectangular({2000, 1000})}) {
    Scene scene{.hints = {{lens.size}}};
    scene.add_cloud(450, Vector3d::Zero(), {8, 5, 8});
    scene.add_orbit(14);
    for (Camera& camera : scene.cameras) camera.lens = lens;
    const Reconstruction found = expect_found(scene);
    ASSERT_EQ(found.lenses.size(), 1);
    EXPECT_EQ(found.lenses[0].projection, lens.projection);
  }
}

TEST(Mapping, IgnoresTheStillBackgroundOfATurntable) {
  for (const double shake : {0, 8}) {
    Scene scene{.still_keypoints = 600, .shake = shake};
    scene.add_cloud(250, Vector3d::Zero(), {1, 1, 1});
    scene.add_orbit(18, Vector3d::Zero(), 0);
    expect_found(scene, {0, 0.3, 0.01, 0.03});
  }
}

TEST(Mapping, BearsAPauseAndBlurredFrames) {
  Scene scene = orbit();
  scene.cameras.insert(scene.cameras.begin() + 5, 4, scene.cameras[5]);
  scene.cameras[15].pose.centre *= -20;  // It shows nothing.
  const Reconstruction found = expect_found(scene, {23, 0.2, 0.01, 0.01});
  ASSERT_EQ(found.lost.size(), 1);
  EXPECT_EQ(found.lost[0].picture, 15);
  EXPECT_EQ(found.lost[0].loss, Loss::blank);
}

TEST(Mapping, WarnsOfARollingShutter) {
  Scene scene = orbit(30);
  for (size_t i = 0; i < 30; ++i)
    scene.cameras[i].sweep = 1.5 * kDegree * anywhere(Random{8}.at(i));
  const Reconstruction found = expect_found(scene, {0, 1, 0.03, 0.03});
  EXPECT_THAT(found.warnings, testing::ElementsAre(testing::HasSubstr("rolling shutter")));
}

TEST(Mapping, KeepsTheLargestPartAndNamesTheOther) {
  Scene scene = orbit();
  scene.reach = 10;
  scene.add_cloud(350, {50, 0, 0}, {2.5, 1.5, 2.5});
  scene.add_orbit(12, {50, 0, 0});
  const Reconstruction found = expect_found(scene, {20, 0.2, 0.01, 0.01});
  EXPECT_THAT(losses_of(found), Each(Loss::apart));
  EXPECT_THAT(mapped(found.lost, &LostPicture::part), Each(1));
}

// Two walks that meet in one place, where the camera only turns, have no common scale.
TEST(Mapping, DoesNotJoinPartsOfUnknownScale) {
  Scene scene;
  scene.add_cloud(500, {-2, 0, 4}, {5, 2, 0.5});
  scene.add_cloud(500, {2, 0, -4}, {5, 2, 0.5});
  scene.add_cloud(300, {4, 0, 0}, {0.5, 2, 3});
  for (int i = 9; i > 0; --i)
    scene.cameras.push_back({looking({-0.4 * i, 0, 0}, heading(-0.2 + 0.1 * std::sin(i)))});
  for (int i = 0; i <= 6; ++i)
    scene.cameras.push_back({looking({0, 0, 0}, heading(kTurn * i / 12))});
  for (int i = 1; i < 6; ++i)
    scene.cameras.push_back(
        {looking({-0.4 * i, 0, 0}, heading(kTurn / 2 + 0.2 + 0.1 * std::sin(i)))});
  const Errors errors = errors_of(scene.map(), scene);
  EXPECT_GE(errors.registered, 10);
  EXPECT_LT(errors.position, 0.03);
}

// Arcs of 9 and 6 round an object, which match only where marks on opposite sides are alike.
Scene opposite_arcs(size_t marks, size_t alike) {
  Scene scene{.false_share = 0};
  for (const double side : {1, -1}) {
    for (size_t i = 0; i < marks; ++i) {
      const Vector3d at = anywhere(Random{7}.at(i < alike ? i : scene.marks.size()));
      scene.add({side * at.x(), at.y(), side * (1.5 + 0.5 * at.z())}, {0, 0, side});
      if (i < alike) scene.marks.back().look = i;
    }
    for (int i = 0; i < (side > 0 ? 9 : 6); ++i) {
      const Vector3d from = 5 * side * heading(0.15 * (i - 4)) + 0.5 * anywhere(Random{6}.at(i));
      scene.cameras.push_back({looking(from, 0.4 * anywhere(Random{8}.at(i)) - from)});
    }
  }
  return scene;
}

TEST(Mapping, DoesNotTrustAThinSeam) {
  for (Scene scene : {opposite_arcs(100, 30), opposite_arcs(200, 30)}) {
    // The arcs are far apart in time, with blank pictures between them.
    scene.cameras.insert(scene.cameras.begin() + 9, 3, {looking({0, 50, 0}, Vector3d::UnitX())});
    expect_found(scene, {9, 0.5, 0.03, 0.03});
  }
}

TEST(Mapping, DoesNotFoldPhotosThatAreInNoOrder) {
  for (Scene scene : {opposite_arcs(350, 50), opposite_arcs(1100, 80)}) {
    scene.is_video = false;
    const std::vector<Camera> in_order = scene.cameras;
    for (size_t i = 0; i < 15; ++i) scene.cameras[i] = in_order[i % 3 * 5 + i / 3];
    scene.hints[0].focal = pinhole().fx;
    EXPECT_THAT(losses_of(expect_found(scene, {9, 0.5, 0.03, 0.03})), Each(Loss::apart));
  }
}

TEST(Mapping, DoesNotFoldTwinFacadesThatManyCamerasSee) {
  Scene scene = opposite_arcs(260, 64);
  scene.is_video = false;
  scene.hints[0].focal = pinhole().fx;
  for (size_t i = 0; i < 15; ++i) {
    scene.cameras.push_back(scene.cameras[i]);
    scene.cameras.back().pose.centre.y() += 0.4;
  }
  expect_found(scene, {18, 0.5, 0.03, 0.03});
}

// Two passes whose pictures match each other far less than their own, as under other light.
TEST(Mapping, KeepsPassesThatShareFewPointsButAreWellLinked) {
  Scene scene = opposite_arcs(600, 100);
  scene.is_video = false;
  const Reconstruction found = scene.map();
  // The same matches come from two passes along one side, which is the truth here.
  const Matrix3d half_turn = rotation_by(kTurn / 2 * Vector3d::UnitY());
  for (Camera& camera : std::span(scene.cameras).subspan(9))
    camera.pose = camera.pose.from({half_turn});
  const Errors errors = errors_of(found, scene);
  EXPECT_EQ(errors.registered, 15);
  EXPECT_LT(errors.degrees, 0.5);
}

TEST(Mapping, RefusesAZoomFromATripod) {
  for (const double pan : {0.0, 0.02}) {
    Scene scene;
    scene.add_cloud(900, {0, 0, 8}, {5, 3, 2});
    for (int i = 0; i < 10; ++i) {
      scene.cameras.push_back(
          {looking(Vector3d::Zero(), heading(pan * i)), pinhole(700 * std::pow(1.1, i))});
    }
    expect_refused(scene, Loss::no_parallax);
  }
}

TEST(Mapping, RefusesPureRotation) {
  for (const double focal : {500, 1300, 2100, 2900}) {
    Scene scene;
    scene.add_cloud(static_cast<size_t>(3 * focal), Vector3d::Zero(), {8, 1500 / focal, 8});
    for (int i = 0; i < 16; ++i) {
      scene.cameras.push_back(
          {looking(Vector3d::Zero(), heading(200 / focal * i)), pinhole(focal)});
    }
    expect_refused(scene, Loss::no_parallax);
  }
}

TEST(Mapping, RefusesAStillCamera) {
  Scene scene = orbit();
  scene.cameras.assign(6, scene.cameras[0]);
  expect_refused(scene, Loss::no_parallax);
}

TEST(Mapping, RefusesTooLittleOverlapAndBlankPictures) {
  Scene scene = orbit(4);
  expect_refused(scene, Loss::unmatched);
  scene.still_keypoints = 40;  // A watermark.
  expect_refused(scene, Loss::unmatched);
  scene.still_keypoints = 0;
  scene.marks.clear();
  expect_refused(scene, Loss::blank);
}

}  // namespace
}  // namespace splat::sfm::synthetic
