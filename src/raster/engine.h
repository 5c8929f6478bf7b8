#pragma once

#include <exception>
#include <functional>
#include <memory>

#include "raster/executor.h"

namespace splat {

struct Gradients {
  LossValue loss;
  Splats splats;
};

// A loss that the caller computes, beside those of the Objective.
struct ExtraLoss {
  struct Value {
    double loss = 0;
    LayerArrays<const float> gradients{};  // They must last until the next call.
  };

  // Fills the arrays with the step's layers, as the standard render draws them.
  using Draw = std::function<void(const LayerArrays<float>&)>;
  // Called before each step, with the step's camera.
  std::function<Value(const Step&, const Camera&, const Draw&)> evaluate;
};

// The losses of the steps that ran. If there were more, they have changed nothing.
struct StepsRun {
  std::vector<LossValue> losses;
  std::exception_ptr failure{};  // Of the next step's photo, or of its extra loss.
};

// Owns the splats, their optimiser state and the photos on one device. Steps, renders and edits are
// finished when they return. One thread at a time may use an engine.
class Engine {
 public:
  // `chosen` is the backend as it was asked for.
  Engine(EngineKind kind, const Backend& chosen, std::unique_ptr<Executor> executor);

  [[nodiscard]] EngineKind kind() const { return kind_; }
  // With nothing left on `auto` that this engine offers.
  [[nodiscard]] const Backend& backend() const { return executor_->options.backend(); }

  // Moments and statistics start at zero.
  void set_splats(const Splats& splats);
  Splats splats() { return device().splats(); }
  void restore(const TrainingState& state);
  TrainingState save() { return device().save(); }
  [[nodiscard]] size_t count() const { return executor_->count(); }
  // For densification.
  Population& population() { return device(); }

  // Steps name views by their place here. The photos stream if the aim needs their room, which also
  // depends on the objective.
  void set_views(std::span<const View> views, Aim aim = {});
  void set_objective(const Objective& objective);
  // Says that a step on this view is to come, so that its photo can be decoded meanwhile.
  void expect(int view) const;

  // Runs the steps in order and gives the loss of each.
  std::vector<LossValue> train(std::span<const Step> steps, const ExtraLoss& extra = {});
  // The same, for a caller that would keep the work that came before a failure.
  StepsRun try_train(std::span<const Step> steps, const ExtraLoss& extra);

  // The standard render at full precision, whatever the backend options say.
  Image render(const Camera& camera, Vec3f background);
  // The same picture in 8 bits, which is a third as much to fetch.
  Photo render_photo(const Camera& camera, Vec3f background);
  DepthMap render_depth(const Camera& camera);
  // For each pixel, the splat that takes it under half its light, and the depth at which its ray
  // meets that splat. Not for Vulkan.
  void render_medians(const Camera& camera, const Medians& out);

  [[nodiscard]] size_t peak_device_bytes() const { return executor_->peak_bytes(); }
  // The most splats that can train on the current views within the memory limit.
  [[nodiscard]] size_t splat_limit(int sh_degree) const {
    return executor_->splat_limit(sh_degree);
  }
  // What `train` has gathered so far with the option `profile` on.
  [[nodiscard]] Profile training_profile() const { return training_profile_; }

  // The rest is for tests and the bench.

  // The work of `render`, leaving the pictures on the device.
  void render_unread(std::span<const Camera> cameras, Vec3f background);
  // Those of the standard render's layers that have an array.
  void render_layers(const Camera& camera, Vec3f background, const LayerArrays<float>& layers);
  // One view through the training kernels, with all SH bands, no corrections and no update.
  Gradients gradients(int view, const LayerArrays<const float>& given = {});
  TileLists tile_lists(int view);
  // Trains like `train`, timing each stage.
  Profile profile(std::span<const Step> steps);
  // "option=variant" for each variant that has steered any work.
  [[nodiscard]] std::set<std::string> variants_run() const { return executor_->options.used(); }
  [[nodiscard]] std::set<std::string> kernels_launched() const {
    return executor_->kernels_launched();
  }

 private:
  Executor& device();
  [[nodiscard]] Job job_for(Work work, const Objective& objective,
                            const LayerArrays<const float>& given = {}) const;
  [[nodiscard]] Task task_for(const Step& step) const;
  [[nodiscard]] Task task_for(const Camera& camera, Vec3f background) const;
  void draw(std::span<const Task> tasks, uint32_t layers);
  void draw(const Task& task, const LayerArrays<float>& layers);
  void run_steps(std::span<const Step> steps, Job job, Profile* profile, StepsRun& run);

  EngineKind kind_;
  bool picks_photo_cache_;
  std::vector<View> views_;  // Before the executor, which refers to them.
  std::unique_ptr<Executor> executor_;
  bool masked_ = false;
  bool photos_are_resident_ = false;
  Objective objective_;
  Profile training_profile_;
};

}  // namespace splat
