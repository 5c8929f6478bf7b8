// The engines under test, and how far from the reference each may be.
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "raster/devices.h"
#include "raster/scenes.h"

namespace splat::test {

// `gradient`, `trained` and `stored` are relative L2 errors.
struct Tolerance {
  double loss;      // Absolute.
  double gradient;  // Where no fragment grazes the cut at kMinAlpha.
  double trained;   // Of what several steps add up to.
  double stored;    // Of moments and higher SH bands that were only stored and read back.
  double painted;   // Of the statistics in which the least paint counts in full.
};

// SSIM's variances cancel to about 1e-4 of its constant in single precision, and gradients inherit
// that. Once splats move, a fragment can fall on the other side of the cut, which changes a small
// splat's gradient by a few percent.
inline constexpr Tolerance kSingle{1e-4, 1e-3, 1e-2, 0, 1e-2};
// A bfloat16 is off by up to 2^-8, and several such roundings meet in sums that partly cancel. A
// moment is rounded again at every step. In segments, a nearly hidden splat paints nothing.
inline constexpr Tolerance kHalf{2e-3, 2e-2, 5e-2, 0x1p-7, 0.15};

struct Subject {
  std::string name;
  EngineRequest request;
  Tolerance tolerance = kSingle;

  friend void PrintTo(const Subject& subject, std::ostream* out) { *out << subject.name; }
};

inline Subject exact_subject(const std::string& name, EngineKind kind) {
  return {name, {kind, at_full_precision({}, kind)}};
}

// The CPU's fast exponential is good to 1e-5, so its default is held to single precision too.
inline std::vector<Subject> subjects() {
  return {{"cpu_default", {EngineKind::cpu}},
          exact_subject("cpu_exact", EngineKind::cpu),
          {"cuda_default", {EngineKind::cuda}, kHalf},
          exact_subject("cuda_exact", EngineKind::cuda),
          {"vulkan_default", {EngineKind::vulkan}, kHalf},
          exact_subject("vulkan_exact", EngineKind::vulkan)};
}

inline std::unique_ptr<Engine> loaded(const EngineRequest& request, const Scene& scene) {
  std::unique_ptr<Engine> engine = make_engine(request);
  engine->set_views(scene.views);
  engine->set_objective(scene.objective);
  engine->set_splats(scene.splats);
  return engine;
}

// The reference, with the state as `engine` has stored it.
inline std::unique_ptr<Engine> twin_of(Engine& engine, const Scene& scene) {
  std::unique_ptr<Engine> twin = loaded({.kind = EngineKind::reference}, scene);
  twin->restore(engine.save());
  return twin;
}

// Skips where the subject's device is absent. `Param` is Subject or derives from it.
template <class Param = Subject>
class SubjectTest : public testing::TestWithParam<Param> {
 protected:
  void SetUp() override {
    const std::string unavailable = describe(request().kind).unavailable;
    if (!unavailable.empty()) GTEST_SKIP() << unavailable;
  }
  static const EngineRequest& request() { return SubjectTest::GetParam().request; }
  static const Tolerance& tolerance() { return SubjectTest::GetParam().tolerance; }
  static std::unique_ptr<Engine> engine_with(const Scene& scene) {
    return loaded(request(), scene);
  }
};

// `count` steps from step 1 that cycle through the views, observe, and draw every band.
inline std::vector<Step> steps_through(const Scene& scene, uint32_t count) {
  std::vector<Step> steps;
  steps.reserve(count);
  for (uint32_t i = 0; i < count; ++i) {
    // The rates all differ, and each changes from step to step.
    const float decay = 1 / (1 + 0.1F * static_cast<float>(i));
    steps.push_back({.number = i + 1,
                     .view = static_cast<int>(i % scene.views.size()),
                     .sh_degree = scene.splats.sh_degree,
                     .rates = {5e-4F * decay, 4e-3F * decay, 2e-3F * decay, 2e-2F * decay,
                               1e-2F * decay, 6e-3F * decay},
                     .observe = true,
                     .nearest = 2 * decay,
                     .random = Random{7}.at(i)});
  }
  return steps;
}

// With its usual epsilon Adam turns the sign of a near-zero gradient, which rounding decides, into
// a full step. An epsilon of the size of a gradient keeps two engines comparable.
inline Scene with_gentle_adam(Scene scene) {
  scene.objective.beta1 = 0.8;
  scene.objective.beta2 = 0.95;
  scene.objective.epsilon = 1e-4;
  return scene;
}

}  // namespace splat::test
