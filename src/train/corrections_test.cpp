#include "train/corrections.h"

#include <gmock/gmock.h>

#include "formats/images/image_io.h"
#include "raster/scenes.h"
#include "scene/orbit.h"
#include "testing/settings.h"
#include "train/exposures.h"
#include "train/trainer.h"

namespace splat {
namespace {

constexpr size_t kViews = 8;

// Photos of a speckled ball of splats, which are also its points.
struct Studio {
  Splats splats{400, 0};
  Dataset dataset{.train = orbit_views({{}, {0, 0, 1}, {4, 0, 1}, 1.6}, kViews, 48)};

  Studio() {
    test::Draws draws(3);
    for (size_t i = 0; i < splats.size(); ++i) {
      splats.set_geometry(
          i, {normalized(draws.vector(-1, 1)), {-2.3F, -2.3F, -2.3F}, {1, 0, 0, 0}, 3});
      splats.sh[i] = draws.vector(-1.2F, 0.6F);
    }
    photograph([](size_t) { return Vec3f{1, 1, 1}; });
  }

  template <class Gain>
  void photograph(const Gain& gain_of) {
    const auto engine = make_engine({});
    engine->set_splats(splats);
    for (size_t i = 0; i < kViews; ++i) {
      Image image = engine->render(dataset.train[i].camera, {});
      for (Vec3f& pixel : image.pixels) pixel = gain_of(i) * pixel;
      dataset.train[i].photo = std::make_shared<Photo>(to_photo(image));
    }
  }

  // Starts from the true splats, and holds them still.
  [[nodiscard]] TrainReport refine(std::initializer_list<std::string_view> sets) const {
    const Settings still = settings_with(
        {"device=cpu", "steps=320", "sh_degree=0", "density.policy=none", "rates.means=0",
         "rates.scales=0", "rates.rotations=0", "rates.opacities=0", "rates.colours=0"});
    return train(dataset, settings_with(sets, Purpose::train, {.base = still}), &splats).report;
  }
};

// Their geometric mean is 1.
Vec3f alternating(size_t view) {
  return view % 2 == 0 ? Vec3f{1.3F, 1.2F, 1.1F} : Vec3f{1 / 1.3F, 1 / 1.2F, 1 / 1.1F};
}

TEST(Corrections, AModelWithoutABackdropBlamesNoExposureForItsFirstGaps) {
  const Studio studio;
  const Layout layout = layout_of(studio.dataset.train, Scenery(studio.splats));
  const auto gain_at = [&](std::string_view exposure, double progress) {
    const Settings settings = settings_with({exposure});
    Corrections corrections(settings, studio.dataset, layout, {}, nullptr, {});
    corrections.wait_for_cover();
    corrections.learn(0, {.photo = {0.6, 0.6, 0.6}, .render = {0.3, 0.3, 0.3}},
                      {1, progress - 0.001, progress});
    return corrections.fits()[0].gain.x;
  };
  EXPECT_EQ(gain_at("refine.exposure=true", 0.05), 1);
  EXPECT_GT(gain_at("refine.exposure=true", 0.13), 1.5);
  // The trial that decides `auto` would otherwise find nothing.
  EXPECT_GT(gain_at("refine.exposure=auto", 0.05), 1.5);
}

TEST(Corrections, VignettingIsLearnt) {
  Studio studio;
  for (View& view : studio.dataset.train) view.camera.fx = view.camera.fy *= 2.5;
  studio.photograph([](size_t) { return Vec3f{1, 1, 1}; });
  const auto falloff = [](double r2) { return 1 - 0.5 * r2 + 0.1 * r2 * r2; };
  for (View& view : studio.dataset.train) {
    Photo photo = *view.photo;
    for (int y = 0; y < photo.height; ++y) {
      for (int x = 0; x < photo.width; ++x) {
        const double r2 = (std::pow(x - 23.5, 2) + std::pow(y - 23.5, 2)) / (2 * 24 * 24);
        photo.at(x, y) =
            to_rgba8(static_cast<float>(falloff(r2)) * composite<float>(photo.at(x, y), {}));
      }
    }
    view.photo = std::make_shared<Photo>(photo);
  }
  const Vec3f k = studio.refine({"refine.vignetting=true", "steps=4000"}).stages.at("vignette");
  for (const double r2 : {0.1, 0.4, 0.7}) {
    EXPECT_NEAR(1 + r2 * (k.x + r2 * (k.y + r2 * k.z)), falloff(r2), 0.025) << r2;
  }
}

TEST(Corrections, VignettingRefusesTheFacesOfAWidePhoto) {
  Studio studio;
  studio.dataset.train[1].shares_photo = true;
  EXPECT_THROW(static_cast<void>(studio.refine({"refine.vignetting=true"})), UsageError);
}

TEST(Corrections, GainsAreLearntAndKeepTheAverageLook) {
  Studio studio;
  studio.photograph([](size_t view) { return 0.9F * alternating(view); });
  const TrainReport report = studio.refine({"refine.exposure=true"});
  Vec3f product{1, 1, 1};
  for (size_t i = 0; i < kViews; ++i) {
    EXPECT_LT(length(report.refined.at(i).gain - alternating(i)), 0.03) << i;
    EXPECT_EQ(report.refined[i].camera, studio.dataset.train[i].camera);
    product = product * report.refined[i].gain;
  }
  EXPECT_LT(length(product - Vec3f{1, 1, 1}), 1e-4);
}

TEST(Corrections, TurnedCamerasTurnBack) {
  Studio studio;
  const std::vector<View> truth = studio.dataset.train;
  constexpr double kTurn = 0.01;
  for (size_t i = 0; i < kViews; ++i) {
    studio.dataset.train[i].camera = truth[i].camera.moved({0, i % 2 == 0 ? kTurn : -kTurn, 0}, {});
  }
  const TrainReport report = studio.refine({"refine.poses=true", "refine.pose_rate=0.002"});
  for (size_t i = 0; i < kViews; ++i) {
    const Vec3d centre =
        report.refined.at(i).camera.from_world({}) - truth[i].camera.from_world({});
    EXPECT_LT(length(centre), 0.2 * kTurn * 4) << i;
    EXPECT_EQ(report.refined[i].gain, (Vec3f{1, 1, 1}));
  }
}

TEST(Corrections, ATrialKeepsOnlyWhatThePhotosNeed) {
  Studio studio;
  const auto tried = [&] { return studio.refine({"steps=1000"}).refined; };
  EXPECT_THAT(tried(), testing::IsEmpty());

  studio.photograph(alternating);
  const RefinedView exposed = tried().at(1);
  EXPECT_LT(length(exposed.gain - alternating(1)), 0.03);
  EXPECT_EQ(exposed.camera, studio.dataset.train[1].camera);

  studio.photograph([](size_t) { return Vec3f{1, 1, 1}; });
  const Camera truth = studio.dataset.train[1].camera;
  for (size_t i = 0; i < kViews; ++i) {
    Camera& camera = studio.dataset.train[i].camera;
    camera = camera.moved({0, i % 2 == 0 ? 0.005 : -0.005, 0}, {});
  }
  const RefinedView turned = tried().at(1);
  EXPECT_LT(length(turned.camera.from_world({}) - truth.from_world({})), 0.3 * 0.005 * 4);
  EXPECT_EQ(turned.gain, (Vec3f{1, 1, 1}));
}

TEST(Corrections, CentringUndoesAMoveOfTheWholeWorld) {
  const Studio studio;
  const Settings settings = settings_with({"refine.poses=true"});
  const Layout layout = layout_of(studio.dataset.train);
  const Vec3d turn{0.01, -0.02, 0.005};
  std::vector<ViewFit> fits;
  for (const View& view : studio.dataset.train) {
    const Camera& camera = view.camera;
    const Vec3d shift =
        cross(turn, camera.position()) + 0.03 * camera.position() + Vec3d{0.1, 0, 0};
    fits.push_back({.turn = (camera.rotation * turn).as<float>(),
                    .shift = (camera.rotation * shift).as<float>()});
  }
  const Checkpoint checkpoint{.views = fits};
  Corrections corrections(settings, studio.dataset, layout, {}, &checkpoint, {});
  corrections.learn(0, {}, {.step = kViews});  // It ends a pass, but is too early to learn from.
  for (const ViewFit& fit : corrections.fits())
    EXPECT_LT(length(fit.turn) + length(fit.shift), 1e-6);
}

// A wall of which a third shines toward some cameras, in photos that darken toward their corners.
TEST(Exposures, ComeFromMattPointsDespiteSheenAndVignetting) {
  constexpr int kSize = 120;
  Dataset dataset;
  test::Draws draws(5);
  for (int i = 0; i < 3000; ++i)
    dataset.points.push_back({{draws.between(-3, 3), draws.between(-2, 2), 0}, {}});
  for (size_t i = 0; i < kViews; ++i) {
    const double aside = 0.3 * static_cast<double>(i) - 1;
    const Camera camera{kSize,
                        kSize,
                        kSize,
                        kSize,
                        kSize / 2.0,
                        kSize / 2.0,
                        {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                        {-aside, 0, 4}};
    Photo photo(kSize, kSize);
    for (int y = 0; y < kSize; ++y) {
      for (int x = 0; x < kSize; ++x) {
        const double u = (x + 0.5) / kSize - 0.5;
        const double v = (y + 0.5) / kSize - 0.5;
        const double sheen = v > 0.17 ? 1 + 0.3 * aside : 1;
        const double grey =
            (0.4 + 0.1 * std::sin(4 * u + aside)) * sheen * std::exp(-0.5 * (u * u + v * v));
        photo.at(x, y) = to_rgba8(static_cast<float>(grey) * alternating(i));
      }
    }
    dataset.train.push_back({"", camera, std::make_shared<Photo>(photo)});
  }
  dataset.train.back().mask = std::make_shared<Mask>(kSize, kSize, 0);
  Photo foliage(kSize, kSize);
  for (size_t i = 0; i < foliage.pixels.size(); ++i) {
    const float shade = std::exp(-2.9F * Random{i / kSize / 4}.at(i % kSize / 4).uniform());
    foliage.pixels[i] = to_rgba8(Vec3f{shade, shade, shade});
  }
  dataset.train.push_back({"", dataset.train[3].camera, std::make_shared<Photo>(foliage)});
  const auto gains = estimate_exposures(dataset, layout_of(dataset.train)).gains;
  EXPECT_FALSE(gains[kViews - 1]);
  EXPECT_FALSE(gains.back());
  for (size_t i = 1; i + 1 < kViews; ++i) {
    const float ratio = gains[i].value_or(Vec3f{}).y / gains[0].value_or(Vec3f{}).y;
    EXPECT_NEAR(ratio, alternating(i).y / alternating(0).y, 0.025) << i;
  }
}

TEST(Scores, LeaveOutIgnoredPixels) {
  const auto engine = make_engine({});
  Photo photo(20, 10, {51, 51, 51, 255});
  Mask mask(20, 10, 1);
  for (int x = 0; x < 20; ++x) {
    photo.at(x, 3) = {255, 0, 0, 255};
    mask.at(x, 3) = 0;
  }
  const View view{"", test::turned_camera(20, 10, 0), std::make_shared<Photo>(photo),
                  std::make_shared<Mask>(mask)};
  EXPECT_NEAR(evaluate(*engine, {&view, 1}, {}).psnr, psnr_of(0.2 * 0.2), 1e-4);
}

}  // namespace
}  // namespace splat
