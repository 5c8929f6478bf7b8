// What the GPU engines take of a card's memory, against what they say.
#include "testing/compare.h"

namespace splat::test {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20U;

// Small splats, all in view.
Scene speckled_scene(size_t count, BandMoments bands) {
  Scene scene({turned_camera(48, 32, 0.2)}, 3);
  scene.scatter(count, {.x = {0, 48}, .y = {0, 32}, .sigma = {0.2F, 0.5F}});
  scene.views = {{"view", scene.cameras[0], std::make_shared<Photo>(48, 32)}};
  scene.objective.bands = bands;
  scene.objective.stages = 1;
  return scene;
}

// Clones splats up to that count, with as many arrays in hand as any policy has.
void grow_to(Population& population, size_t count) {
  std::vector<Array> held(9);
  std::ranges::generate(held, [&] { return population.uniform({}); });
  population.apply({.clone = population.top_k(held[0], count - population.count())});
  population.sort_spatially({}, 1);
}

using GpuMemory = SubjectTest<>;

TEST_P(GpuMemory, PhotosStreamIfTheSplatsNeedTheirRoom) {
  const Scene scene = speckled_scene(10, BandMoments::shared);
  const std::vector<View> views(1000, scene.views[0]);
  const auto engine = make_engine({request().kind, {}, 16 * kMebibyte});
  engine->set_views(views);
  const size_t beside_photos = engine->splat_limit(3);

  engine->set_views(views, {beside_photos, 3});
  EXPECT_EQ(engine->backend().at("target_cache"), "true");
  engine->set_views(views, {beside_photos + 1, 3});
  EXPECT_EQ(engine->backend().at("target_cache"), "false");
  EXPECT_GT(engine->splat_limit(3), beside_photos * 3 / 2);
}

TEST_P(GpuMemory, BandsGetMomentsOnceTheyNeedThem) {
  Scene scene = with_gentle_adam(mixed_scene());
  scene.objective.bands = BandMoments::shared;
  const auto engine = loaded({request().kind, {}, 64 * kMebibyte}, scene);
  engine->train(steps_through(scene, 2));
  const size_t limit = engine->splat_limit(3);

  scene.objective.bands = BandMoments::own;
  engine->set_objective(scene.objective);
  expect_training_matches(*engine, scene, steps_through(scene, 3), tolerance());
  EXPECT_LT(engine->splat_limit(3), limit);
}

class CudaMemory : public SubjectTest<> {
 protected:
  static std::unique_ptr<Engine> engine_within(size_t bytes, const Scene& scene) {
    return loaded({request().kind, request().backend, bytes}, scene);
  }
};

TEST_P(CudaMemory, ARunAtTheLimitFillsTheMemoryAndFinishes) {
  constexpr size_t kLimit = 6 * kMebibyte;
  for (const BandMoments bands : {BandMoments::shared, BandMoments::own}) {
    const Scene scene = speckled_scene(2000, bands);
    const auto engine = engine_within(kLimit, scene);
    const size_t limit = engine->splat_limit(3);
    ASSERT_GT(limit, engine->count());
    while (engine->count() < limit) {
      engine->train(steps_through(scene, 1));
      grow_to(engine->population(), std::min(2 * engine->count(), limit));
    }
    engine->train(steps_through(scene, 1));
    engine->render_depth(scene.cameras[0]);
    engine->restore(engine->save());
    engine->train(steps_through(scene, 1));
    engine->render(scene.cameras[0], {});
    EXPECT_EQ(engine->count(), limit);
    EXPECT_LE(engine->peak_device_bytes(), kLimit);
    EXPECT_GT(engine->peak_device_bytes(), kLimit * 3 / 4);
  }
}

TEST_P(CudaMemory, ASplatTakesTheStatedBytes) {
  constexpr size_t kMore = 2048;
  const auto peaks = [](size_t count) {
    const Scene scene = speckled_scene(count, BandMoments::shared);
    const auto engine = engine_with(scene);
    engine->render(scene.cameras[0], {});
    const size_t drawing = engine->peak_device_bytes();
    engine->train(steps_through(scene, 1));
    grow_to(engine->population(), count);
    return std::pair{drawing, engine->peak_device_bytes()};
  };
  const auto few = peaks(2 * kMore);
  const auto many = peaks(3 * kMore);
  const Scene scene = speckled_scene(1, BandMoments::shared);
  const auto engine = engine_within(512 * kMebibyte, scene);
  const double allowed = 512.0 * kMebibyte / static_cast<double>(engine->splat_limit(3));
  const bool half = engine->backend().at("state") == "half";
  EXPECT_EQ((many.first - few.first) / kMore, half ? 288U : 384U);
  EXPECT_LE(static_cast<double>(many.second - few.second) / kMore, allowed);
  // The few bytes more are each splat's share of what is fixed.
  EXPECT_LT(allowed, (half ? 516 : 720) + 4);
}

TEST_P(CudaMemory, PairsGetNoMoreRoomThanThereIs) {
  Scene scene({turned_camera(160, 112, 0.2)}, 0);
  scene.scatter(1000, {{60, 100}, {40, 70}, {80, 160}, {0.5F, 0.9F}});
  const auto roomy = engine_with(scene);
  const Image wanted = roomy->render(scene.cameras[0], {});
  // That peak has room for half as many pairs again as the view has.
  const auto tight = engine_within(roomy->peak_device_bytes() * 9 / 10, scene);
  EXPECT_TRUE(tight->render(scene.cameras[0], {}).pixels == wanted.pixels);
}

std::vector<Subject> subjects_named(std::string_view part) {
  std::vector<Subject> some = subjects();
  std::erase_if(some, [&](const Subject& subject) {
    return !is_gpu(subject.request.kind) || subject.name.find(part) == std::string::npos;
  });
  return some;
}

INSTANTIATE_TEST_SUITE_P(Engines, GpuMemory, testing::ValuesIn(subjects_named("default")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Engines, CudaMemory, testing::ValuesIn(subjects_named("cuda")),
                         testing::PrintToStringParamName());

using CudaBudget = CudaMemory;

TEST_P(CudaBudget, TenMillionSplatsFitBesideLargePhotos) {
  constexpr size_t kLimit = 7168 * kMebibyte;
  Scene scene = speckled_scene(10, BandMoments::shared);
  scene.views = {{"view", turned_camera(3840, 2880, 0), std::make_shared<Photo>(3840, 2880)}};
  // One photo that stays stands for the ten that are on the card as they stream.
  const size_t room = kLimit - 9 * photo_bytes(scene.views);
  const size_t limit = engine_within(room, scene)->splat_limit(3);
  if (limit == engine_with(scene)->splat_limit(3)) GTEST_SKIP() << "the card has under 7 GiB free";
  EXPECT_GE(limit, 10'500'000U);
}

INSTANTIATE_TEST_SUITE_P(Engines, CudaBudget, testing::ValuesIn(subjects_named("cuda_default")),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace splat::test
