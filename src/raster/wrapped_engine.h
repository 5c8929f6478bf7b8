#pragma once

#include <memory>
#include <utility>

#include "raster/engine.h"

namespace splat {

// Passes every call on. A subclass overrides those that it wants to watch or change.
class WrappedEngine : public Engine {
 public:
  explicit WrappedEngine(std::unique_ptr<Engine> inner) : inner_(std::move(inner)) {}

  size_t count() const override { return inner().count(); }
  Array measure(Quantity quantity) override { return inner().measure(quantity); }
  Array combine(Operation operation, const Operand& a, const Operand& b) override {
    return inner().combine(operation, a, b);
  }
  Array uniform(Random random) override { return inner().uniform(random); }
  double sum(const Array& values) override { return inner().sum(values); }
  Array top_k(const Array& scores, size_t k) override { return inner().top_k(scores, k); }
  Array sample(const Array& weights, size_t draws, Random random) override {
    return inner().sample(weights, draws, random);
  }
  void apply(const Edit& edit) override { inner().apply(edit); }
  void fade(float factor, float ceiling) override { inner().fade(factor, ceiling); }
  void sort_spatially(Vec3f centre, float radius) override {
    inner().sort_spatially(centre, radius);
  }
  void clear_statistics() override { inner().clear_statistics(); }

  EngineKind kind() const override { return inner().kind(); }
  const Backend& backend() const override { return inner().backend(); }
  void set_splats(const Splats& splats) override { inner().set_splats(splats); }
  Splats splats() override { return inner().splats(); }
  void restore(const TrainingState& state) override { inner().restore(state); }
  TrainingState save() override { return inner().save(); }
  void set_views(std::span<const View> views) override { inner().set_views(views); }
  void set_objective(const Objective& objective) override { inner().set_objective(objective); }
  std::vector<LossValue> train(std::span<const Step> steps) override {
    return inner().train(steps);
  }
  Image render(const Camera& camera, Vec3f background) override {
    return inner().render(camera, background);
  }
  Photo render_photo(const Camera& camera, Vec3f background) override {
    return inner().render_photo(camera, background);
  }
  DepthMap render_depth(const Camera& camera) override { return inner().render_depth(camera); }
  void render_unread(std::span<const Camera> cameras, Vec3f background) override {
    inner().render_unread(cameras, background);
  }
  Gradients gradients(int view) override { return inner().gradients(view); }
  TileLists tile_lists(int view) override { return inner().tile_lists(view); }
  Profile profile(std::span<const Step> steps) override { return inner().profile(steps); }
  Profile training_profile() const override { return inner().training_profile(); }
  std::set<std::string> variants_run() const override { return inner().variants_run(); }
  size_t peak_device_bytes() const override { return inner().peak_device_bytes(); }
  size_t splat_limit(int sh_degree) const override { return inner().splat_limit(sh_degree); }

 protected:
  // Every call goes through this first.
  virtual Engine& inner() const { return *inner_; }

 private:
  std::unique_ptr<Engine> inner_;
};

}  // namespace splat
