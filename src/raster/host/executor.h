#pragma once

#include <functional>
#include <optional>

#include "raster/devices.h"
#include "raster/host/splat_store.h"

namespace splat {

// Runs steps on the host, in T. It has the image stages and the loss terms; a subclass supplies the
// rasteriser, the photometric loss and the optimiser.
template <class T>
class HostExecutor : public SplatStore, protected Kernels {
 public:
  explicit HostExecutor(const EngineRequest& request);

  void set_views(std::span<const View> views, bool resident) final;
  std::vector<Outcome> run(const Job& job, std::span<const Task> tasks) override;
  void read(int layer, float* values) final;
  Photo read_photo() final;
  Splats read_gradients() final { return std::move(gradients_); }
  [[nodiscard]] size_t peak_bytes() const final;
  [[nodiscard]] size_t splat_limit(int sh_degree) const final;

  // For each splat of the last step; empty if it drew only the colour.
  [[nodiscard]] std::span<const SurfaceGradient<T>> surface() const { return surface_; }

 protected:
  using Picture = Raster<Vec3<T>>;

  virtual Picture& picture(int layer) = 0;
  // What the rasteriser holds for each splat, and for all pairs of a splat and a tile.
  [[nodiscard]] virtual size_t bytes_per_splat() const = 0;
  [[nodiscard]] virtual size_t pair_bytes() const = 0;

  void enter(Stage stage) final;
  void run_stages() final;
  void weigh_by_trust() final;
  void run_stages_backward() final;
  void take_given(int layer) final;

  [[nodiscard]] Vec3f background(int layer) const {
    return layer == kColourLayer ? task_.background : Vec3f{};
  }
  // After blend_backward of a layer other than the colour. `sums_of` is empty for a splat that
  // painted nothing.
  void add_to_surface(int layer, const std::function<std::optional<BlendSums<T>>(size_t)>& sums_of);

  // The step in hand.
  Job job_;
  Task task_{};
  std::shared_ptr<const Photo> photo_;
  std::array<Picture, kLayerCount> gradient_;  // Of the mean loss.
  Outcome outcome_;
  Splats gradients_;

 private:
  [[nodiscard]] Pixel<T> pixel(const Pinhole<T>& camera, int x, int y) const;
  [[nodiscard]] StageValues<T> stage_parameters() const;
  Rendered<T> rendered(int x, int y);
  void end_stage();

  size_t memory_limit_;
  size_t most_pixels_ = 0;
  size_t peak_bytes_ = 0;
  std::span<const View> views_;
  Picture render_;  // The colour before the image stages.
  Feedback brightness_;
  std::vector<SurfaceGradient<T>> surface_;
  std::optional<Stage> stage_;
  double stage_began_ = 0;
};

}  // namespace splat
