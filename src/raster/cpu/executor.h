// Threads and vector kernels, in single precision. Results do not depend on the number of threads.
#pragma once

#include "raster/cpu/blending.h"
#include "raster/host/executor.h"

namespace splat::cpu {

class CpuExecutor : public HostExecutor<float> {
 public:
  using HostExecutor::HostExecutor;

  TileLists read_tile_lists() override;
  void read_medians(const Medians& out) override;
  // Of the last step.
  [[nodiscard]] const Projection& view() const { return view_; }
  // Empty if the splat painted nothing.
  [[nodiscard]] std::optional<BlendSums<float>> sums_of(size_t splat) const;

 private:
  void project() override;
  void bin() override;
  void blend(int layer) override;
  void photometric_loss() override;
  void blend_backward(int layer) override;
  void sum_pose_gradient() override;
  void write_gradients() override;
  void update() override;

  Image& picture(int layer) override { return frames_[layer].image; }
  [[nodiscard]] size_t bytes_per_splat() const override {
    return sizeof(Spot<float>) + sizeof(uint8_t) + sizeof(uint32_t);
  }
  [[nodiscard]] size_t pair_bytes() const override;
  // Whether the step is to take that variant. The standard render takes none.
  bool takes(std::string_view option, std::string_view variant);
  const Projection& projection(int layer);

  Projection view_;
  PairSums sums_;
  Bins bins_;
  std::array<Frame, kLayerCount> frames_;
  Projection recoloured_;
};

}  // namespace splat::cpu
