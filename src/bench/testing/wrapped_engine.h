#pragma once

#include <memory>
#include <utility>

#include "engine/engine.h"

namespace splat::test {

// Passes every call on. A test overrides those that it wants to watch or spoil.
class WrappedEngine : public Engine {
 public:
  explicit WrappedEngine(std::unique_ptr<Engine> inner) : inner_(std::move(inner)) {}

  size_t count() const override { return inner_->count(); }
  Array measure(Quantity quantity) override { return inner_->measure(quantity); }
  Array combine(Operation operation, const Operand& a, const Operand& b) override {
    return inner_->combine(operation, a, b);
  }
  Array uniform(Random random) override { return inner_->uniform(random); }
  double sum(const Array& values) override { return inner_->sum(values); }
  Array top_k(const Array& scores, size_t k) override { return inner_->top_k(scores, k); }
  Array sample(const Array& weights, size_t draws, Random random) override {
    return inner_->sample(weights, draws, random);
  }
  void apply(const Edit& edit) override { inner_->apply(edit); }
  void fade(float factor, float ceiling) override { inner_->fade(factor, ceiling); }
  void sort_spatially(Vec3f centre, float radius) override {
    inner_->sort_spatially(centre, radius);
  }
  void clear_statistics() override { inner_->clear_statistics(); }

  EngineKind kind() const override { return inner_->kind(); }
  const Backend& backend() const override { return inner_->backend(); }
  void set_splats(const Splats& splats) override { inner_->set_splats(splats); }
  Splats splats() override { return inner_->splats(); }
  void restore(const TrainingState& state) override { inner_->restore(state); }
  TrainingState save() override { return inner_->save(); }
  void set_views(std::span<const View> views) override { inner_->set_views(views); }
  void set_objective(const Objective& objective) override { inner_->set_objective(objective); }
  std::vector<LossValue> train(std::span<const Step> steps) override {
    return inner_->train(steps);
  }
  Image render(const Camera& camera, Vec3f background) override {
    return inner_->render(camera, background);
  }
  void render_unread(std::span<const Camera> cameras, Vec3f background) override {
    inner_->render_unread(cameras, background);
  }
  Gradients gradients(int view) override { return inner_->gradients(view); }
  TileLists tile_lists(int view) override { return inner_->tile_lists(view); }
  Profile profile(std::span<const Step> steps) override { return inner_->profile(steps); }
  Profile training_profile() const override { return inner_->training_profile(); }
  std::set<std::string> variants_run() const override { return inner_->variants_run(); }
  size_t peak_device_bytes() const override { return inner_->peak_device_bytes(); }
  size_t splat_limit(int sh_degree) const override { return inner_->splat_limit(sh_degree); }

 private:
  std::unique_ptr<Engine> inner_;
};

}  // namespace splat::test
