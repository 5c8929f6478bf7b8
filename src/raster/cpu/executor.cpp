#include "raster/cpu/executor.h"

#include "base/parallel.h"
#include "raster/cpu/loss.h"

namespace splat::cpu {

bool CpuExecutor::takes(std::string_view option, std::string_view variant) {
  return !job_.recipe.standard && options.is(option, variant);
}

void CpuExecutor::project() {
  pass_.project(state().splats, task_.camera, task_.step.sh_degree);
  if (job_.profile != nullptr) outcome_.visible = pass_.visible_count();
}

void CpuExecutor::bin() {
  cpu::bin(pass_, takes("emit_pairs", "box") ? TileTest::box : TileTest::exact, bins_);
  outcome_.pairs = bins_.pair_count();
  enter(Stage::sort);
  sort_lists(bins_);
}

const Projection& CpuExecutor::projection(int layer) {
  if (layer == kColourLayer) return pass_.projection();
  recoloured_ = pass_.projection();
  parallel_each(count(), kSplatGrain, [&](size_t i) {
    if (recoloured_.visible[i] == 0) return;
    recoloured_.spots[i].colour =
        colour_in_layer(layer, state().splats.geometry(i), recoloured_.camera);
  });
  return recoloured_;
}

void CpuExecutor::blend(int layer) {
  const Arithmetic arithmetic = takes("fast_math", "true") ? Arithmetic::fast : Arithmetic::exact;
  pass_.set_arithmetic(arithmetic);
  cpu::blend(projection(layer), bins_, background(layer), arithmetic, frames_[layer]);
}

void CpuExecutor::photometric_loss() {
  outcome_.loss =
      patchwise_loss({picture(kColourLayer), *photo_, task_.background, job_.objective.loss},
                     gradient_[kColourLayer]);
}

void CpuExecutor::blend_backward(int layer) {
  const BackwardRange range = takes("raster_backward_range", "full_range")
                                  ? BackwardRange::full
                                  : BackwardRange::last_contributor;
  const bool observes = layer == kColourLayer && task_.step.observe;
  cpu::blend_backward(projection(layer), bins_, frames_[layer],
                      {&gradient_[layer], observes ? photo_.get() : nullptr}, range, pass_.sums());
  if (layer != kColourLayer) add_to_surface(layer, [&](size_t i) { return pass_.sums_of(i); });
}

void CpuExecutor::sum_pose_gradient() {
  outcome_.loss.feedback.pose = pass_.pose_gradient(state().splats, surface());
}

void CpuExecutor::write_gradients() { gradients_ = pass_.gradients(state().splats, surface()); }

void CpuExecutor::update() { pass_.update(state(), surface(), task_.step, job_.objective); }

TileLists CpuExecutor::read_tile_lists() {
  TileLists lists{bins_.offsets, {}};
  for (size_t i = 0; i < bins_.pair_count(); ++i) lists.splats.push_back(bins_.entries[i].splat);
  return lists;
}

// A pair takes as much when it is emitted as in its tile's list.
size_t CpuExecutor::pair_bytes() const {
  return bins_.entries.capacity() * (2 * sizeof(Entry) + sizeof(uint16_t)) + pass_.sums_bytes();
}

}  // namespace splat::cpu
