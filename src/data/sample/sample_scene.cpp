#include "data/sample/sample_scene.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "data/pixel_sum.h"
#include "data/sample/sample_shapes.h"

namespace splat {
namespace {

using sample::Ray;
using sample::Solid;
using sample::Span;
using enum Solid::Kind;

// Colours here are linear light.
constexpr Vec3f kCream{0.85F, 0.78F, 0.62F};
constexpr Vec3f kSlate{0.16F, 0.25F, 0.34F};
constexpr Vec3f kWalnut{0.25F, 0.10F, 0.04F};
constexpr Vec3f kRed{0.72F, 0.04F, 0.03F};
constexpr Vec3f kAmber{0.90F, 0.45F, 0.03F};
constexpr Vec3f kTeal{0.02F, 0.42F, 0.38F};
constexpr Vec3f kBlue{0.04F, 0.16F, 0.65F};
constexpr Vec3f kSunlight{0.80F, 0.74F, 0.64F};
constexpr Vec3f kSkylight{0.40F, 0.44F, 0.52F};
constexpr Vec3f kToSun{0.36F, -0.48F, 0.80F};
constexpr float kSunWidth = 0.16F;  // In radians.
constexpr float kTableTop = -0.3F;

Vec3f mix(Vec3f a, Vec3f b, float t) { return a + t * (b - a); }

// Turns from `a` to `b` as `value` goes from -1 to 1.
Vec3f blend(Vec3f a, Vec3f b, float value) {
  const float t = clamped(0.5F + 0.5F * value, 0.0F, 1.0F);
  return mix(a, b, t * t * (3 - 2 * t));
}

// Paints take a point relative to the solid's centre.
Vec3f chequers(Vec3f p) {
  const auto wave = [](float t) { return clamped(5 * std::sin(8 * t), -1.0F, 1.0F); };
  const Vec3f squares = blend(kSlate, kCream, wave(p.x) * wave(p.y));
  return blend(squares, kWalnut, 50 * (std::sqrt(p.x * p.x + p.y * p.y) - 1.08F));
}
Vec3f stripes(Vec3f p) { return blend(kCream, kBlue, 2.5F * std::sin(22 * (p.z + 0.5F * p.x))); }
Vec3f spots(Vec3f p) {
  const float from_axis = dot(p, p) - largest(p * p);
  return blend(kCream, kTeal, 45 * (std::sqrt(from_axis) - 0.13F));
}
template <const Vec3f& Colour>
Vec3f plain(Vec3f /*p*/) {
  return Colour;
}

struct Object {
  Solid solid;
  Vec3f (*paint)(Vec3f);
  float gloss;
};

// The table comes first. It is below the rest, so it shades nothing.
constexpr std::array<Object, 7> kObjects{{
    {{kCylinder, {0, 0, kTableTop - 0.06F}, 1.2F, 0.06F}, chequers, 0},
    {{kSphere, {-0.3F, 0.32F, kTableTop + 0.45F}, 0.45F, 0.45F}, plain<kRed>, 1},
    {{kSphere, {0.12F, -0.6F, kTableTop + 0.27F}, 0.27F, 0.27F}, stripes, 0.3F},
    {{kBox, {0.56F, 0.2F, kTableTop + 0.24F}, 0.24F, 0.24F}, spots, 0},
    {{kSphere, {0.56F, 0.2F, kTableTop + 0.65F}, 0.17F, 0.17F}, plain<kAmber>, 0.7F},
    {{kCylinder, {-0.62F, -0.45F, kTableTop + 0.08F}, 0.22F, 0.08F}, plain<kAmber>, 0},
    {{kCylinder, {-0.62F, -0.45F, kTableTop + 0.26F}, 0.13F, 0.1F}, plain<kTeal>, 0},
}};
constexpr auto kToys = std::span(kObjects).subspan<1>();

struct Hit {
  const Object* object = nullptr;
  Vec3f point{};
  Vec3f normal{};
};

Hit first_hit(const Ray& ray) {
  Hit hit;
  float nearest = sample::kNever;
  for (const Object& object : kObjects) {
    const Span span = object.solid.span(ray);
    if (!span.is_hit() || span.enter >= nearest) continue;
    nearest = span.enter;
    hit = {&object, ray.origin + nearest * ray.direction, span.normal};
  }
  return hit;
}

bool is_shadowed(const Hit& hit, Vec3f to_sun) {
  return std::ranges::any_of(kToys, [&](const Object& toy) {
    return &toy != hit.object && toy.solid.span({hit.point, to_sun}).is_hit();
  });
}

// The share of the sky that a point sees, with each toy taken for a sphere.
float open_sky(const Hit& hit) {
  float open = 0.75F + 0.25F * hit.normal.z;
  for (const Object& toy : kToys) {
    if (&toy == hit.object) continue;
    const Vec3f offset = toy.solid.centre - hit.point;
    const float squared = dot(offset, offset);
    const float facing = greater(0.0F, dot(hit.normal, offset)) / std::sqrt(squared);
    open *= 1 - lesser(0.85F, facing * toy.solid.radius * toy.solid.radius / squared);
  }
  return open;
}

// `jitter` picks a point on the sun, from -0.5 to 0.5 each way.
Vec3f shade(const Hit& hit, Vec3f direction, Vec2<float> jitter) {
  const Vec3f to_sun = normalized(kToSun + kSunWidth * Vec3f{jitter.x, jitter.y, 0});
  const float facing = dot(hit.normal, to_sun);
  const float sun = facing > 0 && !is_shadowed(hit, to_sun) ? facing : 0;
  const Object& object = *hit.object;
  const Vec3f matte =
      object.paint(hit.point - object.solid.centre) * (sun * kSunlight + open_sky(hit) * kSkylight);
  if (object.gloss == 0) return matte;

  const float head_on = -dot(direction, hit.normal);
  const Vec3f mirrored = direction + 2 * head_on * hit.normal;
  const float highlight = sun * std::exp(14 * (dot(mirrored, kToSun) - 1));
  const float sheen = (0.03F + 0.3F * (1 - head_on) * (1 - head_on)) * (0.6F + 0.4F * mirrored.z);
  return matte + object.gloss * (0.8F * highlight * kSunlight + sheen * kSkylight);
}

// A gamma of 2 stands in for sRGB.
Rgba8 to_pixel(Vec3f light) {
  const auto encode = [](float value) {
    return static_cast<uint8_t>(std::lrint(255 * std::sqrt(clamped(value, 0.0F, 1.0F))));
  };
  return {encode(light.x), encode(light.y), encode(light.z), 255};
}

Rgba8 trace_pixel(const Pinhole<float>& camera, Vec3f eye, Vec2<float> centre) {
  const auto ray_through = [&](float dx, float dy) {
    const Vec3f local{(centre.x + dx - camera.cx) / camera.fx,
                      (centre.y + dy - camera.cy) / camera.fy, 1};
    return Ray{eye, normalized(local * camera.rotation)};
  };
  const Ray middle = ray_through(0, 0);
  if (!sample::round_span(middle.origin, middle.direction, 1.3F + 8 / camera.fx).is_hit())
    return {};

  // Rays lie on a lattice a little wider than the pixel, as a lens blurs a little. Another lattice
  // spreads them over the sun.
  constexpr int kRays = 13;
  constexpr float kFilterWidth = 1.5F;
  const auto spread = [](int i) { return (static_cast<float>(i % kRays) + 0.5F) / kRays - 0.5F; };
  PixelSum sum;
  for (int i = 0; i < kRays; ++i) {
    const Ray ray = ray_through(kFilterWidth * spread(i), kFilterWidth * spread(5 * i + 2));
    const Hit hit = first_hit(ray);
    if (hit.object == nullptr) continue;
    sum.add(to_pixel(shade(hit, ray.direction, {spread(3 * i), spread(2 * i + 7)})), 1.0F / kRays);
  }
  return sum.pixel();
}

}  // namespace

Photo trace_sample_scene(const Camera& camera) {
  const Pinhole<float> pinhole = camera.as<float>();
  const Vec3f eye = pinhole.position();
  Photo photo(camera.width, camera.height);
  for (int y = 0; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) {
      photo.at(x, y) =
          trace_pixel(pinhole, eye, {static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F});
    }
  }
  return photo;
}

}  // namespace splat
