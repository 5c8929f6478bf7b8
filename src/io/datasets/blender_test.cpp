#include <fmt/core.h>

#include "io/datasets/dataset_io.h"
#include "io/images/image_io.h"
#include "io/test_support.h"

namespace splat {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// At (0, -4, 1), looking along +Y with +Z up.
constexpr std::string_view kMatrix = "[[1,0,0,0], [0,0,-1,-4], [0,1,0,1], [0,0,0,1]]";
constexpr std::string_view kRightAngle = R"("camera_angle_x": 1.5707963267948966)";

class Blender : public testing::Test {
 protected:
  Blender() { write_photo(folder / "r.0.png", Photo(8, 6, {1, 2, 3, 4})); }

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

  ScratchFolder folder;
};

TEST_F(Blender, ConvertsAxesAndFieldOfView) {
  write_split("train");
  const View view = read_dataset(folder.path()).train.at(0);
  EXPECT_EQ(view.name, "r.0");
  EXPECT_EQ(*view.photo, Photo(8, 6, {1, 2, 3, 4}));
  EXPECT_EQ(view.camera.from_world({1, 0, 3}), (Vec3d{1, -2, 4}));
  EXPECT_DOUBLE_EQ(view.camera.fx, 4);
  EXPECT_DOUBLE_EQ(view.camera.fy, 4);
  EXPECT_EQ(view.camera.cx, 4);
  EXPECT_EQ(view.camera.cy, 3);
}

TEST_F(Blender, HonoursStatedIntrinsicsAndDropsScale) {
  write_split("train", R"("fl_x": 10, "fl_y": 12, "cx": 6, "cy": 5, "w": 16.0, "h": 12)",
              "[[2,0,0,0], [0,0,-2,-4], [0,2,0,1]]");
  const Camera camera = read_dataset(folder.path()).train.at(0).camera;
  EXPECT_THAT((std::vector{camera.fx, camera.fy, camera.cx, camera.cy}), ElementsAre(5, 6, 3, 2.5));
  EXPECT_EQ(camera.from_world({1, 0, 3}), (Vec3d{1, -2, 4}));
}

TEST_F(Blender, KeepsItsOwnSplits) {
  write_split("train");
  write_split("val");
  write_split("test", kRightAngle, kMatrix, "absent");
  const Dataset dataset = read_dataset(folder.path(), {.hold_out = true});
  EXPECT_EQ(dataset.train.size(), 1);
  EXPECT_EQ(dataset.val.size(), 1);
  EXPECT_EQ(dataset.test.size(), 0);
  EXPECT_THAT(dataset.warnings, ElementsAre(HasSubstr("'absent'")));
}

TEST_F(Blender, NamesNeverLeaveAFolder) {
  write_split("train", kRightAngle, kMatrix, "../" + folder.path().filename().string() + "/r.0");
  EXPECT_EQ(read_dataset(folder.path()).train.at(0).name, folder.path().filename() / "r.0");
  write_split("train", kRightAngle, kMatrix, folder / "r.0");
  EXPECT_EQ(read_dataset(folder.path()).train.at(0).name, folder.path().relative_path() / "r.0");
}

TEST_F(Blender, NamesThePlaceOfAFault) {
  EXPECT_THAT(refusal(R"("a": 1)"), HasSubstr("has no \"camera_angle_x\""));
  EXPECT_THAT(refusal(R"("camera_angle_x": 40)"), HasSubstr("camera_angle_x must be in radians"));
  EXPECT_THAT(refusal(R"("is_fisheye": true)"), HasSubstr("is_fisheye is not supported"));
  EXPECT_THAT(refusal(kRightAngle, "[[1,0,0,0], [0,1,0,0], [0,0,-1,0]]"),
              HasSubstr("frames[0].transform_matrix must be a rotation"));
  EXPECT_THAT(refusal(kRightAngle, "[[1,0,0,0], [0,1,0,0], [0,0,1,0], [0,0,4,1]]"),
              HasSubstr("transposed"));
}

TEST_F(Blender, RefusesEveryCut) {
  write_split("train");
  expect_every_cut_refused(folder / "transforms_train.json", [&] { read_dataset(folder.path()); });
}

}  // namespace
}  // namespace splat
