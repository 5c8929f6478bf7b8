// Small seeded scenes for the engines' tests.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "raster/devices.h"
#include "raster/reference/view_pass.h"

namespace splat::test {

class Draws {
 public:
  explicit Draws(uint64_t seed) : random_{seed} {}
  float between(float low, float high) {
    return low + (high - low) * random_.at(next_++).uniform();
  }
  Vec3f vector(float low, float high) {
    return {between(low, high), between(low, high), between(low, high)};
  }
  Quat<float> rotation() {
    return {between(-1, 1), between(-1, 1), between(-1, 1), between(-1, 1)};
  }

 private:
  Random random_;
  uint64_t next_ = 0;
};

// Looks at the origin from 4 away, with unequal focal lengths and an off-centre principal point.
// With no turn it lies along the world's axes.
inline Camera turned_camera(int width, int height, double turn) {
  const double focal = std::max(width, height);
  return {width,
          height,
          focal,
          1.1 * focal,
          0.48 * width,
          0.53 * height,
          rotation_matrix(Quat<double>{1, 0.3 * turn, turn, 0.2 * turn}),
          {0, 0, 4}};
}

// A splat as the scene's first camera sees it.
struct Spot {
  Vec2<float> pixel{};
  float depth = 4;
  Vec3f sigma{2, 3, 1.5F};  // In pixels.
  float opacity = 0.6F;
  Quat<float> rotation{0.9F, 0.3F, -0.2F, 0.4F};
};

struct Scene {
  Splats splats;
  std::vector<Camera> cameras;
  Objective objective{.background = {1, 0.5F, 0.125F}};
  std::vector<View> views;  // See `finished`.
  Draws draws{1};

  Scene(std::vector<Camera> all_cameras, int sh_degree)
      : splats(0, sh_degree), cameras(std::move(all_cameras)) {}

  // Gives it random colours, and returns its index.
  size_t add(const Spot& spot) {
    const Camera& camera = cameras.front();
    const Vec3d ray{(spot.pixel.x - camera.cx) / camera.fx, (spot.pixel.y - camera.cy) / camera.fy,
                    1};
    const Vec3d mean = (spot.depth * ray - camera.translation) * camera.rotation;
    const Vec3f scale = static_cast<float>(std::abs(spot.depth) / camera.fx) * spot.sigma;
    splats.means.push_back(mean.as<float>());
    splats.log_scales.push_back({std::log(scale.x), std::log(scale.y), std::log(scale.z)});
    splats.rotations.push_back(spot.rotation);
    splats.opacity_logits.push_back(logit(spot.opacity));
    splats.sh.push_back(draws.vector(-1.2F, 1.2F));
    for (int k = 1; k < sh_count(splats.sh_degree); ++k) {
      splats.sh.push_back(draws.vector(-0.1F, 0.1F));
    }
    return splats.size() - 1;
  }

  // Where `scatter` draws from, as lowest and highest.
  struct Ranges {
    Vec2<float> x, y;
    Vec2<float> sigma{0.5F, 4};
    Vec2<float> opacity{0.05F, 0.9F};
    Vec2<float> depth{3, 5};
  };

  // Depths are evenly spaced and shuffled, so that rounding cannot swap two splats.
  void scatter(size_t count, const Ranges& ranges) {
    constexpr size_t kShufflingPrime = 7919;
    const auto within = [&](Vec2<float> range) { return draws.between(range.x, range.y); };
    for (size_t i = 0; i < count; ++i) {
      const float rank =
          static_cast<float>(i * kShufflingPrime % count) / static_cast<float>(count);
      add({{within(ranges.x), within(ranges.y)},
           ranges.depth.x + rank * (ranges.depth.y - ranges.depth.x),
           draws.vector(ranges.sigma.x, ranges.sigma.y),
           within(ranges.opacity),
           draws.rotation()});
    }
  }

  Vec3f& constant_sh(size_t splat) { return splats.sh[splat * sh_count(splats.sh_degree)]; }
};

inline reference::ViewPass exact_projection(const Splats& splats, const Camera& camera) {
  reference::ViewPass pass;
  pass.project(splats, camera, splats.sh_degree);
  return pass;
}

// Whether rounding could decide if one of the footprint's fragments passes the cut at kMinAlpha.
inline bool grazes_the_cut(const Footprint<double>& footprint, const Camera& camera) {
  constexpr double kMargin = 1e-4;  // Single precision puts about 1e-5 into a small splat's alpha.
  if (!footprint.visible) return false;
  const auto pixel = [](double at, int size) {
    return static_cast<int>(clamped(at, 0.0, size - 1.0));
  };
  const Vec2<double> centre = footprint.centre;
  const Vec2<double> reach = footprint.reach;
  for (int y = pixel(centre.y - reach.y, camera.height);
       y <= pixel(centre.y + reach.y, camera.height); ++y) {
    for (int x = pixel(centre.x - reach.x, camera.width);
         x <= pixel(centre.x + reach.x, camera.width); ++x) {
      const double alpha = fragment_alpha(footprint.conic, footprint.opacity,
                                          {x + 0.5 - centre.x, y + 0.5 - centre.y});
      if (std::abs(alpha / kMinAlpha - 1) < kMargin) return true;
    }
  }
  return false;
}

// Fades splats a little until no fragment grazes the cut, so that tolerances can be tight.
inline void steer_clear_of_the_cut(Scene& scene) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const Camera& camera : scene.cameras) {
      const reference::ViewPass pass = exact_projection(scene.splats, camera);
      for (size_t i = 0; i < scene.splats.size(); ++i) {
        if (!grazes_the_cut(pass.projected()[i].footprint, camera)) continue;
        scene.splats.opacity_logits[i] -= 0.002F;
        changed = true;
      }
    }
  }
}

// A pattern that stays 0.1 from the render, because rounding would decide the sign of L1 at a small
// error. Beyond the leftmost quarter it is transparent wherever the render is plain background.
inline Photo photo_unlike(const Image& render, Vec3f background) {
  Photo photo(render.width, render.height);
  const auto wave = [](double phase) { return static_cast<uint8_t>(128 + 120 * std::sin(phase)); };
  for (int y = 0; y < render.height; ++y) {
    for (int x = 0; x < render.width; ++x) {
      Rgba8& pixel = photo.at(x, y);
      pixel = {wave(0.3 * x + 0.1 * y), wave(0.25 * y + 1), wave(0.2 * (x - y) + 2),
               static_cast<uint8_t>(y % 8 < 3 ? 200 : 255)};
      const Vec3f error = render.at(x, y) - composite(pixel, background);
      if (std::abs(error.x) < 0.1F) pixel.r ^= 128U;
      if (std::abs(error.y) < 0.1F) pixel.g ^= 128U;
      if (std::abs(error.z) < 0.1F) pixel.b ^= 128U;
      if (4 * x >= render.width && render.at(x, y) == background) pixel.a = 0;
    }
  }
  return photo;
}

// Gives every camera a photo.
inline Scene photographed(Scene scene) {
  const auto reference = make_engine({.kind = EngineKind::reference});
  reference->set_splats(scene.splats);
  const Vec3f background = scene.objective.background;
  for (const Camera& camera : scene.cameras) {
    const Image render = reference->render(camera, background);
    scene.views.push_back(
        {"view", camera, std::make_shared<Photo>(photo_unlike(render, background))});
  }
  return scene;
}

inline Scene finished(Scene scene) {
  steer_clear_of_the_cut(scene);
  return photographed(std::move(scene));
}

// Three views of different sizes, none a multiple of the tile. Among ordinary splats are some that
// are hidden, capped, clamped in colour, nearly transparent, beside the image and behind the
// camera.
inline Scene mixed_scene(int sh_degree = 3) {
  Scene scene({turned_camera(53, 37, 0.2), turned_camera(30, 45, -0.1), turned_camera(70, 19, 0.4)},
              sh_degree);
  scene.scatter(130, {.x = {-8, 50}, .y = {-8, 40}});
  scene.scatter(21,
                {.x = {0, 50}, .y = {0, 37}, .opacity = {0.002F, 0.012F}, .depth = {3.1F, 4.8F}});
  for (const float depth : {2.5F, 2.55F, 2.6F, 2.65F, 2.7F, 2.75F}) {
    scene.add({{12, 12}, depth, {6, 5, 5}, 0.95F});
  }
  scene.add({{12, 12}, 5.2F, {0.3F, 0.4F, 0.3F}});
  scene.add({{38.5F, 20.5F}, 2.4F, {5, 4, 6}, 0.999F});
  scene.constant_sh(scene.add({{25, 28}, 2.8F})).y = -4;
  scene.add({{-14, 25}, 2.9F, {7, 9, 8}});
  scene.scatter(40, {.x = {300, 400}, .y = {0, 37}});
  scene.scatter(5, {.x = {0, 53}, .y = {0, 37}, .depth = {-3, -2}});
  return finished(std::move(scene));
}

// One tile lists 20,000 splats, which are faint enough for the last to count.
inline Scene crowded_scene() {
  Scene scene({turned_camera(24, 20, 0.2)}, 0);
  scene.scatter(20000, {{1, 15}, {1, 15}, {0.2F, 0.7F}, {0.008F, 0.016F}});
  return finished(std::move(scene));
}

// Four depths among 300 splats, exactly equal in any precision.
inline Scene level_scene() {
  Scene scene({turned_camera(40, 33, 0)}, 1);
  scene.scatter(300, {.x = {0, 40}, .y = {0, 33}, .opacity = {0.05F, 0.5F}});
  for (Vec3f& mean : scene.splats.means) mean.z = std::floor(2 * mean.z) / 2;
  return finished(std::move(scene));
}

// View 0 has one tile. View 1 has 70, and nearly every splat covers them all.
inline Scene surging_scene() {
  Scene scene({turned_camera(16, 12, 0.2), turned_camera(160, 112, 0.2)}, 0);
  scene.scatter(4000, {{2, 14}, {2, 10}, {8, 16}, {0.5F, 0.9F}});
  return photographed(std::move(scene));
}

}  // namespace splat::test
