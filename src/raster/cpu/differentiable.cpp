#include "raster/differentiable.h"

#include <algorithm>

#include "base/parallel.h"
#include "raster/cpu/executor.h"

namespace splat::cpu {
namespace {

class CpuDifferentiable final : public Differentiable {
  Executor& executor(void* /*stream*/) override { return executor_; }

  void load(const RenderInput& input) override {
    Splats splats = splats_from(input.splats, input.sh_degree);
    splats.antialiased = input.antialiased;
    executor_.set_splats_alone(std::move(splats));
  }

  void read_radii(Vec2<float>* radii) override {
    const Projection& view = executor_.view();
    for (size_t i = 0; i < view.visible.size(); ++i) {
      radii[i] = view.visible[i] != 0 ? view.spots[i].reach : Vec2<float>{};
    }
  }

  void differentiate(const Job& job, const Task& task, const SplatArrays<float>& gradients,
                     ScreenGradient<float>* screen) override {
    run_all(executor_, job, {&task, 1});
    const Splats found = executor_.read_gradients();
    for (size_t i = 0; i < gradients.size(); ++i) {
      std::ranges::copy(arrays_of(found)[i], gradients[i].begin());
    }
    if (screen == nullptr) return;
    const Splats& splats = executor_.state().splats;
    const auto surface = executor_.surface();
    parallel_each(splats.size(), kSplatGrain, [&](size_t i) {
      const auto sums = executor_.sums_of(i);
      screen[i] =
          sums ? screen_gradient(splats.geometry(i), executor_.view().camera, splats.antialiased,
                                 *sums, surface.empty() ? SurfaceGradient<float>{} : surface[i])
               : ScreenGradient<float>{};
    });
  }

  CpuExecutor executor_{{.backend = at_full_precision({}, EngineKind::cpu)}};
};

}  // namespace

std::unique_ptr<Differentiable> make_differentiable() {
  return std::make_unique<CpuDifferentiable>();
}

}  // namespace splat::cpu
