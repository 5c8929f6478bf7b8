#pragma once

#include <chrono>

#include "raster/comparison.h"
#include "raster/devices.h"
#include "raster/host/splat_store.h"
#include "raster/host/view_pass.h"

namespace splat {

// Charges the time since the last lap to a stage. Without a profile it reads no clock.
class StageClock {
 public:
  explicit StageClock(Profile* profile = nullptr)
      : profile_(profile), last_(profile == nullptr ? Clock::time_point{} : Clock::now()) {}

  void lap(Stage stage) {
    if (profile_ == nullptr) return;
    const Clock::time_point now = Clock::now();
    profile_->stage_seconds[static_cast<size_t>(stage)] +=
        std::chrono::duration<double>(now - last_).count();
    last_ = now;
  }
  void count_pairs(size_t pairs) {
    if (profile_ != nullptr) profile_->pairs += pairs;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Profile* profile_;
  Clock::time_point last_;
};

// An engine that computes in T on the host. `Pass` does the work on single splats, and a subclass
// supplies the raster and the loss.
template <class T, class Pass = ViewPass<T>>
class HostEngine : public SplatStore {
 public:
  explicit HostEngine(const EngineRequest& request);

  [[nodiscard]] EngineKind kind() const final { return kind_; }
  [[nodiscard]] const Backend& backend() const final { return backend_; }
  void set_views(std::span<const View> views) final;
  void set_objective(const Objective& objective) final;
  std::vector<LossValue> train(std::span<const Step> steps) final;
  Image render(const Camera& camera, Vec3f background) final;
  Photo render_photo(const Camera& camera, Vec3f background) final;
  DepthMap render_depth(const Camera& camera) final;
  void render_unread(std::span<const Camera> cameras, Vec3f background) final;
  Gradients gradients(int view) final;
  TileLists tile_lists(int view) final;
  Profile profile(std::span<const Step> steps) final;
  [[nodiscard]] Profile training_profile() const final { return training_profile_; }
  [[nodiscard]] std::set<std::string> variants_run() const final { return variants_run_; }
  [[nodiscard]] size_t peak_device_bytes() const final;
  [[nodiscard]] size_t splat_limit(int sh_degree) const final;

 protected:
  // The standard render.
  virtual Image draw(Pass& pass, Vec3f background) = 0;
  virtual TileLists list_tiles(Pass& pass) = 0;
  // Draws, compares with the photo and fills the pass's sums. Those that only statistics read may
  // be left out unless the step observes.
  virtual LossValue differentiate(Pass& pass, const Photo& photo, const Comparison<T>& comparison,
                                  const Loss& loss, bool observe, StageClock& clock) = 0;
  // What the raster holds for pairs of a splat and a tile.
  [[nodiscard]] virtual size_t pair_bytes() const = 0;

  // Whether that variant is the chosen one. Ask only where the answer picks the code to run.
  bool runs(const std::string& option, const std::string& variant);

 private:
  void project_view(const Step& step);
  LossValue differentiate_view(const Step& step, Objective objective, StageClock& clock);
  std::vector<LossValue> run_steps(std::span<const Step> steps, Profile* profile);

  EngineKind kind_;
  Backend backend_;
  size_t memory_limit_;
  std::vector<View> views_;
  bool masked_ = false;
  Objective objective_;
  Pass pass_;
  Profile training_profile_;
  std::set<std::string> variants_run_;
  size_t view_bytes_ = 0;
  size_t peak_bytes_ = 0;
};

}  // namespace splat
