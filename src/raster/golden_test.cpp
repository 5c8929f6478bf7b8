// Every engine against renders, a loss and gradients that another implementation made. See
// tests/golden/README.md.
#include "base/json_reader.h"
#include "data/camera_list.h"
#include "formats/images/image_io.h"
#include "formats/images/npy.h"
#include "formats/models/model.h"
#include "testing/compare.h"

namespace splat::test {
namespace {

constexpr Vec3f kWhite{1, 1, 1};

const std::filesystem::path kGoldenSet = "tests/golden";

void expect_golden(const Column& got, const std::string& file, double tolerance) {
  const FloatArray wanted = read_npy(kGoldenSet / (file + ".npy"));
  const Difference error = difference(got, {got.name, got.width, wanted.values});
  EXPECT_LE(error.relative, tolerance) << file << ", " << error.report;
}

using Golden = SubjectTest<>;

TEST_P(Golden, ColourAlphaAndDepthAgree) {
  constexpr double kRendered =
      1e-3;  // A fragment that grazes the cut at kMinAlpha may go either way.
  const auto engine = make_engine(request());
  engine->set_splats(read_model(kGoldenSet / "model.ply"));
  for (const View& view : read_camera_list(kGoldenSet / "cameras.json")) {
    const Image colour = engine->render(view.camera, kWhite);
    const DepthMap map = engine->render_depth(view.camera);
    expect_golden(column_of("colour", colour.pixels), "render_" + view.name, kRendered);
    expect_golden(column_of("alpha", map.alpha.pixels), "alpha_" + view.name, kRendered);
    expect_golden(column_of("depth", map.depth.pixels), "depth_" + view.name, kRendered);
  }
}

TEST_P(Golden, LossAndGradientsAgree) {
  const auto engine = make_engine(request());
  engine->set_splats(read_model(kGoldenSet / "model.ply"));
  std::vector<View> views{read_camera_list(kGoldenSet / "cameras.json").at(0)};
  views[0].photo = std::make_shared<Photo>(read_photo(kGoldenSet / "target.png"));
  engine->set_views(views);
  engine->set_objective({.background = kWhite});
  const Gradients gradients = engine->gradients(0);

  const JsonReader wanted(kGoldenSet / "loss.json");
  EXPECT_NEAR(gradients.loss.total, wanted.member("loss").number(), tolerance().loss);
  EXPECT_NEAR(gradients.loss.l1, wanted.member("l1").number(), tolerance().loss);
  EXPECT_NEAR(gradients.loss.ssim, wanted.member("ssim").number(), tolerance().loss);
  // Where the render all but equals the target, stopping a pixel elsewhere flips L1's gradient.
  const bool stops_elsewhere = holds(engine->backend(), {"forward", "tensor"}) ||
                               holds(engine->backend(), {"forward", "segments"});
  for (const Column& got : columns_of(gradients.splats)) {
    expect_golden(got, "grad_colour_" + got.name, (stops_elsewhere ? 4 : 1) * tolerance().gradient);
  }
}

std::vector<Subject> with_the_reference() {
  std::vector<Subject> all = subjects();
  all.push_back({"reference", {EngineKind::reference}});
  return all;
}

INSTANTIATE_TEST_SUITE_P(Engines, Golden, testing::ValuesIn(with_the_reference()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace splat::test
