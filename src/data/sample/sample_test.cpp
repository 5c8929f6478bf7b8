#include "data/sample/sample.h"

#include "data/dataset_io.h"
#include "data/sample/town/flight.h"
#include "data/sample/town/tracer.h"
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

TEST(Town, cudaTracesWhatTheCpuDoes) {
  const Camera camera = sample::town::plan_flight(5000, 100).back();
  Photo found(camera.width, camera.height);
  Photo expected = found;
  std::unique_ptr<sample::town::Tracer> card;
  try {
    card = sample::town::make_card_tracer(0, found.pixels.size());
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  card->trace(camera, found);
  sample::town::make_cpu_tracer()->trace(camera, expected);
  // Rounding may move a ray across an edge.
  size_t different = 0;
  for (size_t i = 0; i < found.pixels.size(); ++i) {
    const Vec3f error =
        composite(found.pixels[i], Vec3f{}) - composite(expected.pixels[i], Vec3f{});
    if (length(error) > 0.01F) ++different;
  }
  EXPECT_LT(different, found.pixels.size() / 100);
}

}  // namespace
}  // namespace splat
