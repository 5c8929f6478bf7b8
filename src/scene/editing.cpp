#include "scene/editing.h"

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "scene/cutout.h"
#include "scene/floaters.h"
#include "scene/orbit.h"

namespace splat {
namespace {

using Spot = Vec2<double>;

// By the even-odd rule.
bool is_in_outline(std::span<const Spot> corners, Spot p) {
  bool inside = false;
  Spot a = corners.back();
  for (const Spot b : corners) {
    if ((a.y > p.y) != (b.y > p.y) && p.x < a.x + (b.x - a.x) * (p.y - a.y) / (b.y - a.y))
      inside = !inside;
    a = b;
  }
  return inside;
}

bool is_under_brush(std::span<const Spot> points, double radius, Spot p) {
  Spot a = points.front();
  for (const Spot b : points) {
    const Vec3d leg{b.x - a.x, b.y - a.y, 0};
    const Vec3d offset{p.x - a.x, p.y - a.y, 0};
    const Vec3d gap =
        offset - clamped(dot(offset, leg) / greater(dot(leg, leg), 1e-30), 0.0, 1.0) * leg;
    if (dot(gap, gap) <= radius * radius) return true;
    a = b;
  }
  return false;
}

class Applying {
 public:
  Applying(Edited& edited, const Original& original) : edited_(edited), original_(original) {}

  void operator()(const edits::Crop& crop) {
    drop_where([&](Vec3d centre) {
      return ((!crop.box || crop.box->holds(centre)) && (!crop.ball || crop.ball->holds(centre))) ==
             crop.invert;
    });
    edited_.is_cut = edited_.is_cut || !crop.invert;
  }

  void operator()(const edits::Delete& selection) {
    for (const edits::Stroke& stroke : selection.strokes) {
      const Camera camera = camera_at(stroke.view, 1, 1);
      const auto across = std::ranges::minmax(stroke.points, {}, &Spot::x);
      const auto down = std::ranges::minmax(stroke.points, {}, &Spot::y);
      drop_where([&](Vec3d centre) {
        const Vec3d local = camera.from_world(centre);
        const Spot p{camera.fx * local.x / local.z, camera.fy * local.y / local.z};
        const double outside =
            std::max({across.min.x - p.x, p.x - across.max.x, down.min.y - p.y, p.y - down.max.y});
        if (local.z <= 0 || outside > stroke.radius) return false;
        return stroke.radius > 0 ? is_under_brush(stroke.points, stroke.radius, p)
                                 : is_in_outline(stroke.points, p);
      });
    }
  }

  void operator()(edits::DropFaint faint) {
    drop([&](size_t i) {
      return sigmoid<double>(original_.splats.opacity_logits[i]) < faint.min_opacity;
    });
  }

  void operator()(edits::DropSky /*edit*/) {
    if (!original_.sky.exists()) throw UsageError("the model has no marked sky to leave out");
    drop([&](size_t i) { return original_.sky.holds(original_.splats.means[i]); });
    edited_.sky = {};
  }

  void operator()(edits::DropFloaters /*edit*/) {
    const std::vector<bool> floaters =
        find_floaters(original_.splats, original_.sky, original_.site.views);
    drop([&](size_t i) { return floaters[i]; });
  }

  void operator()(edits::CutOut /*edit*/) {
    if (original_.site.views.empty())
      throw UsageError("cutting out the subject needs a run, and the cameras of its dataset");
    const Cutout cutout = cut_out(original_.splats, original_.site.views, edited_.world.up);
    drop([&](size_t i) { return cutout.dropped[i]; });
    edited_.sky = {};
    edited_.is_cut = true;
    edited_.world.recentre(cutout.foot);
  }

  void operator()(edits::UseWorld /*edit*/) {
    if (edited_.world.source == World::Source::none)
      throw UsageError(
          "only a run has a world frame, and it needs its cameras for one; turn any other model "
          "with --upright");
    edited_.is_in_world = true;
  }

  void operator()(const edits::Level& level) {
    const auto [a, b, c] = level.points;
    const Vec3d area = cross(b - a, c - a);
    const Vec3d up = std::copysign(1.0, dot(area, level.above - a)) * normalized(area);
    World& world = edited_.world;
    const Vec3d over = world.source == World::Source::none ? (1.0 / 3) * (a + b + c) : world.centre;
    world.recentre(over - dot(over - a, up) * up);
    world.up = up;
    world.forward = across(up, world.forward);
    world.has_ground = true;
    world.source = World::Source::edits;
    edited_.is_in_world = true;
  }

  void operator()(const edits::Distance& distance) {
    const double scale = distance.metres / length(distance.points[0] - distance.points[1]);
    if (!(scale >= 1e-6 && scale <= 1e6))
      throw usage_error("that distance would scale the model by {:.3g}", scale);
    edited_.world.metres_per_unit = scale;
    edited_.is_in_world = true;
  }

  void operator()(const edits::Start& start) { edited_.start = start.view; }

 private:
  template <class Test>
  void drop(const Test& is_dropped) {
    std::vector<bool>& dropped = edited_.dropped;
    std::vector<char> marks(dropped.size());
    parallel_each(marks.size(), kSplatGrain,
                  [&](size_t i) { marks[i] = static_cast<char>(dropped[i] || is_dropped(i)); });
    dropped.assign(marks.begin(), marks.end());
  }

  template <class Test>
  void drop_where(const Test& is_dropped) {
    drop([&](size_t i) { return is_dropped(original_.splats.means[i].as<double>()); });
  }

  Edited& edited_;
  const Original& original_;
};

}  // namespace

void Edited::apply(const edits::Edit& edit, const Original& original) {
  std::visit(Applying(*this, original), edit);
}

size_t Edited::kept() const { return std::count(dropped.begin(), dropped.end(), false); }

}  // namespace splat
