#include "raster/differentiable.h"

#include "raster/cpu/loss.h"
#include "testing/compare.h"
#include "testing/layers.h"

namespace splat::test {
namespace {

// Arrays here lie on the host, where the emulator's kernels can reach them but a card's cannot.
// tests/test_torch.py covers a card.
class CallersGradient : public SubjectTest<> {
 protected:
  void SetUp() override {
    SubjectTest::SetUp();
    if (IsSkipped()) return;
    if (request().kind == EngineKind::cuda &&
        describe(EngineKind::cuda).name.find("emulator") == std::string::npos) {
      GTEST_SKIP() << "on a card this is tested from PyTorch, which has the device's arrays";
    }
    differentiable_ = make_differentiable(request().kind);
  }

  struct Drawn {
    RenderInput input;
    Image image;
    uint64_t ticket = 0;
  };

  static std::span<float> floats(Image& image) {
    return {&image.pixels.data()->x, 3 * image.pixels.size()};
  }

  Drawn forward(const Scene& scene, int view) {
    const Camera& camera = scene.cameras[view];
    Drawn drawn{{arrays_of(scene.splats), scene.splats.sh_degree, scene.splats.antialiased, camera,
                 scene.objective.background},
                Image(camera.width, camera.height)};
    drawn.ticket = differentiable_->forward(drawn.input, {{floats(drawn.image)}});
    return drawn;
  }

  // Gives it the gradient of the engines' own loss.
  void expect_backward_matches(const Scene& scene, int view, const Drawn& drawn) {
    Image gradient;
    loss_and_gradient(drawn.image, *scene.views[view].photo, scene.objective.background,
                      scene.objective.loss, &gradient);
    Splats got = scene.splats;  // Every value must be overwritten.
    differentiable_->backward(drawn.ticket, drawn.input, {floats(gradient)}, {arrays_of(got)});
    const auto engine = engine_with(scene);
    expect_near(
        "the picture", {column_of("pixels", drawn.image.pixels)},
        {column_of("pixels", engine->render(drawn.input.camera, drawn.input.background).pixels)},
        1e-6);
    expect_near("against the engine", columns_of(got), columns_of(engine->gradients(view).splats),
                tolerance().gradient);
    expect_near("against the reference", columns_of(got),
                columns_of(twin_of(*engine, scene)->gradients(view).splats), tolerance().gradient);
  }

  std::unique_ptr<Differentiable> differentiable_;
};

TEST_P(CallersGradient, MatchesTheEnginesOwnEachTimeItIsAsked) {
  const Scene scene = mixed_scene();
  const Drawn drawn = forward(scene, 0);
  expect_backward_matches(scene, 0, drawn);
  expect_backward_matches(scene, 0, drawn);
}

TEST_P(CallersGradient, ForwardsOfDifferentModelsMayComeBeforeTheirBackwards) {
  const Scene mixed = mixed_scene(1);
  const Scene surging = surging_scene();
  const Drawn first = forward(mixed, 1);
  const Drawn second = forward(surging, 1);  // Its pairs overflow the buffers.
  const Drawn third = forward(mixed, 2);
  expect_backward_matches(mixed, 1, first);
  expect_backward_matches(mixed, 2, third);
  expect_backward_matches(surging, 1, second);
}

TEST_P(CallersGradient, DrawsAnAntialiasedModelAsTheEngineDoes) {
  Scene scene = mixed_scene(0);
  scene.splats.antialiased = true;
  scene = finished(scene);
  expect_backward_matches(scene, 0, forward(scene, 0));
}

TEST_P(CallersGradient, GivesEveryLayerTheRadiiAndThePosesGradientAsTheReferenceDoes) {
  Scene scene = mixed_scene(0);
  scene.objective = {.loss = {.l1 = 0, .ssim = 0}, .poses = true};
  const Camera& camera = scene.cameras[0];
  const RenderInput input{arrays_of(std::as_const(scene.splats)), 0, false, camera};
  Pictures weights = layer_weights(camera);
  Pictures drawn = weights;
  std::vector<Vec2<float>> radii(scene.splats.size());
  const uint64_t ticket = differentiable_->forward(
      input,
      {{floats(drawn[0]), floats(drawn[1]), floats(drawn[2])}, {&radii[0].x, 2 * radii.size()}});
  Splats got = scene.splats;
  std::vector<ScreenGradient<float>> screen(radii.size());
  differentiable_->backward(ticket, input,
                            {floats(weights[0]), floats(weights[1]), floats(weights[2])},
                            {arrays_of(got), {&screen[0].centre.x, 5 * screen.size()}});

  const auto reference = loaded({.kind = EngineKind::reference}, scene);
  EXPECT_NEAR(weighed(drawn, weights), weighed(drawn_layers(*reference, camera, {}), weights),
              1e-4);
  expect_near("gradients", columns_of(got),
              columns_of(reference->gradients(0, arrays_of(weights, 7)).splats),
              tolerance().gradient);
  Vec3d turn{};
  for (size_t i = 0; i < radii.size(); ++i) {
    const Footprint<float> footprint = project(scene.splats.geometry(i), camera.as<float>(), false);
    EXPECT_NEAR(radii[i].y, footprint.visible ? footprint.reach.y : 0, 1e-4 * radii[i].y) << i;
    turn += screen[i].turn.as<double>();
  }
  const ExtraLoss extra{[&](auto&&...) { return ExtraLoss::Value{0, arrays_of(weights, 7)}; }};
  const Vec3d wanted = reference->train(std::array{Step{}}, extra).front().feedback.pose.turn;
  EXPECT_LT(length(turn - wanted), tolerance().gradient * length(wanted));
}

TEST_P(CallersGradient, RefusesSpoiltArraysAndCarriesOn) {
  const Scene scene = mixed_scene();
  const Drawn drawn = forward(scene, 0);
  Scene spoilt = scene;
  spoilt.splats.sh.back().z = NAN;
  EXPECT_THROW(forward(spoilt, 1), UsageError);
  spoilt.splats.sh.pop_back();
  EXPECT_THROW(forward(spoilt, 1), UsageError);
  EXPECT_THROW(differentiable_->forward(drawn.input, {}), UsageError);
  expect_backward_matches(scene, 0, drawn);
}

INSTANTIATE_TEST_SUITE_P(Engines, CallersGradient,
                         testing::Values(exact_subject("cpu_exact", EngineKind::cpu),
                                         exact_subject("cuda_exact", EngineKind::cuda)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace splat::test
