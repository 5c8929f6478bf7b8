// The per-splat ends of a step: projection before the raster, gradients and Adam after it.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "camera/camera.h"
#include "math/blend.h"
#include "math/projection.h"
#include "model/splats.h"
#include "raster/step.h"

namespace splat::reference {

struct Projected {
  Footprint<double> footprint;
  Vec3d colour;  // Not negative; a NaN becomes 0.
};

// The alpha of the footprint at its strongest point in the rectangle spanned by the tile's pixel
// centres is opacity · exp(-least_exponent).
inline double least_exponent(const Footprint<double>& footprint, int tile_x, int tile_y) {
  const Conic<double>& c = footprint.conic;
  const double left = tile_x * kTileSize + 0.5 - footprint.centre.x;
  const double top = tile_y * kTileSize + 0.5 - footprint.centre.y;
  const auto across = [&](double x) { return std::clamp(x, left, left + kTileSize - 1); };
  const auto down = [&](double y) { return std::clamp(y, top, top + kTileSize - 1); };
  const auto exponent = [&](double x, double y) {
    return 0.5 * (c.xx * x * x + c.yy * y * y) + c.xy * x * y;
  };
  // The minimum lies on the column or on the row that is nearest to the centre.
  const double column = across(0);
  const double row = down(0);
  return std::min(exponent(column, down(-c.xy * column / c.yy)),
                  exponent(across(-c.xy * row / c.xx), row));
}

// The exponent beyond which alpha is below kMinAlpha.
inline double exponent_limit(const Footprint<double>& footprint) {
  return std::log(footprint.opacity * (1 / kMinAlpha));
}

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
