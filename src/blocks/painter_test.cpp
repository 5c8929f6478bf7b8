#include "blocks/painter.h"

#include <gtest/gtest.h>

#include "base/temporary_folder.h"
#include "math/random.h"
#include "raster/devices.h"

namespace splat::blocks {
namespace {

constexpr Vec3f kBackground{0.2F, 0.9F, 0.4F};
constexpr size_t kChunks = 12;

// A street of faint splats along +X, in that order, and a few whose chunk spans all of it.
Splats street() {
  Splats splats(kChunks * MergedModel::kChunkRows, 0);
  for (size_t i = 0; i < splats.size(); ++i) {
    const Random random = Random{1}.at(i);
    const float x = i < 50 ? 60 * random.at(0).uniform() : 0.005F * static_cast<float>(i);
    splats.set_geometry(
        i,
        {Vec3f{x, 0, 0} + 0.5F * random.at(1).normal3(), {-2.5F, -3, -2.8F}, {1, 0, 0, 0}, -2.5F});
    splats.sh[i] = random.at(2).normal3();
  }
  return splats;
}

// Across the street from many places, and then along it.
std::vector<View> views_of_street() {
  std::vector<View> views(21);
  for (size_t i = 0; i < views.size(); ++i) {
    Camera& camera = views[i].camera;
    camera = {.width = 32, .height = 24, .fx = 40, .fy = 40, .cx = 16, .cy = 12};
    const bool is_along = i + 1 == views.size();
    camera.rotation = is_along ? Mat3<double>{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}
                               : Mat3<double>{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    camera.translation = {is_along ? 1 : -3.0 * static_cast<double>(i * 7 % 20), 0, 4};
    views[i].name = std::to_string(i);
    views[i].photo = std::make_shared<Photo>(32, 24, Rgba8{90, 140, 60, 255});
  }
  return views;
}

TEST(Painter, DrawsAndScoresAsAnEngineThatHoldsTheWholeModel) {
  const Splats splats = street();
  const std::vector<View> views = views_of_street();
  const TemporaryFolder folder;
  MergedModel model(folder / "splats.ply", splats.size(), splats, {});
  model.append(splats);
  model.commit();
  const auto whole = make_engine({});
  whole->set_splats(splats);
  const Camera& along = views.back().camera;
  ASSERT_EQ(model.chunks_in(along).size(), kChunks);
  const Image expected = whole->render(along, kBackground);
  const Raster<float> expected_alpha = whole->render_depth(along).alpha;
  std::map<std::string, double> psnrs;
  for (const ViewScore& view : evaluate(*whole, views, kBackground).views)
    psnrs[view.name] = view.psnr;

  for (const size_t chunks : {size_t{1}, size_t{5}, kChunks}) {
    const size_t room = chunks * MergedModel::kChunkRows;
    const auto engine = make_engine({});
    Painter painter(model, *engine, kBackground, room);
    Raster<float> alpha;
    const Image picture = painter.render(along, &alpha);
    for (size_t i = 0; i < picture.pixels.size(); ++i) {
      ASSERT_LT(length(picture.pixels[i] - expected.pixels[i]), 2e-3) << chunks;
      ASSERT_NEAR(alpha.pixels[i], expected_alpha.pixels[i], 2e-3) << chunks;
    }
    const Scores scores =
        painter.score(views, {}, [&](size_t) { EXPECT_LE(engine->count(), room); });
    std::map<std::string, double> left = psnrs;
    for (const ViewScore& view : scores.views) {
      EXPECT_NEAR(view.psnr, left.at(view.name), 0.01) << chunks << " " << view.name;
      left.erase(view.name);
    }
    EXPECT_TRUE(left.empty());
  }
}

}  // namespace
}  // namespace splat::blocks
