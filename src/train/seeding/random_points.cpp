#include <algorithm>
#include <optional>

#include "base/parallel.h"
#include "data/photo_source.h"
#include "train/seeding/seeding.h"

namespace splat {
namespace {

constexpr uint8_t kSolidAlpha = 128;

// Which blocks of a photo hold anything. Blocks keep thin parts, and keep the masks in cache.
struct Outline {
  Pinhole<float> camera{};  // In blocks.
  Raster<uint8_t> filled;

  Outline() = default;
  explicit Outline(const View& view) : camera(view.camera.as<float>()) {
    constexpr int kLongestSide = 256;
    const Pixels pixels = view.pixels();
    const Photo& photo = *pixels.photo;
    const int block = divide_up(greater(photo.width, photo.height), kLongestSide);
    filled = {divide_up(photo.width, block), divide_up(photo.height, block)};
    for (int y = 0; y < photo.height; ++y) {
      for (int column = 0, x = 0; column < filled.width; ++column) {
        uint8_t& cell = filled.at(column, y / block);
        for (const int end = lesser(x + block, photo.width); x < end; ++x) cell |= photo.at(x, y).a;
      }
    }
    for (float* length : {&camera.fx, &camera.fy, &camera.cx, &camera.cy}) {
      *length /= static_cast<float>(block);
    }
  }

  // Nothing if the point is outside the frame.
  [[nodiscard]] std::optional<bool> covers(Vec3f point) const {
    const Vec3f local = camera.from_world(point);
    const float x = camera.fx * local.x / local.z + camera.cx;
    const float y = camera.fy * local.y / local.z + camera.cy;
    const bool framed = local.z > 0 && x >= 0 && y >= 0 && x < static_cast<float>(filled.width) &&
                        y < static_cast<float>(filled.height);
    if (!framed) return std::nullopt;
    return filled.at(static_cast<int>(x), static_cast<int>(y)) != 0;
  }
};

// None if the photos have no transparent background.
std::vector<Outline> outlines_of(std::span<const View> views) {
  constexpr size_t kMaxOutlines = 48;
  constexpr size_t kOneEmptyBlockIn = 20;
  std::vector<View> chosen(lesser(views.size(), kMaxOutlines));
  for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = views[i * views.size() / chosen.size()];
  std::vector<Outline> outlines(chosen.size());
  for_each_photo(chosen, [&](size_t i) { outlines[i] = Outline(chosen[i]); });
  size_t empty = 0;
  size_t blocks = 0;
  for (const Outline& outline : outlines) {
    empty += std::ranges::count(outline.filled.pixels, 0);
    blocks += outline.filled.pixels.size();
  }
  if (empty * kOneEmptyBlockIn < blocks) outlines.clear();
  return outlines;
}

// Whether no outline rules the point out, and most of them frame it. `first` is left at the one
// that did rule it out, which will probably rule out the next point on the ray.
bool in_hull(std::span<const Outline> outlines, Vec3f point, size_t& first) {
  size_t framing = 0;
  for (size_t tried = 0; tried < outlines.size(); ++tried) {
    const std::optional<bool> covered = outlines[first].covers(point);
    if (covered == false) return false;
    framing += covered ? 1 : 0;
    if (++first == outlines.size()) first = 0;
  }
  return 2 * framing > outlines.size();
}

struct Ray {
  Vec3f origin, direction, colour;

  [[nodiscard]] Vec3f at(float distance) const { return origin + distance * direction; }
};

// Through a solid pixel, if a few tries find one.
std::optional<Ray> random_ray(const Camera& camera, const Photo& photo, Random random) {
  constexpr uint64_t kTries = 64;
  for (uint64_t attempt = 0; attempt < kTries; ++attempt) {
    const double x = static_cast<double>(random.at(2 * attempt).uniform()) * camera.width;
    const double y = static_cast<double>(random.at(2 * attempt + 1).uniform()) * camera.height;
    const Rgba8 pixel = photo.at(static_cast<int>(x), static_cast<int>(y));
    if (pixel.a < kSolidAlpha) continue;
    const Vec3d local{(x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy, 1};
    return Ray{camera.position().as<float>(), normalized(local * camera.rotation).as<float>(),
               composite<float>({pixel.r, pixel.g, pixel.b, 255}, {})};
  }
  return std::nullopt;
}

// Each through a random view. Those of one view are drawn together, so that it is decoded once.
std::vector<std::optional<Ray>> random_rays(std::span<const View> views, size_t count,
                                            Random random) {
  std::vector<std::vector<size_t>> by_view(views.size());
  for (size_t i = 0; i < count; ++i) by_view[random.at(i).bits % views.size()].push_back(i);
  std::vector<std::optional<Ray>> rays(count);
  for_each_photo(views, [&](size_t view) {
    if (by_view[view].empty()) return;
    const Pixels pixels = views[view].pixels();
    for (const size_t i : by_view[view]) {
      rays[i] = random_ray(views[view].camera, *pixels.photo, random.at(i));
    }
  });
  return rays;
}

// The hull lies outside the true surface wherever that is hollow, so points also go a little
// deeper.
std::optional<float> depth_in_hull(std::span<const Outline> outlines, const Ray& ray,
                                   const Layout& layout, Random random) {
  constexpr int kSamples = 160;
  constexpr float kReach = 0.6F;        // Either side of the centre, in camera distances.
  constexpr float kMeanSinking = 3.0F;  // In samples.
  const float middle = length(ray.origin - layout.centre.as<float>());
  const float reach = kReach * static_cast<float>(layout.distance);
  const float stride = 2 * reach / kSamples;
  const float start = greater(middle - reach, stride) + stride * random.at(0).uniform();
  size_t first = 0;
  for (int sample = 0; sample < kSamples; ++sample) {
    const float depth = start + stride * static_cast<float>(sample);
    if (!in_hull(outlines, ray.at(depth), first)) continue;
    const float deeper = depth - kMeanSinking * stride * std::log(random.at(1).uniform());
    return in_hull(outlines, ray.at(deeper), first) ? deeper : depth;
  }
  return std::nullopt;
}

// Log-normal about the distance to the centre: most near the subject, some far behind it.
float open_depth(const Layout& layout, Random random) {
  constexpr float kSpread = 0.35F;
  const float spread = random.normal3().x * kSpread;
  return static_cast<float>(layout.distance) * std::exp(spread > 0 ? 2 * spread : spread);
}

template <class Depth>
std::vector<Point> cast(std::span<const std::optional<Ray>> rays, Random random,
                        const Depth& depth_on) {
  std::vector<std::optional<Point>> drawn(rays.size());
  parallel_each(rays.size(), kSplatGrain, [&](size_t i) {
    const std::optional<Ray>& ray = rays[i];
    if (!ray) return;
    const std::optional<float> depth = depth_on(*ray, random.at(i));
    if (depth) drawn[i] = Point{ray->at(*depth), ray->colour};
  });
  std::vector<Point> points;
  points.reserve(rays.size());
  for (const std::optional<Point>& point : drawn) {
    if (point) points.push_back(*point);
  }
  return points;
}

}  // namespace

std::vector<Point> points_in_cube(const Layout& layout, size_t count, Random random) {
  // The Blender scenes' cube reaches 1.3 from its centre, with cameras 4.0311 away.
  const auto side = static_cast<float>(layout.distance * 2 * 1.3 / 4.0311);
  std::vector<Point> points(count);
  parallel_each(count, kSplatGrain, [&](size_t i) {
    const auto offset = [&](int axis) { return side * (random.at(i).at(axis).uniform() - 0.5F); };
    points[i] = {layout.centre.as<float>() + Vec3f{offset(0), offset(1), offset(2)},
                 {0.5F, 0.5F, 0.5F}};
  });
  return points;
}

std::vector<Point> points_from_photos(std::span<const View> views, const Layout& layout,
                                      size_t count, Random random) {
  const std::vector<std::optional<Ray>> rays = random_rays(views, count, random.at(0));
  if (const std::vector<Outline> outlines = outlines_of(views); !outlines.empty()) {
    std::vector<Point> points = cast(rays, random.at(1), [&](const Ray& ray, Random draw) {
      return depth_in_hull(outlines, ray, layout, draw);
    });
    // Alpha that masks out passers-by, rather than outlining a subject, leaves next to no hull.
    if (4 * points.size() >= count) return points;
  }
  return cast(rays, random.at(1),
              [&](const Ray& /*ray*/, Random draw) { return open_depth(layout, draw); });
}

}  // namespace splat
