#include <fmt/format.h>

#include "data/dataset_io.h"
#include "formats/images/image_io.h"
#include "testing/files.h"

namespace splat {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// At (0, -4, 1), looking along +Y with +Z up.
constexpr std::string_view kMatrix = "[[1,0,0,0], [0,0,-1,-4], [0,1,0,1], [0,0,0,1]]";
constexpr std::string_view kRightAngle = R"("camera_angle_x": 1.5707963267948966)";

class Transforms : public testing::Test {
 protected:
  Transforms() { write_photo(folder / "r.0.png", Photo(8, 6, {1, 2, 3, 4})); }

  void write_split(const std::string& split, std::string_view keys = kRightAngle,
                   std::string_view matrix = kMatrix, const std::string& file = "./r.0") {
    write_file(folder / ("transforms_" + split + ".json"),
               fmt::format(R"({{{}, "frames": [{{"file_path": "{}", "transform_matrix": {}}}]}})",
                           keys, file, matrix));
  }
  std::string refusal(std::string_view keys, std::string_view matrix = kMatrix) {
    write_split("train", keys, matrix);
    return error_of([&] { read_dataset(folder.path()); });
  }
  // Writes transforms.json with a frame for each of `frames`, whose photos are 0.png, 1.png...
  Dataset read_frames(std::string_view keys, const std::vector<std::string>& frames) {
    make_folder(folder / "images");
    std::string list;
    for (size_t i = 0; i < frames.size(); ++i) {
      write_photo(folder / fmt::format("images/{}.png", i), Photo(80, 60));
      list += fmt::format(R"({}{{"file_path": "images/{}.png", "transform_matrix": {} {}}})",
                          i > 0 ? "," : "", i, kMatrix, frames[i]);
    }
    write_file(folder / "transforms.json", fmt::format(R"({{{}, "frames": [{}]}})", keys, list));
    return read_dataset(folder.path());
  }

  ScratchFolder folder;
};

TEST_F(Transforms, ConvertsAxesAndFieldOfView) {
  write_split("train");
  const View view = read_dataset(folder.path()).train.at(0);
  EXPECT_EQ(view.name, "r.0");
  EXPECT_EQ(*view.pixels().photo, Photo(8, 6, {1, 2, 3, 4}));
  EXPECT_EQ(view.camera.from_world({1, 0, 3}), (Vec3d{1, -2, 4}));
  EXPECT_DOUBLE_EQ(view.camera.fx, 4);
  EXPECT_DOUBLE_EQ(view.camera.fy, 4);
  EXPECT_EQ(view.camera.cx, 4);
  EXPECT_EQ(view.camera.cy, 3);
}

TEST_F(Transforms, HonoursStatedIntrinsicsAndDropsScale) {
  write_split("train", R"("fl_x": 10, "fl_y": 12, "cx": 6, "cy": 5, "w": 16.0, "h": 12)",
              "[[2,0,0,0], [0,0,-2,-4], [0,2,0,1]]");
  const Camera camera = read_dataset(folder.path()).train.at(0).camera;
  EXPECT_THAT((std::vector{camera.fx, camera.fy, camera.cx, camera.cy}), ElementsAre(5, 6, 3, 2.5));
  EXPECT_EQ(camera.from_world({1, 0, 3}), (Vec3d{1, -2, 4}));
}

TEST_F(Transforms, KeepsItsOwnSplits) {
  write_split("train");
  write_split("val");
  write_split("test", kRightAngle, kMatrix, "absent");
  const Dataset dataset = read_dataset(folder.path(), {.hold_out = true});
  EXPECT_EQ(dataset.train.size(), 1);
  EXPECT_EQ(dataset.val.size(), 1);
  EXPECT_EQ(dataset.test.size(), 0);
  EXPECT_THAT(dataset.warnings, Contains(HasSubstr("'absent'")));
}

TEST_F(Transforms, NamesNeverLeaveAFolder) {
  write_split("train", kRightAngle, kMatrix, "../" + folder.path().filename().string() + "/r.0");
  EXPECT_EQ(read_dataset(folder.path()).train.at(0).name, folder.path().filename() / "r.0");
  write_split("train", kRightAngle, kMatrix, folder / "r.0");
  EXPECT_EQ(read_dataset(folder.path()).train.at(0).name, folder.path().relative_path() / "r.0");
}

TEST_F(Transforms, NamesThePlaceOfAFault) {
  EXPECT_THAT(refusal(R"("a": 1)"), HasSubstr("has no \"camera_angle_x\""));
  EXPECT_THAT(refusal(R"("camera_angle_x": 40)"), HasSubstr("camera_angle_x must be in radians"));
  EXPECT_THAT(refusal(R"("camera_model": "VR180_L")"), HasSubstr("'VR180_L' is not supported"));
  EXPECT_THAT(refusal(R"("a": )" + std::string(99, '[')), HasSubstr("nested more than 64"));
  EXPECT_THAT(refusal(kRightAngle, "[[1,0,0,0], [0,1,0,0], [0,0,-1,0]]"),
              HasSubstr("frames[0].transform_matrix must be a rotation"));
  EXPECT_THAT(refusal(kRightAngle, "[[1,0,0,0], [0,1,0,0], [0,0,1,0], [0,0,4,1]]"),
              HasSubstr("transposed"));
}

TEST_F(Transforms, EachFrameMayHaveItsOwnLens) {
  const Dataset dataset =
      read_frames(R"("fl_x": 100, "fl_y": 110, "w": 160, "h": 120, "camera_model": "OPENCV")",
                  {"", R"(, "fl_x": 70, "cx": 30, "w": 80, "h": 60)", R"(, "y_fov": 90)",
                   R"(, "camera_angle_x": 1.5707963267948966)"});
  const auto intrinsics = [&](int i) {
    const auto camera = dataset.train.at(i).camera.as<float>();
    return std::vector{camera.fx, camera.fy, camera.cx};
  };
  EXPECT_THAT(intrinsics(0), ElementsAre(50, 55, 40));
  EXPECT_THAT(intrinsics(1), ElementsAre(70, 70, 30));
  EXPECT_THAT(intrinsics(2), ElementsAre(30, 30, 40));
  EXPECT_THAT(intrinsics(3), ElementsAre(40, 40, 40));
  EXPECT_THAT(dataset.warnings, Contains(HasSubstr("different intrinsics")));
}

TEST_F(Transforms, TheDialectsAgreeOnLenses) {
  const auto camera = [&](const std::string& keys) {
    return read_frames(R"("fl_x": 70, "w": 80, "h": 60, )" + keys, {""}).train.at(0).camera;
  };
  const Camera plain = camera(R"("k1": 0.1, "k3": 0.2, "p1": 0.01)");
  EXPECT_EQ(camera(R"("k1": 5, "distortion_params": [0.1, 0, 0.2, 0, 0.01, 0])"), plain);
  EXPECT_NE(camera(R"("k1": 0.1, "p1": 0.01)"), plain);
  EXPECT_EQ(camera(R"("is_fisheye": true)"), camera(R"("camera_model": "opencv_Fisheye")"));
  EXPECT_LT(camera(R"("is_fisheye": true)").fx, 69);
  EXPECT_EQ(read_frames(R"("latlong": true)", {""}).train.size(), 6);
  EXPECT_EQ(read_frames(R"("camera_model": "EQUIRECTANGULAR")", {""}).train.size(), 6);
}

TEST_F(Transforms, ReadsNerfstudiosListsPointsAndReducedCopies) {
  write_file(folder / "cloud.ply",
             "ply\nformat ascii 1.0\nelement vertex 1\nproperty double x\nproperty double y\n"
             "property double z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n"
             "end_header\n1 2 3 255 0 0\n");
  const std::string keys = R"("x_fov": 60, "ply_file_path": "cloud.ply", "train_filenames": )";
  EXPECT_THAT(error_of([&] { read_frames(keys + R"(["b"])", {""}); }),
              HasSubstr("matches no frame"));
  read_frames(keys + R"(["./images/1.png"], "test_filenames": ["images/0.png"])", {"", "", ""});
  std::filesystem::rename(folder / "images", folder / "images_4");
  const Dataset dataset = read_dataset(folder / "transforms.json");
  EXPECT_EQ(dataset.train.at(0).name, "images/1.png");
  EXPECT_EQ(dataset.test.at(0).name, "images/0.png");
  EXPECT_THAT(dataset.warnings, Contains(HasSubstr("in no split's list: 1")));
  EXPECT_EQ(dataset.points.at(0).position, (Vec3f{1, 2, 3}));
  EXPECT_EQ(dataset.points.at(0).colour, (Vec3f{1, 0, 0}));
}

TEST_F(Transforms, SkipsAPoseThatHoldsNaN) {
  const Dataset dataset =
      read_frames(R"("x_fov": 60, "a \" NaN": -Infinity)",
                  {R"(, "sharpness": NaN)",
                   R"(, "transform_matrix_start": [[1,0,0,NaN], [0,1,0,0], [0,0,1,0]])"});
  EXPECT_EQ(dataset.train.size(), 1);
  EXPECT_THAT(dataset.warnings, Contains(HasSubstr("'images/1.png' was skipped")));
}

TEST_F(Transforms, UntidyTextGivesTheSameCamera) {
  const Camera tidy = read_frames(kRightAngle, {""}).train.at(0).camera;
  std::filesystem::remove(folder / "transforms.json");
  write_file(folder / "Transforms.JSON",
             fmt::format("\xef\xbb\xbf{{\r\n\t{} ,\r\n\"frames\":[{{\"file_path\":{},"
                         "\"transform_matrix\":{}}}]}}\r\n",
                         kRightAngle, R"("Images\\0.PNG")", kMatrix));
  EXPECT_EQ(read_dataset(folder.path()).train.at(0).camera, tidy);
}

TEST_F(Transforms, RefusesEveryCut) {
  write_split("train");
  expect_every_cut_refused(folder / "transforms_train.json", [&] { read_dataset(folder.path()); });
}

}  // namespace
}  // namespace splat
