#include "raster/cpu/executor.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "base/parallel.h"
#include "raster/cpu/kernels.h"
#include "raster/host/huge_pages.h"
#include "splat/error.h"

namespace splat::cpu {

bool CpuExecutor::takes(std::string_view option, std::string_view variant) {
  return !job_.recipe.standard && options.is(option, variant);
}

void CpuExecutor::project() {
  view_.camera = task_.camera.as<float>();
  view_.sh_degree = task_.step.sh_degree;
  view_.visible.resize(count());
  make_scratch(view_.spots, divide_up<size_t>(count(), kLineFloats) * kLineFloats);
  std::vector<double> most_pairs(batch_count(count()));
  run_batches(count(), [&](Batch batch) {
    most_pairs[batch.index] = kernels().project(state().splats, batch, view_);
  });
  if (std::reduce(most_pairs.begin(), most_pairs.end()) > std::numeric_limits<int32_t>::max()) {
    throw Error("the splats cover too many tiles; use a smaller image or fewer splats");
  }
  if (job_.profile != nullptr) outcome_.visible = std::ranges::count(view_.visible, 1);
}

void CpuExecutor::bin() {
  cpu::bin(view_, takes("emit_pairs", "box") ? TileTest::box : TileTest::exact, bins_, sums_.first);
  outcome_.pairs = bins_.pair_count();
  enter(Stage::sort);
  sort_lists(bins_);
}

const Projection& CpuExecutor::projection(int layer) {
  if (layer == kColourLayer) return view_;
  recoloured_ = view_;
  parallel_each(count(), kSplatGrain, [&](size_t i) {
    if (recoloured_.visible[i] == 0) return;
    recoloured_.spots[i].colour =
        colour_in_layer(layer, state().splats.geometry(i), recoloured_.camera);
  });
  return recoloured_;
}

void CpuExecutor::blend(int layer) {
  const Projection& view = projection(layer);
  Frame& frame = frames_[layer];
  frame.arithmetic = takes("fast_math", "true") ? Arithmetic::fast : Arithmetic::exact;
  frame.background = background(layer);
  reshape(frame.image, view.camera.width, view.camera.height);
  frame.ends.resize(bins_.tile_count());
  make_scratch(frame.blocks, bins_.pair_count());
  run_tasks(bins_.tile_count(), [&](size_t tile) { kernels().blend({view, bins_, tile}, frame); });
}

void CpuExecutor::read_medians(const Medians& out) {
  parallel_each(count(), kSplatGrain, [&](size_t i) {
    if (view_.visible[i] != 0)
      view_.spots[i].colour = nearness_plane(state().splats.geometry(i), view_.camera, out.lead);
  });
  run_tasks(bins_.tile_count(), [&](size_t tile) { kernels().medians({view_, bins_, tile}, out); });
}

void CpuExecutor::photometric_loss() {
  outcome_.loss = loss_and_gradient(picture(kColourLayer), *photo_, task_.background,
                                    job_.objective.loss, &gradient_[kColourLayer]);
}

void CpuExecutor::blend_backward(int layer) {
  constexpr size_t kPairsATask = 32768;
  make_scratch(sums_.owners, bins_.pair_count());
  make_scratch(sums_.lines, bins_.pair_count());
  const auto disown = [&](Batch pairs) {
    std::fill_n(&sums_.owners[pairs.begin], pairs.end - pairs.begin, PairSums::kNobody);
  };
  run_batches(bins_.pair_count(), disown, kPairsATask);

  const Projection& view = projection(layer);
  const Frame& frame = frames_[layer];
  const bool walks_all = takes("raster_backward_range", "full_range");
  const bool observes = layer == kColourLayer && task_.step.observe;
  const Residual residual{&gradient_[layer], observes ? photo_.get() : nullptr};
  run_tasks(bins_.tile_count(), [&](size_t tile) {
    const int walked =
        walks_all ? static_cast<int>(bins_.list(tile).size()) : frame.ends[tile].used_entries;
    if (walked > 0) kernels().unwind({view, bins_, tile}, walked, frame, residual, sums_);
  });
  if (layer != kColourLayer) add_to_surface(layer, [&](size_t i) { return sums_of(i); });
}

std::optional<BlendSums<float>> CpuExecutor::sums_of(size_t splat) const {
  std::array<float, sizeof(BlendSums<float>) / sizeof(float)> total{};
  bool painted = false;
  for (size_t pair = sums_.first[splat]; pair < sums_.first[splat + 1]; ++pair) {
    if (sums_.owners[pair] == PairSums::kNobody) continue;
    painted = true;
    for (size_t k = 0; k < total.size(); ++k) total[k] += sums_.lines[pair].values[k];
  }
  return painted ? std::optional(std::bit_cast<BlendSums<float>>(total)) : std::nullopt;
}

void CpuExecutor::sum_pose_gradient() {
  std::vector<PoseGradient<double>> parts(batch_count(count()));
  run_batches(count(), [&](Batch batch) {
    parts[batch.index] = kernels().pose_gradient({state().splats, view_, sums_, surface()}, batch);
  });
  PoseGradient<double> total{};
  for (const PoseGradient<double>& part : parts) {
    total.turn += part.turn;
    total.shift += part.shift;
  }
  outcome_.loss.feedback.pose = total;
}

void CpuExecutor::write_gradients() {
  gradients_ = Splats(count(), state().splats.sh_degree);
  run_batches(count(), [&](Batch batch) {
    kernels().gradients({state().splats, view_, sums_, surface()}, batch, gradients_);
  });
}

void CpuExecutor::update() {
  const Objective& objective = job_.objective;
  const Descent descent{task_.step, objective, adam_at<float>(objective, task_.step),
                        frames_[kColourLayer].arithmetic};
  run_batches(count(), [&](Batch batch) {
    kernels().update({state().splats, view_, sums_, surface()}, descent, batch, state());
  });
}

TileLists CpuExecutor::read_tile_lists() {
  TileLists lists{bins_.offsets, {}};
  for (size_t i = 0; i < bins_.pair_count(); ++i) lists.splats.push_back(bins_.entries[i].splat);
  return lists;
}

// A pair takes as much when it is emitted as in its tile's list.
size_t CpuExecutor::pair_bytes() const {
  return bins_.entries.capacity() * (2 * sizeof(Entry) + sizeof(uint16_t)) +
         sums_.lines.size() * sizeof(SumsLine) + sums_.owners.capacity();
}

}  // namespace splat::cpu
