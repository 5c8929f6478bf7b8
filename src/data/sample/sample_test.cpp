#include "data/sample/sample.h"

#include "data/dataset_io.h"
#include "testing/files.h"

namespace splat {
namespace {

Rgba8 pixel_showing(const View& view, Vec3d point) {
  const Camera& camera = view.camera;
  const Vec3d local = camera.from_world(point);
  return view.pixels().photo->at(static_cast<int>(camera.fx * local.x / local.z + camera.cx),
                                 static_cast<int>(camera.fy * local.y / local.z + camera.cy));
}

TEST(Sample, PhotosAgreeWithTheirCameras) {
  const ScratchFolder folder;
  write_sample(folder / "new/sample", {.size = 48, .train_views = 6, .val_views = 3});
  const Dataset dataset = read_dataset(folder / "new/sample");
  ASSERT_EQ(dataset.train.size(), 6);
  ASSERT_EQ(dataset.val.size(), 3);
  for (const View& view : dataset.val) {
    // Just under the top of the red ball, which nothing hides from above.
    const Rgba8 ball = pixel_showing(view, {-0.3, 0.32, 0.45});
    EXPECT_GT(ball.r, ball.b + 50) << view.name;
    EXPECT_EQ(ball.a, 255);
    EXPECT_EQ(view.pixels().photo->at(0, 0).a, 0);
    for (const View& other : dataset.train) {
      EXPECT_GT(length(view.camera.position() - other.camera.position()), 0.1);
    }
  }
}

TEST(Sample, LeavesAFolderInUseAlone) {
  const ScratchFolder folder;
  write_file(folder / "mine", "");
  EXPECT_THAT(error_of([&] { write_sample(folder.path()); }), testing::HasSubstr("is not empty"));
  EXPECT_FALSE(std::filesystem::exists(folder / "val"));
}

}  // namespace
}  // namespace splat
