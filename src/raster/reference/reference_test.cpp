// The reference answers to cases worked by hand and to finite differences of its own loss.
#include "raster/cpu/loss.h"
#include "splat/error.h"
#include "testing/compare.h"
#include "testing/layers.h"

namespace splat::test {
namespace {

const EngineRequest kReference{.kind = EngineKind::reference};

struct Coat {
  float depth;
  float opacity;
  Vec3f colour;
};

// Round splats of variance 4 + 0.3 px², centred on pixel (4, 4), against a black photo.
Scene coats(const std::vector<Coat>& all) {
  Scene scene({{16, 9, 10, 10, 4.5, 4.5, rotation_matrix(Quat<double>{1, 0, 0, 0}), {}}}, 0);
  for (const Coat& coat : all) {
    const size_t splat = scene.add({{4.5F, 4.5F}, coat.depth, {2, 2, 2}, coat.opacity});
    scene.constant_sh(splat) =
        static_cast<float>(1 / kShConstant) * (coat.colour - Vec3f{0.5F, 0.5F, 0.5F});
  }
  scene.views = {{"black", scene.cameras[0], std::make_shared<Photo>(16, 9, Rgba8{0, 0, 0, 255})}};
  scene.objective = {.loss = {.l1 = 1, .ssim = 0}};
  return scene;
}

void expect_pixel(const Scene& scene, int x, Vec3f wanted) {
  const Vec3f got = loaded(kReference, scene)->render(scene.cameras[0], {0, 0, 1}).at(x, 4);
  EXPECT_LE(length(got - wanted), 1e-6) << x << ": " << got.x << " " << got.y << " " << got.z;
}

TEST(Reference, DrawsAGaussianDownToTheCut) {
  const Scene scene = coats({{2, 0.5F, {1, -3, 0}}});
  for (const int distance : {0, 3, 6}) {
    const auto alpha = static_cast<float>(0.5 * std::exp(-distance * distance / 8.6));
    expect_pixel(scene, 4 + distance, {alpha, 0, 1 - alpha});
  }
  expect_pixel(scene, 4 + 7, {0, 0, 1});
}

TEST(Reference, BlendsByDepthAndThenByIndex) {
  expect_pixel(coats({{3, 0.5F, {1, 0, 0}}, {2, 0.5F, {0, 1, 0}}}), 4, {0.25F, 0.5F, 0.25F});
  expect_pixel(coats({{2, 0.5F, {1, 0, 0}}, {2, 0.5F, {0, 1, 0}}}), 4, {0.5F, 0.25F, 0.25F});
}

TEST(Reference, CapsAlphaAndStopsBeforeTheTransmittanceLimit) {
  const Coat red{1, 0.9999F, {1, 0, 0}};
  expect_pixel(coats({red, {2, 0.9999F, {0, 1, 0}}, {3, 0.5F, {0, 1, 0}}}), 4, {0.99F, 0, 0.01F});
  expect_pixel(coats({red, {2, 0.98F, {0, 1, 0}}}), 4, {0.99F, 0.0098F, 0.0002F});
}

TEST(Reference, ClampedColourAndCappedAlphaPassNoGradient) {
  Scene scene = coats({{2, 0.999F, {1, -3, 0.5F}}});
  scene.splats.log_scales[0] = {4, 4, 4};  // Capped at every pixel.
  const Gradients gradients = loaded(kReference, scene)->gradients(0);
  EXPECT_NEAR(gradients.loss.total, 0.99 * 1.5 / 3, 1e-7);
  EXPECT_NEAR(gradients.splats.sh[0].x, 0.99 * kShConstant / 3, 1e-7);
  EXPECT_EQ(gradients.splats.sh[0].y, 0);
  EXPECT_EQ(gradients.splats.opacity_logits[0], 0);
  EXPECT_TRUE(gradients.splats.means[0] == Vec3f{} && gradients.splats.log_scales[0] == Vec3f{});
}

TEST(Reference, GathersStatistics) {
  Scene scene = coats({{2, 0.5F, {0.6F, 0.6F, 0.6F}}});
  scene.splats.log_scales[0] = {9, 9, 9};  // Alpha is 0.5 at all 144 pixels.
  const auto engine = loaded(kReference, scene);
  engine->train(std::array{Step{.observe = true}, Step{.observe = true}, Step{}});
  const SplatStatistics statistics = engine->save().statistics[0];
  EXPECT_EQ(statistics.painted_views, 2);
  EXPECT_NEAR(statistics.peak_weight, 72, 1e-4);
  EXPECT_NEAR(statistics.weight, 2 * 72, 1e-4);
  EXPECT_NEAR(statistics.error, 2 * 72 * 0.3, 1e-4);
}

TEST(Reference, RegularisersAreMeansOverAllSplats) {
  Scene scene = coats({{-2, 0.5F, {}}, {-5, 0.5F, {}}});
  scene.objective.opacity_regulariser = 8;
  scene.objective.scale_regulariser = 6;
  const auto engine = loaded(kReference, scene);
  engine->train(std::array{Step{}});
  const Splats first = engine->save().first_moments;
  EXPECT_NEAR(first.opacity_logits[0], 0.1 * (8.0 / 2) * 0.25, 1e-7);
  EXPECT_NEAR(first.log_scales[0].y, 0.1 * (6.0 / 2) * 0.4 / 3, 1e-7);
}

// In the order of columns_of.
std::vector<float*> parameters_of(Splats& splats) {
  std::vector<float*> all;
  const auto add = [&](std::vector<Vec3f>& vectors) {
    for (Vec3f& v : vectors) all.insert(all.end(), {&v.x, &v.y, &v.z});
  };
  add(splats.means);
  add(splats.log_scales);
  for (Quat<float>& q : splats.rotations) all.insert(all.end(), {&q.w, &q.x, &q.y, &q.z});
  for (float& value : splats.opacity_logits) all.push_back(&value);
  add(splats.sh);
  return all;
}

// Of `loss`, which reads the engine, by central differences.
Splats slopes_of(Engine& engine, Splats splats, float step, const std::function<double()>& loss) {
  Splats slopes = splats;
  const std::vector<float*> outputs = parameters_of(slopes);
  const std::vector<float*> inputs = parameters_of(splats);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto loss_at = [&](float value) {
      const float original = std::exchange(*inputs[i], value);
      engine.set_splats(splats);
      *inputs[i] = original;
      return loss();
    };
    const float high = *inputs[i] + step;
    const float low = *inputs[i] - step;
    *outputs[i] = static_cast<float>((loss_at(high) - loss_at(low)) / (high - low));
  }
  return slopes;
}

TEST(Reference, GradientsMatchFiniteDifferences) {
  // Small enough to carry no fragment across the cut. The loss is in double.
  constexpr float kStep = 5e-7F;
  Scene scene({turned_camera(19, 14, 0.2)}, 3);
  scene.objective.loss = {.l1 = 0.5F, .l2 = 0.3F, .ssim = 0.4F};
  std::ranges::fill(scene.objective.terms.of, 0.7F);
  scene.scatter(5, {.x = {2, 17}, .y = {2, 12}});
  scene.add({{9.5F, 7.5F}, 3.1F, {5, 4, 6}, 0.9995F});
  scene.constant_sh(scene.add({{-5, 6}, 2.5F, {5, 4, 6}})).x = -4;
  scene = finished(scene);
  const auto engine = loaded(kReference, scene);
  const Splats gradients = engine->gradients(0).splats;

  const Splats slopes =
      slopes_of(*engine, scene.splats, kStep, [&] { return engine->gradients(0).loss.total; });
  expect_near("gradients", columns_of(gradients), columns_of(slopes), 1e-5);
}

// The layers come out in single precision, so the step is large. Every splat fills the picture, so
// that it carries no fragment across the cut.
TEST(Reference, TheLayersGradientsMatchFiniteDifferences) {
  Scene scene({turned_camera(7, 6, 0.2)}, 1);
  scene.objective.loss = {.l1 = 0, .ssim = 0};
  scene.add({{3, 2}, 3.1F, {7, 5, 9}, 0.5F});
  scene.add({{4, 4}, 2.5F, {5, 8, 6}, 0.6F});
  scene.add({{2, 3}, 4, {9, 7, 5}, 0.7F});
  scene = finished(scene);
  const auto engine = loaded(kReference, scene);
  const Pictures weights = layer_weights(scene.cameras[0]);
  const Splats gradients = engine->gradients(0, arrays_of(weights, 7)).splats;
  const Splats slopes = slopes_of(*engine, scene.splats, 2e-3F, [&] {
    return weighed(drawn_layers(*engine, scene.cameras[0], scene.objective.background), weights);
  });
  expect_near("gradients", columns_of(gradients), columns_of(slopes), 1e-3);
}

TEST(Reference, EveryImageStagesGradientMatchesFiniteDifferences) {
  constexpr float kStep = 1e-6F;
  Scene scene = mixed_scene();
  scene.objective.stages = bit(kImageStageCount) - 1;
  const auto engine = loaded(kReference, scene);
  Step step{.sh_degree = scene.splats.sh_degree};
  std::ranges::fill(step.correction.stages.of, Vec3f{0.7F, 0.4F, 0.9F});
  const Feedback feedback = engine->train({&step, 1}).front().feedback;
  for (int stage = 0; stage < kImageStageCount; ++stage) {
    const auto [x, y, z] = feedback.stages.of[stage];
    for (const auto& [part, gradient] : {std::pair{&Vec3f::x, x}, {&Vec3f::y, y}, {&Vec3f::z, z}}) {
      std::array steps{step, step};
      const float high = steps[0].correction.stages.of[stage].*part += kStep;
      const float low = steps[1].correction.stages.of[stage].*part -= kStep;
      const std::vector<LossValue> losses = engine->train(steps);
      const double slope = (losses[0].total - losses[1].total) / (high - low);
      EXPECT_NEAR(gradient, slope, 1e-4 * std::abs(slope)) << stage;
    }
  }
}

TEST(HostLoss, AnExactPixelHasNoL1Gradient) {
  Image render(2, 1, {0.5F, 0.5F, 0.5F});
  render.at(1, 0) = {0.75F, 0, 0.5F};
  Image gradient;
  const Loss l1{.l1 = 6, .ssim = 0};
  EXPECT_NEAR(loss_and_gradient(render, Photo(2, 1), render.at(0, 0), l1, &gradient).total, 0.75,
              1e-12);
  EXPECT_TRUE((gradient.pixels == std::vector<Vec3f>{{0, 0, 0}, {1, -1, 0}}));
  EXPECT_THROW(loss_and_gradient(render, Photo(1, 2), {}, l1, nullptr), Error);
}

}  // namespace
}  // namespace splat::test
