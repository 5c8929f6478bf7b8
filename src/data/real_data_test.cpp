#include <algorithm>

#include "data/camera_list.h"
#include "data/dataset_io.h"
#include "data/readers/colmap_model.h"
#include "formats/images/npy.h"
#include "formats/models/model.h"
#include "testing/files.h"

namespace splat {
namespace {

struct Scene {
  const char* name;
  size_t train, held_out;
  ImageSize size;
  bool has_points;
};

void PrintTo(const Scene& scene, std::ostream* stream) { *stream << scene.name; }

class RealScene : public testing::TestWithParam<Scene> {};

TEST_P(RealScene, Loads) {
  const Scene scene = GetParam();
  const std::filesystem::path path = shared_path("data") / scene.name;
  SKIP_WITHOUT(path);
  const Dataset dataset =
      read_dataset(path, {.hold_out = true, .decode = {.val = true, .test = true}});
  const std::vector<View>& held_out = dataset.val.empty() ? dataset.test : dataset.val;
  EXPECT_EQ(dataset.train.size(), scene.train);
  EXPECT_EQ(held_out.size(), scene.held_out);
  EXPECT_EQ(!dataset.points.empty(), scene.has_points);
  EXPECT_THAT(dataset.warnings, testing::IsEmpty());
  for (const View& view : held_out) {
    EXPECT_EQ((ImageSize{view.pixels().photo->width, view.pixels().photo->height}), scene.size);
    EXPECT_EQ((ImageSize{view.camera.width, view.camera.height}), scene.size);
  }
}

INSTANTIATE_TEST_SUITE_P(Shared, RealScene,
                         testing::Values(Scene{"lego", 100, 25, {800, 800}, false},
                                         Scene{"bonsai", 255, 37, {800, 533}, true},
                                         Scene{"flask", 88, 13, {960, 544}, true},
                                         Scene{"south_building", 74, 11, {1200, 900}, true}),
                         testing::PrintToStringParamName());

TEST(RealData, FoxLoadsWithoutItsMissingPhotos) {
  SKIP_WITHOUT(shared_path("data/fox"));
  const Dataset dataset = read_dataset(shared_path("data/fox"), {.decode = {}});
  EXPECT_EQ(dataset.train.size(), 50);
  EXPECT_THAT(dataset.warnings, testing::ElementsAre(testing::HasSubstr("17 of 67")));
}

TEST(RealData, ModelsWithNoPhotosAreSurveyed) {
  const std::filesystem::path models = shared_path("data/colmap_models");
  SKIP_WITHOUT(models);
  EXPECT_EQ(survey_dataset(models / "three_parts").dataset.train.size(), 11);
  for (const char* name : {"rigs_text", "rigs_binary"}) {
    EXPECT_THAT(survey_dataset(models / name).dataset.warnings,
                testing::Contains(testing::HasSubstr("focal length of 23688")));
  }
}

TEST(RealData, ColmapsOwnTextAndBinaryAgree) {
  const std::filesystem::path text = shared_path("data/colmap_models/rigs_text");
  const std::filesystem::path binary = shared_path("data/colmap_models/rigs_binary");
  SKIP_WITHOUT(text);
  EXPECT_EQ(colmap::read_cameras(text / "cameras.txt"),
            colmap::read_cameras(binary / "cameras.bin"));
  const auto names = [](const std::filesystem::path& path) {
    std::vector<std::string> all;
    for (const colmap::PosedImage& image : colmap::read_images(path)) all.push_back(image.name);
    std::ranges::sort(all);
    return all;
  };
  EXPECT_EQ(names(text / "images.txt"), names(binary / "images.bin"));
  EXPECT_EQ(colmap::read_points(text / "points3D.txt").size(),
            colmap::read_points(binary / "points3D.bin").size());
}

// Another implementation made the golden camera `a` from Lego's first validation view.
TEST(RealData, BlenderCameraMatchesTheGoldenOne) {
  SKIP_WITHOUT(shared_path("golden"));
  SKIP_WITHOUT(shared_path("data/lego"));
  const Camera golden = read_camera_list(shared_path("golden/cameras.json")).at(0).camera;
  const Camera ours =
      read_dataset(shared_path("data/lego"), {.downscale = 4, .decode = {}}).val.at(0).camera;
  EXPECT_NEAR(ours.fx, golden.fx, 1e-4);
  EXPECT_LT(length(ours.from_world({1, 2, 3}) - golden.from_world({1, 2, 3})), 1e-5);
}

TEST(RealData, ReadsOtherProgramsModelsAndArrays) {
  SKIP_WITHOUT(shared_path("golden"));
  const Splats splats = read_model(shared_path("golden/model.ply"));
  EXPECT_EQ(splats.size(), 8000);
  EXPECT_EQ(splats.sh_degree, 3);
  EXPECT_THAT(read_npy(shared_path("golden/grad_sh.npy")).shape, testing::ElementsAre(8000, 16, 3));
  EXPECT_EQ(read_npy(shared_path("golden/grad_opacity_logits.npy")).values.size(), 8000);
}

}  // namespace
}  // namespace splat
