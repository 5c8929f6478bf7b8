#include <array>
#include <cmath>
#include <numbers>

#include "data/facets.h"
#include "data/readers/colmap_test_support.h"

namespace splat {
namespace {

using Lenses = colmap::TestCapture;

TEST_F(Lenses, EveryModelProjectsAsColmapDoes) {
  struct Case {
    std::string name;
    int focal_count, term_count;
    Vec2<double> pixel;  // From pycolmap 4.2.1.
  };
  const std::vector<Case> cases{
      {"SIMPLE_PINHOLE", 1, 0, {808.1818, 182.7273}},
      {"PINHOLE", 2, 0, {808.1818, 173.6364}},
      {"SIMPLE_RADIAL", 1, 1, {817.9113, 175.7776}},
      {"RADIAL", 1, 2, {815.5312, 177.4777}},
      {"OPENCV", 2, 4, {812.2420, 171.2109}},
      {"OPENCV_FISHEYE", 2, 4, {764.9933, 205.7193}},
      {"FULL_OPENCV", 2, 8, {812.5224, 171.0025}},
      {"FOV", 2, 1, {782.5050, 192.7106}},
      {"SIMPLE_RADIAL_FISHEYE", 1, 1, {765.9793, 212.8719}},
      {"RADIAL_FISHEYE", 1, 2, {764.9315, 213.6204}},
      {"THIN_PRISM_FISHEYE", 2, 8, {763.1312, 208.1987}},
      {"RAD_TAN_THIN_PRISM_FISHEYE", 2, 12, {765.5502, 205.9382}},
      {"SIMPLE_DIVISION", 1, 1, {818.5562, 175.3170}},
      {"DIVISION", 2, 1, {818.5562, 165.9297}},
      {"SIMPLE_FISHEYE", 1, 0, {760.0321, 217.1199}},
      {"FISHEYE", 2, 0, {760.0321, 209.4047}},
      {"EUCM", 2, 2, {760.5619, 209.0112}},
      {"EQUIRECTANGULAR", 0, 0, {590.1978, 306.7514}},
  };
  constexpr std::array kTerms{0.05,  -0.02,  0.004,   -0.003, 0.006,  -0.001,
                              0.002, 0.0015, -0.0025, 0.0035, 0.0012, -0.0018};
  for (int id = 0; id < std::ssize(cases); ++id) {
    const auto& [name, focal_count, term_count, pixel] = cases[id];
    std::vector<double> values{500, 520, 490, 410};
    if (focal_count == 1) values = {500, 490, 410};
    if (focal_count == 0) values = {1000, 800};
    values.insert(values.end(), kTerms.begin(), kTerms.begin() + term_count);
    if (name == "FOV") values.back() = 0.9;
    if (name == "EUCM") values = {500, 520, 490, 410, 0.6, 1.1};
    model.cameras = {{1, id, name, 1000, 800, values}};
    for (const bool binary : {false, true}) {
      model.write(folder.path(), binary);
      const Lens lens =
          colmap::read_cameras(folder / (binary ? "cameras.bin" : "cameras.txt")).at(1);
      const Vec2<double> ours = lens.pixel_of({0.7, -0.5, 1.1});
      EXPECT_LT(std::hypot(ours.x - pixel.x, ours.y - pixel.y), 1e-3) << name;
      EXPECT_FALSE(facets_of(lens).empty()) << name;
    }
  }
}

// A photo whose colours are the directions, in the world, of the rays that its pixels saw.
template <class RayOf>
Photo paint_rays(ImageSize size, const RayOf& ray_of) {
  const auto level = [](double value) {
    return static_cast<uint8_t>(std::lround(128 + 120 * value));
  };
  Photo photo(size.width, size.height);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const Vec3d ray = ray_of(x + 0.5, y + 0.5);
      // The test capture's cameras are turned a quarter about Z.
      photo.at(x, y) = {level(ray.y), level(-ray.x), level(ray.z), 255};
    }
  }
  return photo;
}

// Gives the solid angle that the views span.
double expect_own_rays(const std::vector<View>& views) {
  double span = 0;
  for (const View& view : views) {
    const Camera& camera = view.camera;
    EXPECT_LT(length(camera.position() - Vec3d{-2, 1, -3}), 1e-9);
    double worst = 0;
    for (int y = 0; y < camera.height; ++y) {
      for (int x = 0; x < camera.width; ++x) {
        const Vec3d ray{(x + 0.5 - camera.cx) / camera.fx, (y + 0.5 - camera.cy) / camera.fy, 1};
        const Rgba8 pixel = view.pixels().photo->at(x, y);
        const Vec3d shown{pixel.r - 128.0, pixel.g - 128.0, pixel.b - 128.0};
        worst = std::max(worst, length(shown - 120.0 * normalized(ray * camera.rotation)));
        span += 1 / (camera.fx * camera.fy * std::pow(length(ray), 3));
      }
    }
    // Two roundings to 8 bits in each of three channels.
    EXPECT_LT(worst, 1.8) << view.name;
  }
  return span;
}

TEST_F(Lenses, APanoramaBecomesACube) {
  constexpr double kPi = std::numbers::pi;
  model.cameras = {{5, 17, "", 256, 128, {256, 128}}};
  write_photo(folder / "images/a.png", paint_rays({256, 128}, [](double x, double y) {
                const double east = (x / 128 - 1) * kPi;
                const double south = (y / 128 - 0.5) * kPi;
                return Vec3d{std::sin(east) * std::cos(south), std::sin(south),
                             std::cos(east) * std::cos(south)};
              }));
  const Dataset dataset = read();
  ASSERT_EQ(dataset.train.size(), 6);
  EXPECT_EQ(dataset.train[0].name, "a_front.png");
  EXPECT_NEAR(expect_own_rays(dataset.train), 4 * kPi, 0.01);

  add_photo("b.png", {256, 128});
  EXPECT_THAT(read({.hold_out = true}).test,
              testing::Each(testing::Field(&View::name, testing::StartsWith("a_"))));
}

TEST_F(Lenses, AFisheyeKeepsMostOfItsField) {
  // 153° from edge to edge, and then 57°.
  for (const double focal : {60.0, 160.0}) {
    model.cameras = {{5, 14, "", 160, 160, {focal, 80, 80}}};
    double field = 0;
    write_photo(folder / "images/a.png", paint_rays({160, 160}, [&](double x, double y) {
                  const double angle = std::hypot(x - 80, y - 80) / focal;
                  const double scale = std::sin(angle) / angle / focal;
                  if (std::cos(angle) > 0) field += scale / focal;
                  return Vec3d{(x - 80) * scale, (y - 80) * scale, std::cos(angle)};
                }));
    const Dataset dataset = read();
    EXPECT_EQ(dataset.train.size(), focal == 60 ? 5 : 1);
    const double share = expect_own_rays(dataset.train) / field;
    EXPECT_GT(share, 0.85);
    EXPECT_LT(share, 1);
  }
}

TEST_F(Lenses, ANaNLensIsSkippedAlone) {
  model.cameras.push_back({6, 2, "", 40, 30, {50, 18, 16, NAN}});
  add_photo("b.png", {40, 30}, 6);
  const Dataset dataset = read();
  EXPECT_THAT(dataset.train, testing::ElementsAre(named("a.png")));
  EXPECT_THAT(dataset.warnings, mentions("impossible focal length or distortion, such as 'b.png'"));
}

}  // namespace
}  // namespace splat
