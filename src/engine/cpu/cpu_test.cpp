// What is promised of the CPU engine alone.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "engine/cpu/fragments.h"
#include "engine/testing/subject.h"
#include "splat/error.h"

namespace splat::test {
namespace {

TEST(CpuEngine, GivesTheSameBytesOnAnyNumberOfThreads) {
  Scene scene({turned_camera(120, 90, 0.2)}, 1);
  scene.scatter(3000, {.x = {0, 120}, .y = {0, 90}});
  scene = photographed(scene);
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 5);
  const auto run_on = [&](int threads) {
    return tbb::task_arena(threads).execute([&] {
      const auto engine = loaded({.kind = EngineKind::cpu}, scene);
      const double loss = engine->train(steps_through(scene, 4)).back().total;
      return std::pair(loss, engine->save());
    });
  };
  EXPECT_TRUE(run_on(1) == run_on(5));
}

TEST(CpuEngine, BoxListsMoreAndFastMathChangesTrainingButNotRenders) {
  const Scene scene = mixed_scene();
  const auto with = [&](const Backend& backend) {
    return loaded({EngineKind::cpu, backend}, scene);
  };
  const auto exact = with({{"fast_math", "false"}});
  const auto fast = with({{"fast_math", "true"}, {"emit_pairs", "box"}});
  EXPECT_GT(fast->tile_lists(0).splats.size(), exact->tile_lists(0).splats.size());
  EXPECT_NE(fast->gradients(0).loss.total, exact->gradients(0).loss.total);
  EXPECT_TRUE(fast->render(scene.cameras[0], {}) == exact->render(scene.cameras[0], {}));
}

TEST(CpuEngine, FastExponentialKeepsItsBound) {
  for (int i = -8000; i <= 8000; ++i) {
    const float x = 0.01F * static_cast<float>(i);
    ASSERT_NEAR(cpu::FastExp::of(x) / std::exp(double{x}), 1, 1e-5) << x;
  }
}

TEST(CpuEngine, RefusesMalformedArguments) {
  Scene scene = mixed_scene(1);
  const auto engine = loaded({.kind = EngineKind::cpu}, scene);
  const Array outdated = engine->uniform({1});
  engine->apply({.clone = outdated});
  EXPECT_THROW(engine->sum(outdated), Error);
  EXPECT_THROW(engine->set_objective({.loss = {.window = 9}}), Error);
  EXPECT_THROW(engine->train(std::array{Step{.number = 0}}), Error);
  EXPECT_THROW(engine->render(Camera{}, {}), Error);
  EXPECT_THROW(engine->restore({.splats = scene.splats}), Error);
  scene.splats.sh.pop_back();
  EXPECT_THROW(engine->set_splats(scene.splats), Error);
  scene.views[0].photo = scene.views[1].photo;
  EXPECT_THROW(engine->set_views(scene.views), Error);
  scene.views[0].photo = nullptr;
  EXPECT_THROW(engine->set_views(scene.views), Error);
}

}  // namespace
}  // namespace splat::test
