// What COLMAP's models cannot express, so that tests/test_pose_formats.py cannot compare it.
#include <fmt/format.h>

#include <cmath>

#include "data/dataset_io.h"
#include "data/find_capture.h"
#include "testing/files.h"

namespace splat {
namespace {

class Exports : public testing::Test {
 protected:
  Exports() { write_photo(folder / "a.png", Photo(40, 30)); }

  Lens lens_in(const std::string& name, const std::string& text) {
    write_file(folder / name, text);
    return read_capture(folder / name, {}).shots.at(0).lens;
  }
  Lens metashape(const std::string& type, const std::string& terms) {
    return lens_in("a.xml", fmt::format(R"(<document><chunk><sensors><sensor id="0" type="{}">
        <resolution width="40" height="30"/><calibration>{}</calibration></sensor></sensors>
        <cameras><camera sensor_id="0" label="a"><transform>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1
        </transform></camera></cameras></chunk></document>)",
                                        type, terms));
  }
  Lens opensfm(const std::string& keys, const std::string& points = "") {
    return lens_in("a.json",
                   fmt::format(R"([{{"cameras": {{"c": {{"width": 40, "height": 30, {}}}}},
        "shots": {{"a.png": {{"camera": "c", "rotation": [0, 0, 0], "translation": [0, 0, 0]}}}},
        "points": {{{}}}}}])",
                               keys, points));
  }
  static void expect_pixel(const Lens& lens, Vec3d ray, Vec2<double> pixel) {
    EXPECT_NEAR(lens.pixel_of(ray).x, pixel.x, 1e-9);
    EXPECT_NEAR(lens.pixel_of(ray).y, pixel.y, 1e-9);
  }

  ScratchFolder folder;
};

TEST_F(Exports, MetashapesSkewAndHigherTermsFollowItsManual) {
  const Lens lens = metashape(
      "frame", "<f>50</f><b1>2</b1><b2>3</b2><k4>0.5</k4><p1>0.01</p1><p3>0.2</p3><p4>0.4</p4>");
  // For the ray (0.3, 0.4, 1), whose r² is 0.25.
  const double radial = 1 + 0.5 / 256;
  const double gain = 1 + 0.2 / 4 + 0.4 / 16;
  const double x = 0.3 * radial + 0.01 * (0.25 + 2 * 0.09) * gain;
  const double y = 0.4 * radial + 2 * 0.01 * 0.12 * gain;
  expect_pixel(lens, {0.3, 0.4, 1}, {20 + 52 * x + 3 * y, 15 + 50 * y});
  EXPECT_TRUE(metashape("frame", "<f>50</f><b2>3</b2>").distorts());
}

TEST_F(Exports, OtherProjectionsFollowTheirFormulas) {
  const double angle = std::atan(1.0);
  expect_pixel(metashape("equisolid_fisheye", "<f>10</f>"), {1, 0, 1},
               {20 + 20 * std::sin(angle / 2), 15});
  expect_pixel(metashape("frame", "<fx>5</fx><fy>6</fy><cx>7</cx><cy>8</cy>"), {1, 1, 1}, {12, 14});
  expect_pixel(opensfm(R"("projection_type": "dual", "focal": 0.25, "transition": 0.2)"), {1, 0, 1},
               {20 + 10 * (0.2 + 0.8 * angle), 15});
}

TEST_F(Exports, OpensfmsPointsKeepTheirColours) {
  opensfm(R"("focal": 1)", R"("7": {"color": [255.0, 0, 0], "coordinates": [1, 2, 3]})");
  const std::vector<Point> points = read_dataset(folder.path()).points;
  ASSERT_EQ(points.size(), 1);
  EXPECT_EQ(points[0].position, (Vec3f{1, 2, 3}));
  EXPECT_EQ(points[0].colour, (Vec3f{1, 0, 0}));
  expect_every_cut_refused(folder / "a.json", [&] { read_dataset(folder / "a.json"); });
}

TEST(PoseFiles, AreNotTheIndexOfAModel) {
  EXPECT_TRUE(is_pose_file("a/Cameras.XML"));
  EXPECT_FALSE(is_pose_file("a/lod-meta.json"));
}

}  // namespace
}  // namespace splat
