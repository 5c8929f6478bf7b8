#include "run/overview.h"

#include <numbers>

#include "base/parallel.h"

namespace splat {
namespace {

constexpr int kPanelSide = 600;

// A square of the picture.
class Panel {
 public:
  // The angles are in degrees. `pitch` is that of looking down.
  Panel(Photo& picture, int left, float yaw, float pitch, const Sketch& sketch)
      : picture_(picture), left_(left), sketch_(sketch) {
    yaw *= std::numbers::pi_v<float> / 180;
    pitch *= std::numbers::pi_v<float> / 180;
    const Vec3f right{std::cos(yaw), 0, std::sin(yaw)};
    const Vec3f ahead{-right.z, 0, right.x};
    const Vec3f down = Vec3f{0, std::cos(pitch), 0} - std::sin(pitch) * ahead;
    // The corners of a box that is seen at a slant are mostly empty, but may hold cameras.
    float reach = greater(length(sketch.reach * right), length(sketch.reach * down));
    for (const Frustum& camera : sketch.cameras) {
      if (length(camera.apex) > 1.01F) continue;
      for (const Vec3f at : camera.corners)
        reach = std::max({reach, std::fabs(dot(at, right)), std::fabs(dot(at, down))});
    }
    const float scale = 0.47F * kPanelSide / reach;
    axes_ = {scale * right, scale * down, cross(right, down)};
  }

  void draw() {
    draw_points(sketch_.points);
    for (const auto& [apex, corners, colour] : sketch_.cameras) {
      for (size_t i = 0; i < corners.size(); ++i) {
        line(axes_ * apex, axes_ * corners[i], colour);
        line(axes_ * corners[i], axes_ * corners[(i + 1) % corners.size()], colour);
      }
    }
  }

 private:
  void draw_points(std::span<const Point> points) {
    // Far ones first, in a few layers, which costs less than sorting them.
    std::array<std::vector<Point>, 32> layers;
    for (const auto& [position, colour] : points) {
      const Vec3f at = axes_ * position;
      if (!is_inside(at)) continue;
      layers[static_cast<size_t>(clamped(16 * (1 - at.z), 0.0F, 31.0F))].push_back({at, colour});
    }
    const float ink = clamped(300 / std::sqrt(static_cast<float>(points.size())), 1.0F, 4.0F);
    for (const std::vector<Point>& layer : layers) {
      for (const auto& [at, colour] : layer) spot(at, colour, ink);
    }
  }

  void line(Vec3f from, Vec3f to, Vec3f colour) {
    if (!is_inside(from) || !is_inside(to)) return;
    const Vec3f along = to - from;
    const int steps = 1 + static_cast<int>(std::hypot(along.x, along.y));
    for (int i = 0; i < steps; ++i) {
      spot(from + (static_cast<float>(i) / static_cast<float>(steps)) * along, colour, 1);
    }
  }

  static bool is_inside(Vec3f at) {
    constexpr float kLimit = 0.5F * kPanelSide - 3;
    return std::fabs(at.x) < kLimit && std::fabs(at.y) < kLimit;
  }

  // Shares a pixel's worth of colour, times `ink`, among the four nearest.
  void spot(Vec3f at, Vec3f colour, float ink) {
    const float x = at.x + 0.5F * kPanelSide;
    const float y = at.y + 0.5F * kPanelSide;
    for (int corner = 0; corner < 4; ++corner) {
      const int column = static_cast<int>(x) + corner % 2;
      const int row = static_cast<int>(y) + corner / 2;
      const float share = ink * (1 - std::fabs(x - static_cast<float>(column))) *
                          (1 - std::fabs(y - static_cast<float>(row)));
      Rgba8& pixel = picture_.at(left_ + column, row);
      const Vec3f under = composite(pixel, Vec3f{});
      pixel = to_rgba8(under + lesser(share, 1.0F) * (colour - under));
    }
  }

  Photo& picture_;
  int left_;
  const Sketch& sketch_;
  Mat3<float> axes_{};  // To pixels from the middle, and depth.
};

}  // namespace

Photo overview_of(const Sketch& sketch) {
  Photo picture(2 * kPanelSide, kPanelSide, {16, 18, 22, 255});
  std::array panels{Panel(picture, 0, 0, 90, sketch), Panel(picture, kPanelSide, 35, 20, sketch)};
  parallel_each(panels.size(), [&](size_t i) { panels[i].draw(); });
  for (int y = 0; y < kPanelSide; ++y) picture.at(kPanelSide, y) = {45, 51, 61, 255};
  return picture;
}

}  // namespace splat
