#include "data/sample/toys.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/ranges.h"
#include "data/pixel_sum.h"
#include "data/sample/pixel_rays.h"
#include "data/sample/scene.h"
#include "data/sample/textures.h"

namespace splat::sample::toys {
namespace {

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

// Turns from `a` to `b` as `value` goes from -1 to 1.
Vec3f blend(Vec3f a, Vec3f b, float value) { return mix(a, b, eased(0.5F + 0.5F * value)); }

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
    {cylinder({0, 0, kTableTop - 0.06F}, 1.2F, 0.06F), chequers, 0},
    {sphere({-0.3F, 0.32F, kTableTop + 0.45F}, 0.45F), plain<kRed>, 1},
    {sphere({0.12F, -0.6F, kTableTop + 0.27F}, 0.27F), stripes, 0.3F},
    {box({0.56F, 0.2F, kTableTop + 0.24F}, {0.24F, 0.24F, 0.24F}), spots, 0},
    {sphere({0.56F, 0.2F, kTableTop + 0.65F}, 0.17F), plain<kAmber>, 0.7F},
    {cylinder({-0.62F, -0.45F, kTableTop + 0.08F}, 0.22F, 0.08F), plain<kAmber>, 0},
    {cylinder({-0.62F, -0.45F, kTableTop + 0.26F}, 0.13F, 0.1F), plain<kTeal>, 0},
}};
constexpr auto kToys = std::span(kObjects).subspan<1>();

struct ToyHit {
  const Object* object;
  Vec3f point;
  Vec3f normal;
};

bool is_shadowed(const ToyHit& hit, Vec3f to_sun) {
  return std::ranges::any_of(kToys, [&](const Object& toy) {
    return &toy != hit.object && toy.solid.span({hit.point, to_sun}).is_hit();
  });
}

// The share of the sky that a point sees, with each toy taken for a sphere.
float open_sky(const ToyHit& hit) {
  float open = 0.75F + 0.25F * hit.normal.z;
  for (const Object& toy : kToys) {
    if (&toy == hit.object) continue;
    const Vec3f offset = toy.solid.centre - hit.point;
    const float squared = dot(offset, offset);
    const float facing = greater(0.0F, dot(hit.normal, offset)) / std::sqrt(squared);
    open *= 1 - lesser(0.85F, facing * toy.solid.half.x * toy.solid.half.x / squared);
  }
  return open;
}

// `jitter` picks a point on the sun, from -0.5 to 0.5 each way.
Vec3f shade(const ToyHit& hit, Vec3f direction, Vec2<float> jitter) {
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

Rgba8 toy_pixel(std::span<const Solid> solids, const PixelRays& rays, int x, int y) {
  const Ray middle = rays.through(x, y);
  if (!round_span(middle.origin, middle.direction, 1.3F + 8 * rays.spacing()).is_hit()) return {};
  constexpr float kFilterWidth = 1.5F;  // A lens blurs a little.
  PixelSum sum;
  for (int i = 0; i < kPixelRays; ++i) {
    const Ray ray = rays.through(x, y, lattice_offset(i, kFilterWidth));
    const Hit hit = first_hit(solids, ray);
    if (!hit) continue;
    // Another lattice spreads the rays over the sun.
    const Vec3f light = shade({&kObjects[hit.solid], ray.at(hit.distance), hit.normal},
                              ray.direction, {lattice_step(3 * i), lattice_step(2 * i + 7)});
    sum.add(to_pixel(light), 1.0F / kPixelRays);
  }
  return sum.pixel();
}

}  // namespace

std::vector<Solid> solids() { return mapped(kObjects, &Object::solid); }

Raster<float> depth(const Camera& camera) {
  return Scene(mapped(solids(), [](const Solid& solid) { return Thing{solid, {}}; })).depth(camera);
}

Photo trace(const Camera& camera) {
  const std::vector<Solid> solids = toys::solids();
  const PixelRays rays(camera);
  Photo photo(camera.width, camera.height);
  for (int y = 0; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) photo.at(x, y) = toy_pixel(solids, rays, x, y);
  }
  return photo;
}

}  // namespace splat::sample::toys
