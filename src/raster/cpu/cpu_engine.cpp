#include "raster/cpu/cpu_engine.h"

#include "raster/cpu/blending.h"
#include "raster/cpu/loss.h"
#include "raster/host/compare.h"
#include "raster/host/host_engine.h"

namespace splat::cpu {
namespace {

class CpuEngine final : public HostEngine<float, SplatPass> {
 public:
  using HostEngine::HostEngine;

 protected:
  Image draw(SplatPass& pass, Vec3f background) override {
    bin(pass, TileTest::exact, bins_);
    sort_lists(bins_);
    blend(pass.projection(), bins_, background, Arithmetic::exact, frame_);
    return std::move(frame_.image);
  }

  TileLists list_tiles(SplatPass& pass) override {
    bin(pass, tile_test(), bins_);
    sort_lists(bins_);
    TileLists lists{bins_.offsets, {}};
    for (size_t i = 0; i < bins_.pair_count(); ++i) lists.splats.push_back(bins_.entries[i].splat);
    return lists;
  }

  LossValue differentiate(SplatPass& pass, const Photo& photo, const Comparison<float>& comparison,
                          const Loss& terms, bool observe, StageClock& clock) override {
    bin(pass, tile_test(), bins_);
    clock.count_pairs(bins_.pair_count());
    clock.lap(Stage::bin);
    sort_lists(bins_);
    clock.lap(Stage::sort);
    const Arithmetic arithmetic = runs("fast_math", "true") ? Arithmetic::fast : Arithmetic::exact;
    pass.set_arithmetic(arithmetic);
    blend(pass.projection(), bins_, comparison.background, arithmetic, frame_);
    clock.lap(Stage::blend);
    const LossValue loss = compare(comparison, photo, frame_.image, gradient_, [&] {
      return patchwise_loss({frame_.image, photo, comparison.background, terms}, gradient_);
    });
    clock.lap(Stage::loss);
    const BackwardRange range = runs("raster_backward_range", "full_range")
                                    ? BackwardRange::full
                                    : BackwardRange::last_contributor;
    blend_backward(pass, bins_, frame_, {&gradient_, observe ? &photo : nullptr}, range);
    sums_bytes_ = pass.sums().lines.size() * sizeof(SumsLine) + pass.sums().owners.capacity();
    clock.lap(Stage::blend_backward);
    return loss;
  }

  // A pair takes as much when it is emitted as in its tile's list.
  [[nodiscard]] size_t pair_bytes() const override {
    return bins_.entries.capacity() * (2 * sizeof(Entry) + sizeof(uint16_t)) + sums_bytes_;
  }

 private:
  TileTest tile_test() { return runs("emit_pairs", "box") ? TileTest::box : TileTest::exact; }

  Bins bins_;
  Frame frame_;
  Image gradient_;
  size_t sums_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const EngineRequest& request) {
  return std::make_unique<CpuEngine>(request);
}

}  // namespace splat::cpu
