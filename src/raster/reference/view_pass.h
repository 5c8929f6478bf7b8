// The per-splat ends of a step: projection before the raster, gradients and Adam after it.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "camera/camera.h"
#include "math/blend.h"
#include "model/splats.h"
#include "raster/step.h"

namespace splat::reference {

struct Projected {
  Footprint<double> footprint;
  Vec3d colour;  // Not negative; a NaN becomes 0.
};

// All splats as one camera sees them.
class ViewPass {
 public:
  static constexpr size_t kBytesPerSplat = sizeof(Projected) + sizeof(BlendSums<double>);

  void project(const Splats& splats, const Camera& camera, int sh_degree);

  [[nodiscard]] const Pinhole<double>& camera() const { return camera_; }
  [[nodiscard]] const std::vector<Projected>& projected() const { return projected_; }
  [[nodiscard]] size_t visible_count() const {
    return std::ranges::count_if(projected_,
                                 [](const auto& splat) { return splat.footprint.visible; });
  }
  // One for each splat. The raster fills them before any call below.
  std::vector<BlendSums<double>>& sums() { return sums_; }
  // Likewise, if there are other layers than the colour.
  void set_surface(std::span<const SurfaceGradient<double>> surface) { surface_ = surface; }

  // These take the splats that were projected.
  [[nodiscard]] PoseGradient<double> pose_gradient(const Splats& splats) const;
  [[nodiscard]] Splats gradients(const Splats& splats) const;
  void update(TrainingState& state, const Step& step, const Objective& objective) const;

 private:
  // Coefficient k has the gradient basis[k] · colour.
  struct Gradient {
    Geometry<double> geometry;
    Vec3d colour;
    ShBasis<double> basis;
  };
  [[nodiscard]] Gradient gradient(const Splats& splats, size_t i) const;
  [[nodiscard]] Geometry<double> footprint_backward(const Splats& splats, size_t i) const;

  Pinhole<double> camera_{};
  int sh_degree_ = 0;
  std::vector<Projected> projected_;
  std::vector<BlendSums<double>> sums_;
  std::span<const SurfaceGradient<double>> surface_;
};

}  // namespace splat::reference
