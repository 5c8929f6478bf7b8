// Which splats a camera sees, and how much of each. It is drawn on the host whatever the device, so
// that an edit gives the same file everywhere.
#pragma once

#include <atomic>
#include <functional>
#include <span>

#include "data/dataset.h"
#include "model/splats.h"

namespace splat {

// With about this many pixels.
Camera small_camera(const Camera& camera, double pixels);
// Likewise up to `count` of the views' cameras, evenly chosen.
std::vector<Camera> small_cameras(std::span<const View> views, size_t count, double pixels);

// These splats, without their colours.
Splats shapes_of(const Splats& splats, std::span<const uint32_t> which);

class Sight {
 public:
  // The splats must outlive this.
  Sight(const Splats& splats, const Camera& camera);

  struct Picture {
    Raster<float> depth;  // Where half of the light has been stopped, or infinite.
    Photo colours;        // With no view-dependent part, over black.
  };
  [[nodiscard]] Picture picture() const;

  // What `visit(splat, weight)` is told of each splat that shows: the sum of its compositing
  // weights, each times its pixel's worth.
  void weigh(const Raster<float>& worth, const std::function<void(uint32_t, float)>& visit) const;

 private:
  struct Seen {
    Vec2<float> centre, reach;
    Conic<float> conic;
    float opacity, depth;
    uint32_t splat;
  };

  template <class Paint>
  void draw(const Seen& seen, Raster<float>& light, const Paint& paint) const;

  const Splats& splats_;
  int width_, height_;
  std::vector<Seen> seen_;  // Nearest first.
};

// A sum for each splat, which is the same in whatever order threads add to it.
class Tally {
 public:
  explicit Tally(size_t count) : sums_(count) {}

  void add(size_t splat, double value) {
    sums_[splat].fetch_add(std::llround(value * kSteps), std::memory_order_relaxed);
  }
  double operator[](size_t splat) const { return static_cast<double>(sums_[splat]) / kSteps; }

 private:
  static constexpr double kSteps = 1 << 24;
  std::vector<std::atomic<int64_t>> sums_;
};

}  // namespace splat
