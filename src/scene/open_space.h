// Where a camera may go: what the photos saw to be empty, and what a view from there is like.
#pragma once

#include <optional>
#include <span>

#include "raster/engine.h"

namespace splat {

// Of a small render. A blank wall is a few large splats, which only a render finds.
struct Glance {
  double covered = 0;  // The share of the picture.
  double clear = 0;    // The depth of its nearest parts,
  double depth = 0;    // and the median.
  double ragged = 0;   // The share in which depth jumps from pixel to pixel, as in foliage.
};

Glance glance_from(Engine& engine, const Camera& camera);

// The mean step in colour from one pixel of such a render to the next.
double detail_from(Engine& engine, const Camera& camera);

// The share of the picture that is hidden by splats within `reach` of the camera. Haze there hardly
// changes the depth, if what is behind it is far.
double hidden_within(const Splats& splats, const Camera& camera, double reach);

class OpenSpace {
 public:
  // The engine holds the model. Both must outlive this.
  OpenSpace(std::span<const View> views, Engine& engine)
      : views_(views), engine_(engine), seen_(views.size()) {}

  // Whether a camera saw past the point, or stood within `slack` of it, as a share of the depth
  // that was clear before that camera. Photographers seldom look where they stand.
  bool holds(Vec3d point, double slack);

 private:
  struct Seen {
    DepthMap map;
    double clear;  // As in a Glance.
  };

  const Seen& seen_by(size_t view);

  std::span<const View> views_;
  Engine& engine_;
  std::vector<std::optional<Seen>> seen_;
};

}  // namespace splat
