// Every engine against renders, a loss and gradients that another implementation made.
#include <fstream>

#include "data/camera_list.h"
#include "formats/images/image_io.h"
#include "formats/images/npy.h"
#include "formats/models/model.h"
#include "testing/compare.h"
#include "testing/files.h"

namespace splat::test {
namespace {

constexpr Vec3f kWhite{1, 1, 1};

double number_in(const std::filesystem::path& json, const std::string& key) {
  std::ifstream file(json);
  std::string text;
  std::getline(file, text, '\0');
  return std::stod(text.substr(text.find(':', text.find('"' + key + '"')) + 1));
}

using Golden = SubjectTest<>;

TEST_P(Golden, RendersLossAndGradientsAgree) {
  const std::filesystem::path folder = shared_path("golden");
  SKIP_WITHOUT(folder);
  const auto engine = make_engine(request());
  engine->set_splats(read_model(folder / "model.ply"));
  std::vector<View> views = read_camera_list(folder / "cameras.json");
  ASSERT_EQ(views.size(), 3U);
  std::string figures;

  for (const View& view : views) {
    const Image wanted = read_npy_image(folder / ("render_" + view.name + ".npy"));
    const Difference error =
        difference(column_of(view.name, engine->render(view.camera, kWhite).pixels),
                   column_of(view.name, wanted.pixels));
    const double psnr = -10 * std::log10(error.mean_square);
    EXPECT_GE(psnr, 50) << error.report;
    figures += fmt::format(" render {} {:.1f} dB,", view.name, psnr);
  }

  views.resize(1);
  views[0].photo = std::make_shared<Photo>(read_photo(folder / "target.png"));
  engine->set_views(views);
  engine->set_objective({.background = kWhite});
  const Gradients gradients = engine->gradients(0);
  const double loss = number_in(folder / "loss.json", "loss");
  EXPECT_NEAR(gradients.loss.total, loss, 1e-4);
  EXPECT_NEAR(gradients.loss.l1, number_in(folder / "loss.json", "l1"), 1e-4);
  EXPECT_NEAR(gradients.loss.ssim, number_in(folder / "loss.json", "ssim"), 5e-4);
  figures += fmt::format(" loss off by {:.1e}", std::abs(gradients.loss.total - loss));

  for (const Column& got : columns_of(gradients.splats)) {
    const FloatArray wanted = read_npy(folder / ("grad_" + got.name + ".npy"));
    const Difference error = difference(got, {got.name, got.width, wanted.values});
    EXPECT_LE(error.relative, 0.01) << error.report;
    figures += fmt::format(", {} {:.1e}", got.name, error.relative);
  }
  fmt::print("golden, {}:{}\n", GetParam().name, figures);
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
