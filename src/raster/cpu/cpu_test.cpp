// What is promised of the CPU engine alone.
#include <hwy/targets.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cstdlib>

#include "raster/cpu/kernels.h"
#include "raster/cpu/loss.h"
#include "raster/reference/direct_loss.h"
#include "splat/error.h"
#include "testing/compare.h"

namespace splat::test {
namespace {

// SPLAT_TEST_VECTORS holds every test in this program to one of Highway's targets.
class ChosenVectors : public testing::Environment {
  void SetUp() override {
    const char* chosen = std::getenv("SPLAT_TEST_VECTORS");
    if (chosen == nullptr) return;
    const std::string name = chosen;
    const int64_t fallback = HWY_SCALAR | HWY_EMU128;  // Which of them depends on the compiler.
    int64_t targets = name == "portable" ? fallback : 0;
    for (int64_t target = 1; target < HWY_EMU128; target *= 2) {
      if (name == hwy::TargetName(target)) targets = target;
    }
    ASSERT_NE(targets, 0) << "there is no target " << name;
    if ((hwy::SupportedTargets() & targets) == 0) {
      fmt::print("This processor lacks {}\n", name);
      std::exit(77);
    }
    hwy::DisableTargets(~(targets | fallback));
    ASSERT_NE(cpu::kernels().target & targets, 0) << name << " was not built";
  }
};
const auto* const kChosenVectors = testing::AddGlobalTestEnvironment(new ChosenVectors);

TEST(CpuEngine, GivesTheSameBytesOnAnyNumberOfThreads) {
  Scene scene({turned_camera(120, 90, 0.2)}, 1);
  scene.scatter(5000, {.x = {0, 120}, .y = {0, 90}});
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
  EXPECT_TRUE(fast->gradients(0).splats != exact->gradients(0).splats);
  EXPECT_TRUE(fast->render(scene.cameras[0], {}) == exact->render(scene.cameras[0], {}));
}

// Against black, the L1 loss of one pixel is in proportion to its alpha.
TEST(CpuEngine, FastExponentialKeepsItsBound) {
  for (int i = 0; i < 200; ++i) {
    Scene scene({turned_camera(1, 1, 0)}, 0);
    scene.add({{0.5F, 0.5F}, 3, {50, 50, 50}, 0.9F * std::exp2(-0.039F * static_cast<float>(i))});
    scene.views = {{.camera = scene.cameras[0], .photo = std::make_shared<Photo>(1, 1)}};
    scene.objective = {.loss = {.l1 = 1, .ssim = 0}};
    scene.constant_sh(0) = {1, 1, 1};
    const auto loss_with = [&](const char* fast_math) {
      return loaded({EngineKind::cpu, {{"fast_math", fast_math}}}, scene)->gradients(0).loss.l1;
    };
    ASSERT_NEAR(loss_with("true") / loss_with("false"), 1, 1e-5) << i;
  }
}

// Render and photo are the background, but where `differs(x, y)`.
template <class Differs>
void expect_loss_matches(Vec2<int> size, std::initializer_list<Loss> losses,
                         const Differs& differs) {
  const Vec3f background{0.2F, 0.9F, 0.4F};
  Photo photo(size.x, size.y);
  Image render(size.x, size.y, background);
  Raster<Vec3d> exact(size.x, size.y, background.as<double>());
  Raster<Vec3d> target = exact;
  for (int y = 0; y < size.y; ++y) {
    for (int x = 0; x < size.x; ++x) {
      if (!differs(x, y)) continue;
      const Random random = Random{1}.at(x).at(y);
      photo.at(x, y) = std::bit_cast<Rgba8>(static_cast<uint32_t>(random.bits));
      target.at(x, y) = composite(photo.at(x, y), background.as<double>());
      render.at(x, y) = target.at(x, y).as<float>() + 0.2F * random.normal3();
      exact.at(x, y) = render.at(x, y).as<double>();
    }
  }
  for (const Loss& loss : losses) {
    Image got(size.x, size.y, {NAN, NAN, NAN});
    const auto [value, gradient] = reference::direct_loss(exact, target, loss);
    std::vector<Vec3f> wanted;
    wanted.reserve(gradient.pixels.size());
    for (const Vec3d& pixel : gradient.pixels) wanted.push_back(pixel.as<float>());
    expect_near("loss", loss_and_gradient(render, photo, background, loss, &got), value, 1e-4);
    expect_near("loss", {column_of("gradient", got.pixels)}, {column_of("", wanted)}, 1e-4);
  }
}

// Sizes below the window's, and several patches, ragged at two edges, of which some have nothing
// to learn.
TEST(CpuEngine, LossMatchesItsDefinition) {
  for (const Vec2<int> size : {Vec2<int>{1, 1}, {8, 40}, {35, 3}, {203, 141}}) {
    expect_loss_matches(size, {Loss{}, Loss{0.2F, 0.5F, 0.7F, 7}, Loss{0.5F, 1, 0}},
                        [&](int x, int y) { return size.x <= 135 || y >= 90 || x >= 135; });
  }
}

// In the middle of a patch, at a corner of four, just within reach of the next, and at the edge.
TEST(CpuEngine, LossFindsASmallDifferenceAnywhereInAPatch) {
  for (const Vec2<int> corner : {Vec2<int>{29, 33}, {62, 63}, {52, 52}, {74, 0}}) {
    expect_loss_matches({77, 70}, {Loss{}, Loss{0.5F, 1, 0}}, [&](int x, int y) {
      return x >= corner.x && x < corner.x + 3 && y >= corner.y && y < corner.y + 3;
    });
  }
}

// Clusters within clusters, which the leading bits cannot tell apart, and ties.
TEST(CpuEngine, SortsDepthsOfAnySpread) {
  for (const uint32_t count : {20, 33, 5000}) {
    cpu::Bins bins{.offsets = {0, count}};
    for (uint32_t i = 0; i < count; ++i) {
      const auto bits = static_cast<uint32_t>(Random{2}.at(i).bits);
      bins.entries.push_back({1 + (bits >> (1 + i % 4 * 9)), i, i});
    }
    std::vector<cpu::Entry> wanted = bins.entries;
    std::ranges::sort(wanted, {},
                      [](cpu::Entry entry) { return std::pair(entry.depth, entry.splat); });
    cpu::sort_lists(bins);
    EXPECT_TRUE(
        std::ranges::equal(bins.entries, wanted, {}, &cpu::Entry::splat, &cpu::Entry::splat))
        << count;
  }
}

TEST(CpuEngine, GradientsTooSmallToSquareMoveNoFurtherThanOthers) {
  Scene scene = mixed_scene(0);
  scene.objective.loss = {.l1 = 1e-16F, .ssim = 0};
  scene.objective.epsilon = 1e-20;
  const auto engine = loaded({.kind = EngineKind::cpu}, scene);
  const std::vector<Step> steps = steps_through(scene, 1);
  engine->train(steps);
  const Column moved = movement(scene.splats, engine->splats())[3];
  const float most = std::ranges::max(moved.values) / steps[0].rates.opacity_logits;
  EXPECT_GT(most, 0.5);
  EXPECT_LE(most, 1);
}

TEST(CpuEngine, RefusesMorePairsThanItCanNumber) {
  Scene scene({turned_camera(4096, 4096, 0)}, 0);
  for (int i = 0; i < 33000; ++i) scene.add({{2048, 2048}, 3, {5000, 5000, 5000}, 0.5F});
  const auto engine = make_engine({.kind = EngineKind::cpu});
  engine->set_splats(scene.splats);
  EXPECT_THROW(engine->render(scene.cameras[0], {}), Error);
}

TEST(CpuEngine, RefusesMalformedArguments) {
  Scene scene = mixed_scene(1);
  const auto engine = loaded({.kind = EngineKind::cpu}, scene);
  const Array outdated = engine->population().uniform({1});
  engine->population().apply({.clone = outdated});
  EXPECT_THROW(engine->population().sum(outdated), Error);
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
