#include <fmt/format.h>

#include <numeric>

#include "raster/scenes.h"
#include "scene/orbit.h"
#include "train/evaluate.h"
#include "train/scoring/alignment.h"
#include "train/scoring/lpips.h"

namespace splat {
namespace {

// Photos of a speckled ball, of which every 8th from the 4th is held out.
struct Shoot {
  std::unique_ptr<Engine> engine = make_engine({.kind = EngineKind::cpu});
  Splats splats{300, 0};
  Dataset dataset;
  std::vector<std::optional<RefinedView>> fitted;

  explicit Shoot(
      const std::function<float(size_t)>& gain_of = [](size_t) { return 1.0F; },
      size_t count = 32) {
    test::Draws draws(3);
    for (size_t i = 0; i < splats.size(); ++i) {
      splats.set_geometry(
          i, {normalized(draws.vector(-1, 1)), {-2.2F, -2.2F, -2.2F}, {1, 0, 0, 0}, 3});
      splats.sh[i] = draws.vector(-1.2F, 0.6F);
    }
    engine->set_splats(splats);
    for (size_t i = 0; View view : orbit_views({{}, {0, 0, 1}, {4, 0, 1}, 1.8}, count, 40)) {
      const Vec3f gain = gain_of(i) * Vec3f{1, 1, 1};
      view.name = fmt::format("{}.jpg", i);
      view.photo = taken(view.camera, gain, {});
      if (i % 8 != 4) fitted.emplace_back(RefinedView{view.name, view.camera, gain});
      (i++ % 8 == 4 ? dataset.test : dataset.train).push_back(view);
    }
  }

  [[nodiscard]] std::shared_ptr<Photo> taken(const Camera& camera, Vec3f gain, Vec3f offset) const {
    Image image = engine->render(camera, {});
    for (Vec3f& pixel : image.pixels) pixel = gain * pixel + offset;
    return std::make_shared<Photo>(to_photo(image));
  }
};

float drifting(size_t view) { return 1 + 0.3F * std::sin(0.2F * static_cast<float>(view)); }

// Rounding to 8 bits leaves about 59 dB.
constexpr double kOnlyRounding = 55;

TEST(Scores, CorrectionUndoesAGainAndAnOffsetAndTheWorstViewIsNamed) {
  Shoot shoot;
  View& off = shoot.dataset.test[2];
  off.photo = shoot.taken(off.camera, {0.7F, 0.9F, 1.1F}, {0.2F, 0, 0.04F});
  const Scores scores = evaluate(*shoot.engine, shoot.dataset.test, {});
  EXPECT_EQ(scores.worst.name, "20.jpg");
  EXPECT_LT(scores.worst.psnr, 25);
  EXPECT_GT(scores.worst.psnr_corrected, kOnlyRounding);
  EXPECT_EQ(scores.psnr_predicted, scores.psnr);
}

TEST(Scores, CorrectionFitsOnlyThePixelsThatCountAndSurvivesABlankRender) {
  Photo photo(20, 10, {51, 102, 153, 255});
  Mask mask(20, 10, 1);
  photo.at(3, 3) = {255, 0, 0, 255};
  mask.at(3, 3) = 0;
  const View view{"", test::turned_camera(20, 10, 0), std::make_shared<Photo>(photo),
                  std::make_shared<Mask>(mask)};
  EXPECT_EQ(evaluate(*make_engine({}), {&view, 1}, {}).psnr_corrected, psnr_of(0));
}

TEST(Response, ThatWasNotTrainedChangesNoScore) {
  const Shoot shoot;  // As after refining the poses alone.
  const Scores scores =
      evaluate(*shoot.engine, shoot.dataset.test, {}, {shoot.dataset, shoot.fitted, {}});
  EXPECT_EQ(scores.psnr_predicted, scores.psnr);
  EXPECT_EQ(scores.predictor, "none");
}

TEST(Response, IsPredictedWithoutTheHeldOutPixels) {
  Shoot shoot(drifting);
  const std::map<std::string, Vec3f> shared{{"vignette", {-0.3F, 0, 0}}};
  const Vec3f white{1, 1, 1};
  View& view = shoot.dataset.test[1];
  view.photo = nullptr;
  const Image expected = Response(shoot.dataset, shoot.fitted, shared)
                             .predict(view)
                             .recorded(shoot.engine->render(view.camera, white), view.camera, white,
                                       shoot.engine->render_depth(view.camera).alpha);
  EXPECT_EQ(expected.at(0, 0), white);
  // Training's stages treat saturated and transparent pixels apart, which must not show here.
  for (const Rgba8 fill : {Rgba8{0, 0, 0, 255}, Rgba8{255, 255, 255, 255}, Rgba8{90, 9, 200, 60}}) {
    view.photo = std::make_shared<Photo>(40, 40, fill);
    double squares = 0;
    for (const Vec3f pixel : expected.pixels) {
      const Vec3f error =
          Vec3f{lesser(pixel.x, 1.0F), lesser(pixel.y, 1.0F), lesser(pixel.z, 1.0F)} -
          composite(fill, white);
      squares += dot(error, error) / (3 * 40 * 40);
    }
    const Scores scores =
        evaluate(*shoot.engine, {&view, 1}, white, {shoot.dataset, shoot.fitted, shared});
    EXPECT_NEAR(scores.psnr_predicted, psnr_of(squares), 1e-5);
  }
}

TEST(Response, FollowsADriftAndGivesTrainingViewsTheirOwnGains) {
  const Shoot shoot(drifting);
  const Response response(shoot.dataset, shoot.fitted, {});
  const Scores scores = evaluate(*shoot.engine, shoot.dataset.test, {}, response);
  EXPECT_GT(scores.psnr_predicted, scores.psnr + 15);
  const Scores own = evaluate(*shoot.engine, shoot.dataset.train, {}, response);
  EXPECT_EQ(own.predictor, "trained");
  EXPECT_GT(own.psnr_predicted, kOnlyRounding);
}

// Photo `i` of 60 on a ring, where each is taken far from the one before.
Circumstances on_ring(size_t i, std::optional<double> log_exposure = {}) {
  static const std::vector<View> ring = orbit_views({{}, {0, 0, 1}, {4, 0, 1}, 1}, 60, 8);
  return {fmt::format("{}.jpg", i), ring[i * 23 % 60].camera, log_exposure};
}

GainPredictor predictor_without_30(const std::function<double(size_t)>& log_gain_of,
                                   const std::function<std::optional<double>(size_t)>& tag_of) {
  std::vector<KnownGain> known;
  for (size_t i = 0; i < 60; ++i) {
    const auto gain = static_cast<float>(std::exp(log_gain_of(i)));
    if (i != 30) known.push_back({on_ring(i, tag_of(i)), {gain, gain, gain}, i});
  }
  return GainPredictor(known);
}

TEST(GainPredictor, TakesTheRuleThatExplainsTheTrainingPhotos) {
  const auto noise = [](size_t i) { return Random{1}.at(i).uniform() - 0.5; };
  const auto tag = [](size_t i) { return Random{2}.at(i).uniform() - 6.0; };
  const std::map<std::string_view, std::function<double(size_t)>> causes{
      {"exif", [&](size_t i) { return (tag(i) + 5.5) / 2.2; }},
      {"order", [](size_t i) { return 0.3 * std::cos(0.1 * static_cast<double>(i)); }},
      {"pose", [](size_t i) { return 0.3 * on_ring(i).camera.rotation.z.x; }}};
  for (const auto& [name, cause] : causes) {
    const auto [gain, rule] = predictor_without_30(cause, tag).predict(on_ring(30, tag(30)));
    EXPECT_EQ(rule, name);
    EXPECT_NEAR(std::log(gain.y), cause(30), 0.01) << name;
  }
  EXPECT_EQ(predictor_without_30(noise, tag).predict(on_ring(30, tag(30))).rule, "none");
}

TEST(GainPredictor, PassesOverARuleThatCannotServeTheView) {
  const auto drift = [](size_t i) { return 0.01 * static_cast<double>(i) - 0.3; };
  const GainPredictor predictor = predictor_without_30(drift, drift);
  EXPECT_EQ(predictor.predict(on_ring(30, 0)).rule, "exif");
  EXPECT_EQ(predictor.predict(on_ring(30)).rule, "order");
  EXPECT_NE(predictor.predict({"val/30.jpg", on_ring(30).camera}).rule, "order");
  EXPECT_EQ(GainPredictor({{on_ring(0), {2, 2, 2}, 0}}).predict(on_ring(1)).rule, "none");
}

TEST(Alignment, FindsTheTruePosesAndLeavesTheModel) {
  const Shoot shoot([](size_t) { return 1.0F; }, 16);
  std::vector<View> views = shoot.dataset.test;
  views[0].camera = views[0].camera.moved({0.01, -0.02, 0.015}, {0.03, 0.02, -0.1});
  const Scores before = evaluate(*shoot.engine, views, {});
  const Scores after = evaluate(*shoot.engine, aligned_views(*shoot.engine, 0, views, {}, {}), {});
  EXPECT_LT(before.views[0].psnr, 30);
  EXPECT_GT(after.views[0].psnr, 45);
  EXPECT_GT(after.views[1].psnr, kOnlyRounding);
  EXPECT_EQ(shoot.engine->splats(), shoot.splats);
}

TEST(Alignment, IsNotLedAstrayByExposure) {
  const Shoot shoot([](size_t) { return 0.5F; }, 8);
  const std::vector<View> aligned = aligned_views(*shoot.engine, 0, shoot.dataset.test, {}, {});
  EXPECT_GT(evaluate(*shoot.engine, aligned, {}).psnr_corrected, kOnlyRounding);
}

// Of each pixel's channels, by row and column.
struct PlainFeatures {
  int width, height;
  std::vector<std::vector<double>> pixels;

  PlainFeatures(int columns, int rows, const std::vector<double>& fill = {})
      : width(columns), height(rows), pixels(static_cast<size_t>(columns) * rows, fill) {}
  std::vector<double>& at(int x, int y) { return pixels[y * width + x]; }
};

PlainFeatures plain_convolution(PlainFeatures in, const LpipsWeights::Layer& layer) {
  PlainFeatures out(in.width, in.height, {layer.biases.begin(), layer.biases.end()});
  for (int at = 0; at < in.width * in.height; ++at) {
    for (int tap = 0; tap < 9; ++tap) {
      const int x = at % in.width + tap % 3 - 1;
      const int y = at / in.width + tap / 3 - 1;
      if (x < 0 || y < 0 || x >= in.width || y >= in.height) continue;
      for (int i = 0; i < layer.outputs * layer.inputs; ++i)
        out.pixels[at][i / layer.inputs] +=
            layer.weights[9 * i + tap] * in.at(x, y)[i % layer.inputs];
    }
    for (double& value : out.pixels[at]) value = greater(value, 0.0);
  }
  return out;
}

// Those of unit length at each size, times the root of their share in the distance.
std::vector<double> plain_embedding(const Image& image, const LpipsWeights& weights) {
  PlainFeatures now(image.width, image.height);
  std::ranges::transform(image.pixels, now.pixels.begin(), [](Vec3f c) {
    return std::vector{(c.x - 0.485) / 0.229, (c.y - 0.456) / 0.224, (c.z - 0.406) / 0.225};
  });
  std::vector<double> all;
  for (const LpipsWeights::Layer& layer : weights.layers) {
    now = plain_convolution(std::move(now), layer);
    if (layer.importance.empty()) continue;
    PlainFeatures half(now.width / 2, now.height / 2, std::vector<double>(layer.outputs));
    for (int at = 0; at < now.width * now.height; ++at) {
      const std::vector<double>& values = now.pixels[at];
      const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
      const int x = at % now.width / 2;
      const int y = at / now.width / 2;
      for (int c = 0; c < layer.outputs; ++c) {
        all.push_back(values[c] *
                      std::sqrt(layer.importance[c] / squares / now.width / now.height));
        if (x < half.width && y < half.height)
          half.at(x, y)[c] = greater(half.at(x, y)[c], values[c]);
      }
    }
    now = half;
  }
  return all;
}

// Narrow layers keep the plain network quick. The picture has several bands, and odd sizes.
TEST(Lpips, MatchesAPlainNetwork) {
  test::Draws draws(7);
  const auto drawn = [&](size_t count, float low, float high) {
    std::vector<float> values(count);
    for (float& value : values) value = draws.between(low, high);
    return values;
  };
  LpipsWeights weights;
  for (int i = 0, inputs = 3; i < 13; ++i) {
    const int outputs = i < 4 ? 16 : 32;
    weights.layers.push_back({inputs, outputs, drawn(size_t{9} * inputs * outputs, -0.2F, 0.2F),
                              drawn(outputs, 0, 0.1F)});
    if (i == 1 || (i > 0 && i % 3 == 0)) weights.layers.back().importance = drawn(outputs, 0, 1);
    inputs = outputs;
  }
  std::array pictures{Image(27, 71), Image(27, 71)};
  for (Image& picture : pictures) {
    for (Vec3f& pixel : picture.pixels) pixel = draws.vector(0, 1);
  }
  const std::vector<double> a = plain_embedding(pictures[0], weights);
  const std::vector<double> b = plain_embedding(pictures[1], weights);
  double expected = 0;
  for (size_t i = 0; i < a.size(); ++i) expected += (a[i] - b[i]) * (a[i] - b[i]);
  const Lpips network(weights);
  EXPECT_NEAR(network.distance(pictures[0], pictures[1]), expected, 1e-5 * expected);
  EXPECT_EQ(network.distance(pictures[0], pictures[0]), 0);
}

}  // namespace
}  // namespace splat
