#pragma once

#include "raster/engine.h"

namespace splat {

// The part of an engine that keeps splats in host memory and edits their population.
class SplatStore : public Engine {
 public:
  void set_splats(const Splats& splats) final;
  Splats splats() final { return state_.splats; }
  void restore(const TrainingState& state) final;
  TrainingState save() final { return state_; }

  [[nodiscard]] size_t count() const final { return state_.splats.size(); }
  Array measure(Quantity quantity) final;
  Array combine(Operation operation, const Operand& a, const Operand& b) final;
  Array uniform(Random random) final;
  double sum(const Array& values) final;
  Array top_k(const Array& scores, size_t k) final;
  Array sample(const Array& weights, size_t draws, Random random) final;
  void apply(const Edit& edit) final;
  void fade(float factor, float ceiling) final;
  void sort_spatially(Vec3f centre, float radius) final;
  void clear_statistics() final;

 protected:
  TrainingState& state() { return state_; }
  [[nodiscard]] int model_degree() const { return state_.splats.sh_degree; }

 private:
  TrainingState state_;
};

}  // namespace splat
