#pragma once

#include "raster/executor.h"

namespace splat {

// The part of an executor that keeps splats in host memory and edits their population.
class SplatStore : public Executor {
 public:
  using Executor::Executor;

  [[nodiscard]] int sh_degree() const final { return state_.splats.sh_degree; }
  void set_splats(const Splats& splats) final;
  Splats splats() final { return state_.splats; }
  void restore(const TrainingState& state) final;
  TrainingState save() final { return state_; }

  [[nodiscard]] size_t count() const final { return state_.splats.size(); }
  Array measure(Quantity quantity) final;
  Array distances(Vec3f from) final;
  Array combine(Operation operation, const Operand& a, const Operand& b) final;
  Array uniform(Random random) final;
  double sum(const Array& values) final;
  Array top_k(const Array& scores, size_t k) final;
  Array sample(const Array& weights, size_t draws, Random random) final;
  void apply(const Edit& edit) final;
  void fade(float factor, float ceiling, const Array& spared) final;
  void sort_spatially(Vec3f centre, float radius) final;
  void clear_statistics() final;

  // With no moments or statistics, so only for drawing and for gradients.
  void set_splats_alone(Splats splats) { state_ = {.splats = std::move(splats)}; }
  TrainingState& state() { return state_; }

 private:
  struct Origin {
    size_t source;
    bool keeps_moments;
  };

  // Replaces the splats by copies of those.
  void regroup(std::span<const Origin> origins);

  TrainingState state_;
  Splats spare_;  // Only its memory matters.
};

}  // namespace splat
