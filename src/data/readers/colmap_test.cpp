#include <cmath>

#include "data/dataset_io.h"
#include "data/readers/colmap_test_support.h"
#include "testing/files.h"

namespace splat {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using Colmap = colmap::TestCapture;

TEST_F(Colmap, ReadsCamerasPhotosAndPoints) {
  const Dataset dataset = read();
  ASSERT_THAT(dataset.train, ElementsAre(named("a.png")));
  const Camera& camera = dataset.train[0].camera;
  EXPECT_THAT((std::vector{camera.fx, camera.fy, camera.cx, camera.cy}),
              ElementsAre(50, 60, 18, 16));
  EXPECT_LT(length(camera.from_world({1, 0, 0}) - Vec3d{1, 3, 3}), 1e-12);
  EXPECT_EQ(*dataset.train[0].pixels().photo, Photo(40, 30, {9, 8, 7, 255}));
  ASSERT_EQ(dataset.points.size(), 1);
  EXPECT_EQ(dataset.points[0].position, (Vec3f{1, 2, 3}));
  EXPECT_EQ(dataset.points[0].colour, (Vec3f{1, 0.2F, 0}));
  EXPECT_THAT(dataset.warnings, ElementsAre(HasSubstr("taken from one place")));
}

TEST_F(Colmap, ReadsEachModelsParameters) {
  model.cameras = {{1, 0, "SIMPLE_PINHOLE", 4, 3, {1, 2, 3}},
                   {2, 2, "SIMPLE_RADIAL", 4, 3, {1, 2, 3, 4}},
                   {3, 3, "RADIAL", 4, 3, {1, 2, 3, 4, 5}},
                   {9, 4, "opencv", 4, 3, {1, 2, 3, 4, 5, 6, 7, 8}}};
  const colmap::Lenses expected{{1, {{4, 3}, 1, 1, 2, 3, {}}},
                                {2, {{4, 3}, 1, 1, 2, 3, {4}}},
                                {3, {{4, 3}, 1, 1, 2, 3, {4, 5}}},
                                {9, {{4, 3}, 1, 2, 3, 4, {5, 6, 7, 8}}}};
  for (const bool binary : {false, true}) {
    model.write(folder.path(), binary);
    EXPECT_EQ(colmap::read_cameras(folder / (binary ? "cameras.bin" : "cameras.txt")), expected);
  }
}

TEST_F(Colmap, ReadsUntidyText) {
  add_photo("my dir/b c.png");
  add_photo("d.png");
  make_folder(folder / "sparse");
  write_file(folder / "sparse/Cameras.txt",
             "\xef\xbb\xbf"
             "5\tPINHOLE  40 30 5e+001 60 18 16\r\n");
  write_file(folder / "sparse/images.txt",
             "1 1 0 0 0 0 0 0 5 A.PNG\r\n\r\n2 1 0 0 0 0 0 0 5 my dir\\b c.png\r"
             "3 1 0 0 0 0 0 0 5 d.jpg");
  const Dataset dataset = read_dataset(folder.path());
  ASSERT_THAT(dataset.train, ElementsAre(named("A.PNG"), named("d.jpg"), named("my dir/b c.png")));
  EXPECT_EQ(dataset.train[0].camera.fx, 50);
  EXPECT_THAT(dataset.warnings,
              ElementsAre(HasSubstr("points3D.txt is missing"), HasSubstr("one place")));

  write_file(folder / "sparse/Cameras.txt", "#\n5 PINHOLE 40 30 50,5 60 18 16");
  EXPECT_THAT(error_of([&] { read_dataset(folder.path()); }), HasSubstr("line 2: '50,5' is not"));
}

TEST_F(Colmap, HoldsOutEveryEighthBySortedName) {
  for (char letter = 'j'; letter > 'a'; --letter) add_photo(letter + std::string(".png"));
  EXPECT_EQ(read().train.size(), 10);
  const Dataset dataset = read({.hold_out = true, .decode = {.test = true}});
  ASSERT_THAT(dataset.test, ElementsAre(named("a.png"), named("i.png")));
  ASSERT_EQ(dataset.train.size(), 8);
  EXPECT_NE(dataset.test[0].pixels().photo, nullptr);
  EXPECT_EQ(dataset.train[0].pixels().photo, nullptr);
}

TEST_F(Colmap, FitsEachCameraToItsPhoto) {
  model.cameras.push_back({6, 0, "", 30, 40, {50, 15, 20}});
  add_photo("half.png", {20, 15});
  add_photo("portrait.png", {30, 40}, 6);
  const Dataset dataset = read({.downscale = 2});
  const Camera& half = dataset.train[1].camera;
  EXPECT_THAT((std::vector{half.fx, half.fy, half.cx, half.cy}), ElementsAre(12.5, 15, 4.5, 4));
  EXPECT_EQ(*dataset.train[1].pixels().photo, Photo(10, 7, {9, 8, 7, 255}));
  EXPECT_EQ(dataset.train[2].camera.height, 20);

  add_photo("turned.png", {30, 40});
  EXPECT_THAT(refusal(), HasSubstr("turned.png: is 30x40, but its camera is 40x30"));
}

// The photo shows, in red and green, the direction of the ray that each pixel saw.
TEST_F(Colmap, UndistortedPixelsShowTheirOwnRays) {
  for (const double k1 : {-0.15, 0.3}) {
    model.cameras = {{5, 4, "", 80, 60, {90, 95, 43, 28, k1, 0.05, 0.02, -0.01}}};
    Photo photo(80, 60);
    for (int j = 0; j < 60; ++j) {
      for (int i = 0; i < 80; ++i) {
        double u = 0;
        double v = 0;
        for (int round = 0; round < 50; ++round) {
          const double r2 = u * u + v * v;
          const double radial = 1 + k1 * r2 + 0.05 * r2 * r2;
          u = ((i + 0.5 - 43) / 90 - 0.04 * u * v + 0.01 * (r2 + 2 * u * u)) / radial;
          v = ((j + 0.5 - 28) / 95 + 0.02 * u * v - 0.02 * (r2 + 2 * v * v)) / radial;
        }
        photo.at(i, j) = {static_cast<uint8_t>(std::lround(128 + 240 * u)),
                          static_cast<uint8_t>(std::lround(128 + 240 * v)), 0, 255};
      }
    }
    write_photo(folder / "images/a.png", photo);

    const View view = read().train[0];
    const Camera& camera = view.camera;
    EXPECT_EQ(read({.decode = {}}).train[0].camera, camera);
    for (int j = 0; j < 60; ++j) {
      for (int i = 0; i < 80; ++i) {
        // Two roundings to 8 bits, where a pixel spans 2.6 levels.
        ASSERT_NEAR(view.pixels().photo->at(i, j).r, 128 + 240 * (i + 0.5 - camera.cx) / camera.fx,
                    1.01);
        ASSERT_NEAR(view.pixels().photo->at(i, j).g, 128 + 240 * (j + 0.5 - camera.cy) / camera.fy,
                    1.01);
      }
    }
  }
}

TEST_F(Colmap, SkipsAndNamesWhatCannotBeUsed) {
  model.cameras.push_back({6, 2, "", 40, 30, {50, 20, 15, -900}});
  add_photo("wild.png", {40, 30}, 6);
  add_photo("nan.png");
  model.images.back().translation.x = NAN;
  add_photo("gone.png");
  fs::remove(folder / "images/gone.png");
  model.points.push_back({0, INFINITY, 0});
  const Dataset dataset = read();
  EXPECT_THAT(dataset.train, ElementsAre(named("a.png")));
  EXPECT_EQ(dataset.points.size(), 1);
  EXPECT_THAT(
      dataset.warnings,
      ElementsAre(HasSubstr("nan.png"), HasSubstr("or out of range: 1"),
                  AllOf(HasSubstr("1 of 3 photos are missing"), HasSubstr("gone.png")),
                  HasSubstr("wild.png"), HasSubstr("one place"), HasSubstr("2 of the 3 photos")));
}

TEST_F(Colmap, SaysWhyADatasetCannotBeRead) {
  EXPECT_THAT(error_of([&] { read_dataset(folder / "no"); }), HasSubstr("no: No such file"));
  EXPECT_THAT(error_of([&] { read_dataset(folder.path()); }), HasSubstr("is not a dataset"));
  write_file(folder / "images/a.png", "text");
  EXPECT_THAT(refusal(), HasSubstr("a.png: is not a JPEG"));
  fs::remove(folder / "images/a.png");
  EXPECT_THAT(refusal(), HasSubstr("images: 1 of 1 photos are missing"));
  model.images[0].camera = 4;
  EXPECT_THAT(refusal(), HasSubstr("uses camera 4"));
  model.cameras[0].model_id = 18;
  EXPECT_THAT(refusal(), HasSubstr("camera model 18 is unknown"));
}

TEST_F(Colmap, RefusesEveryCut) {
  read();
  for (const char* name : {"cameras.bin", "images.bin", "points3D.bin"}) {
    expect_every_cut_refused(folder / "sparse/0" / name, [&] { read_dataset(folder.path()); });
  }
}

}  // namespace
}  // namespace splat
