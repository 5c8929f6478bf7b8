// The per-splat ends of a step: projection before the raster, gradients and Adam after it.
#pragma once

#include <algorithm>
#include <vector>

#include "camera/camera.h"
#include "math/blend.h"
#include "model/splats.h"
#include "raster/step.h"

namespace splat {

template <class T>
struct Projected {
  Footprint<T> footprint;
  Vec3<T> colour;  // Not negative; a NaN becomes 0.
};

// All splats as one camera sees them. T is double.
template <class T>
class ViewPass {
 public:
  static constexpr size_t kBytesPerSplat = sizeof(Projected<T>) + sizeof(BlendSums<T>);

  void project(const Splats& splats, const Camera& camera, int sh_degree);
  void colour_by_depth();

  [[nodiscard]] const Pinhole<T>& camera() const { return camera_; }
  [[nodiscard]] const std::vector<Projected<T>>& projected() const { return projected_; }
  [[nodiscard]] size_t visible_count() const {
    return std::ranges::count_if(projected_,
                                 [](const auto& splat) { return splat.footprint.visible; });
  }
  // One for each splat. The raster fills them before any call below.
  std::vector<BlendSums<T>>& sums() { return sums_; }

  // These take the splats that were projected.
  [[nodiscard]] PoseGradient<double> pose_gradient(const Splats& splats) const;
  [[nodiscard]] Splats gradients(const Splats& splats) const;
  void update(TrainingState& state, const Step& step, const Objective& objective) const;

 private:
  // Coefficient k has the gradient basis[k] · colour.
  struct Gradient {
    Geometry<T> geometry;
    Vec3<T> colour;
    ShBasis<T> basis;
  };
  [[nodiscard]] Gradient gradient(const Splats& splats, size_t i) const;
  [[nodiscard]] Geometry<T> footprint_backward(const Splats& splats, size_t i) const;

  Pinhole<T> camera_{};
  int sh_degree_ = 0;
  std::vector<Projected<T>> projected_;
  std::vector<BlendSums<T>> sums_;
};

}  // namespace splat
