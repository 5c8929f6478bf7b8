#include "mesh/colouring.h"

#include <gtest/gtest.h>

#include "mesh/test_shapes.h"

namespace splat::mesh::test {
namespace {

// The box is blue and all else red, in photos that were taken at two exposures.
TEST(Colouring, TakesOnlyPhotosThatShowAVertexAndUndoesTheirExposure) {
  constexpr float kVoxel = 0.025F;
  constexpr Vec3f kRed{0.6F, 0.2F, 0.1F};
  constexpr Vec3f kBlue{0.1F, 0.2F, 0.6F};
  const auto beyond_box = [](Vec3f at) {
    return greater(abs(at.x - 0.56F), abs(at.y - 0.2F)) - 0.24F;
  };
  const std::vector<DepthView> depths = toy_views(24, 200);
  Dataset dataset;
  std::vector<std::optional<RefinedView>> fitted;
  for (const DepthView& view : depths) {
    const float gain = fitted.size() % 4 == 0 ? 1.5F : 0.7F;
    const Pinhole<float> camera = view.camera.as<float>();
    auto photo = std::make_shared<Photo>(200, 200);
    for (int i = 0; i < 200 * 200; ++i) {
      const Vec3f point =
          camera.position() +
          view.depths.pixels[i] * (camera.ray_through(i % 200, i / 200) * camera.rotation);
      photo->pixels[i] = to_rgba8(gain * (beyond_box(point) < 0.001F ? kBlue : kRed));
    }
    dataset.train.push_back(
        {.name = std::to_string(fitted.size()), .camera = view.camera, .photo = photo});
    fitted.emplace_back(RefinedView{dataset.train.back().name, view.camera, {gain, gain, gain}});
  }
  Mesh mesh = surface_of(fuse(depths, bricks_near(depths, kVoxel, 3), kVoxel));
  colour(mesh, dataset.train, depths, Response(dataset, fitted, {}), kVoxel,
         [](size_t /*view*/) {});
  size_t wrong = 0;
  for (size_t i = 0; i < mesh.positions.size(); ++i) {
    const Vec3f at = mesh.positions[i];
    const bool is_clear = at.z > -0.2F || beyond_box(at) > 0.1F;
    const Vec3f wanted = beyond_box(at) < 0.04F ? kBlue : kRed;
    wrong += is_clear && length((1.0F / 255) * mesh.colours[i].as<float>() - wanted) > 0.02 ? 1 : 0;
  }
  EXPECT_LT(wrong, mesh.positions.size() / 100) << "only some at the outlines may mix";
}

}  // namespace
}  // namespace splat::mesh::test
