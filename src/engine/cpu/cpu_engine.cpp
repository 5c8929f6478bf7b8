#include "engine/cpu/cpu_engine.h"

#include "engine/cpu/blending.h"
#include "engine/host/host_engine.h"
#include "engine/host/loss.h"

namespace splat::cpu {
namespace {

class CpuEngine final : public HostEngine<float> {
 public:
  using HostEngine::HostEngine;

 protected:
  Image draw(const ViewPass<float>& pass, Vec3f background) override {
    bin(pass, TileTest::exact, bins_);
    sort_lists(bins_);
    return blend(pass, bins_, background, Exponential::exact).image;
  }

  TileLists list_tiles(const ViewPass<float>& pass) override {
    bin(pass, tile_test(), bins_);
    sort_lists(bins_);
    TileLists lists{bins_.offsets, {}};
    for (const Entry& entry : bins_.entries) lists.splats.push_back(entry.splat);
    return lists;
  }

  LossValue differentiate(ViewPass<float>& pass, const Photo& photo, const Objective& objective,
                          StageClock& clock) override {
    bin(pass, tile_test(), bins_);
    clock.count_pairs(bins_.entries.size());
    clock.lap(Stage::bin);
    sort_lists(bins_);
    clock.lap(Stage::sort);
    const Frame frame = blend(pass, bins_, objective.background,
                              runs("fast_math", "true") ? Exponential::fast : Exponential::exact);
    clock.lap(Stage::blend);
    Image gradient;
    const LossValue loss =
        loss_and_gradient(frame.image, photo, objective.background, objective.loss, &gradient);
    clock.lap(Stage::loss);
    const BackwardRange range = runs("raster_backward_range", "full_range")
                                    ? BackwardRange::full
                                    : BackwardRange::last_contributor;
    blend_backward(pass, bins_, frame, {&gradient, &photo}, range, pair_sums_);
    clock.lap(Stage::blend_backward);
    return loss;
  }

  [[nodiscard]] size_t pair_bytes() const override {
    return bins_.entries.capacity() * sizeof(Entry) +
           bins_.tile_of_pair.capacity() * sizeof(uint32_t) +
           pair_sums_.capacity() * sizeof(BlendSums<float>);
  }

 private:
  TileTest tile_test() { return runs("emit_pairs", "box") ? TileTest::box : TileTest::exact; }

  Bins bins_;
  std::vector<BlendSums<float>> pair_sums_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const EngineRequest& request) {
  return std::make_unique<CpuEngine>(request);
}

}  // namespace splat::cpu
