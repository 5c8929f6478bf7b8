// On the ray-traced outdoor sample, whose depths are known.
#include "train/scouting.h"

#include <cstring>

#include "data/dataset_io.h"
#include "data/sample/sample.h"
#include "math/median.h"
#include "model/edit.h"
#include "testing/files.h"
#include "testing/settings.h"
#include "train/stereo/surfaces.h"
#include "train/trainer.h"

namespace splat {
namespace {

struct Yard {
  ScratchFolder folder;
  Dataset dataset;

  explicit Yard(Nuisances nuisances = {}) {
    write_outdoor_sample(folder / "yard", {.width = 128, .nuisances = nuisances});
    dataset = read_dataset(folder / "yard");
  }

  [[nodiscard]] Raster<float> true_depths(const View& view) const {
    const std::string bytes = read_file(folder / "yard/depth/test" /
                                        fs::path(view.name).filename().replace_extension(".npy"));
    Raster<float> depths(view.camera.width, view.camera.height);
    const size_t size = depths.pixels.size() * sizeof(float);
    std::memcpy(depths.pixels.data(), bytes.data() + bytes.size() - size, size);
    return depths;
  }
};

// Of the pixels of some views.
struct Verdicts {
  double sky = 0, sky_found = 0, wrongly_sky = 0, ground = 0, confirmed = 0, right = 0;

  void add(float truth, float found, bool is_confirmed) {
    if (std::isinf(truth)) {
      ++sky;
      sky_found += std::isinf(found) ? 1 : 0;
      return;
    }
    ++ground;
    wrongly_sky += std::isinf(found) && truth < 100 ? 1 : 0;
    confirmed += is_confirmed ? 1 : 0;
    right += is_confirmed && std::abs(found - truth) < 0.15 * truth ? 1 : 0;
  }
};

TEST(Scouting, FindsTheSkyAndTheSurfaces) {
  Yard yard;
  Dataset& dataset = yard.dataset;
  const size_t first = dataset.train.size();  // Only these have true depths. Nothing is trained.
  dataset.train.insert(dataset.train.end(), dataset.test.begin(), dataset.test.end());
  const Layout layout = layout_of(dataset.train);
  const Scouting found = scout(dataset, layout, default_settings());
  ASSERT_EQ(found.depths.size(), dataset.train.size());
  Verdicts verdicts;
  double free_pixels = 0;
  double wrongly_free = 0;
  for (size_t i = first; i < dataset.train.size(); ++i) {
    const Raster<float> truth = yard.true_depths(dataset.train[i]);
    const DepthView& view = found.depths[i];
    for (int y = 0; y < view.depths.height; ++y) {
      for (int x = 0; x < view.depths.width; ++x) {
        const float depth = truth.at(2 * x, 2 * y);
        verdicts.add(depth, view.depths.at(x, y), view.confirmed.at(x, y) != 0);
        const auto is_free_at = [&](double distance) {
          const Vec3d place =
              dataset.train[i].camera.position() + distance * found.thumbnails[i].ray(x, y);
          return found.free[i].holds<float>({place.as<float>(), {}, {1, 0, 0, 0}, 0}, view.camera,
                                            {});
        };
        if (std::isinf(depth)) free_pixels += is_free_at(20) ? 1 : 0;
        if (depth < 100) wrongly_free += is_free_at(depth) ? 1 : 0;
      }
    }
  }
  EXPECT_GT(verdicts.sky_found, 0.5 * verdicts.sky);
  EXPECT_LT(verdicts.wrongly_sky, 0.005 * verdicts.ground);  // The white wall is far more.
  EXPECT_GT(verdicts.confirmed, 0.5 * verdicts.ground);
  EXPECT_GT(verdicts.right, 0.85 * verdicts.confirmed);
  EXPECT_GT(free_pixels, 0.3 * verdicts.sky);
  EXPECT_LT(wrongly_free, 0.002 * verdicts.ground);

  const std::vector<Point> points = surface_points(found.thumbnails, found.depths, 5000, {1});
  EXPECT_GT(points.size(), 2000);
  EXPECT_GT(quantile_of(points, 0.05, [](const Point& point) { return point.position.z; }), -0.3);
}

TEST(Scouting, TheDomeIsMarkedAndLastsWhereNoPhotoShowsIt) {
  const Yard yard;
  const Settings settings =
      settings_with({"device=cpu", "steps=200", "max_splats=4000", "density.fade_every=0.5"});
  const Trained trained = train(yard.dataset, settings);
  const SkyMark sky = trained.report.sky;
  ASSERT_TRUE(sky.exists());
  EXPECT_TRUE(std::ranges::none_of(yard.dataset.points,
                                   [&](const Point& point) { return sky.holds(point.position); }));

  const auto engine = make_engine({});
  engine->set_splats(trained.splats);
  const Camera upward{16, 16, 16, 16, 8, 8, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 0, -30}};
  const DepthMap zenith = engine->render_depth(upward);
  EXPECT_GT(std::ranges::min(zenith.alpha.pixels), 0.9);
  EXPECT_GT(std::ranges::min(zenith.depth.pixels), sky.radius);
  EXPECT_GT(engine->render(upward, {}).at(8, 8).z, 0.6);

  const Layout layout = layout_of(yard.dataset.train, Scenery(yard.dataset.points));
  Splats ground = trained.splats;
  EXPECT_TRUE(scout(yard.dataset, layout, settings, &ground).sky.exists());
  keep_if(ground, [&](size_t i) { return !sky.holds(trained.splats.means[i]); });
  EXPECT_FALSE(scout(yard.dataset, layout, settings, &ground).sky.exists());

  const Splats full =
      train(yard.dataset,
            settings_with({"device=cpu", "steps=1", "max_splats=400", "density.policy=none"}))
          .splats;
  EXPECT_EQ(full.size(), 400);
  EXPECT_EQ(std::ranges::count_if(full.means, [&](Vec3f mean) { return sky.holds(mean); }), 20);
}

TEST(Scouting, ARunWithStereoResumesToTheSameBytesAndItsSettingsTakeEffect) {
  const Yard yard({.exposure = true, .passers_by = true});
  const Settings settings = settings_with({"device=cpu", "steps=40", "max_splats=3000"});
  const Splats whole = train(yard.dataset, settings).splats;
  Checkpoint saved;
  const auto engine = make_engine({});
  fit(*engine, yard.dataset, settings,
      {.save = [&](const Checkpoint& state) { saved = state; }, .stop_at = 21});
  fit(*engine, yard.dataset, settings, {}, {&saved});
  EXPECT_TRUE(engine->splats() == whole);
  for (const char* set : {"loss.free_space=0", "seeding.stereo=50000", "seeding.sky=false",
                          "refine.passers_by=false"}) {
    EXPECT_TRUE(
        train(yard.dataset, settings_with({set}, Purpose::train, {.base = settings})).splats !=
        whole)
        << set;
  }
}

TEST(Scouting, APlainWallThatIsBeigeOrUnderARoofIsNoSky) {
  Yard yard;
  Dataset beige = yard.dataset;
  for (View& view : beige.train) {
    const Photo wall(view.camera.width, view.camera.height, {220, 190, 150, 255});
    view = {view.name, view.camera, std::make_shared<Photo>(wall)};
  }
  EXPECT_FALSE(scout(beige, layout_of(beige.train), default_settings()).sky.exists());

  Dataset& dataset = yard.dataset;
  for (int i = 0; i < 1600; ++i) {
    const float angle = 0.1F * static_cast<float>(i);
    dataset.points.push_back({{15 * std::cos(angle), 15 * std::sin(angle), 40}, {}});
  }
  EXPECT_FALSE(scout(dataset, layout_of(dataset.train), default_settings()).sky.exists());
}

TEST(Scouting, TheCameraIsFittedOnlyWhereItsExposureVaries) {
  const Settings settings =
      settings_with({"device=cpu", "steps=8", "max_splats=500", "refine.poses=false"});
  const TrainReport locked = train(Yard({.vignetting = true}).dataset, settings).report;
  EXPECT_TRUE(locked.refined.empty());
  EXPECT_TRUE(locked.stages.empty());
  const TrainReport varying =
      train(Yard({.exposure = true, .vignetting = true}).dataset, settings).report;
  EXPECT_EQ(varying.refined.size(), 48);
  const Vec3f k = varying.stages.at("vignette");
  EXPECT_NEAR(1 + k.x + k.y + k.z, std::pow(0.5, 1 / 2.2), 0.05);
}

}  // namespace
}  // namespace splat
