// A photo of the town, pixel by pixel, in two passes: a ray through each centre, and then four more
// where neighbours show different surfaces.
#pragma once

#include "camera/image.h"
#include "data/sample/town/surfaces.h"
#include "math/pinhole.h"

namespace splat::sample::town {

struct Sight {
  Vec3f point;
  Vec3f colour;
  uint8_t patch;  // Differs across an edge or the border of a shadow, with few exceptions.
};

// Through a place in the photo. The camera must be above the skyline and see no sky.
SPLAT_HOST_DEVICE Sight look(const Pinhole<float>& camera, float x, float y) {
  const Vec3f ahead{(x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy, 1};
  const Ray ray{camera.position(), ahead * camera.rotation};
  const Hit hit = cast(ray);
  const Vec3f point = ray.at(hit.t);
  const float blur = hit.t / camera.fx / sqrt(greater(abs(dot(hit.normal, ray.along)), 0.05F));

  Vec3f colour{};
  uint32_t patch = hit.block.key.bits;
  if (hit.block.stuff == Stuff::ground) {
    const Lot lot(floor_of(point.x / kLotWidth), floor_of(point.y / kLotDepth));
    colour = ground_colour(lot, point, blur);
    patch = lot.key.bits;
  } else {
    colour = thing_colour(hit, blur);
    patch += static_cast<uint32_t>(64 * hit.block.half.x) + 5 * hit.face +
             static_cast<uint32_t>(hit.block.stuff != Stuff::leaves &&
                                   (hit.face == kSlopeX ? hit.local.x : hit.local.y) > 0 &&
                                   (hit.face == kSlopeX || hit.face == kSlopeY));
  }

  const Vec3f to_sun{-0.36F, -0.48F, 0.8F};
  const float sun = dot(hit.normal, to_sun);
  const bool is_lit =
      sun > 0 && cast({point + 0.01F * hit.normal, to_sun}).block.stuff == Stuff::ground;
  const Vec3f light = (0.92F + 0.08F * hit.normal.z) * Vec3f{0.66F, 0.69F, 0.76F} +
                      (is_lit ? sun : 0) * Vec3f{0.48F, 0.43F, 0.3F};
  return {point, colour * light, static_cast<uint8_t>(2 * patch + static_cast<uint32_t>(is_lit))};
}

// The first pass. Alpha holds the patch.
SPLAT_HOST_DEVICE Rgba8 draft_pixel(const Pinhole<float>& camera, int x, int y) {
  const Sight sight = look(camera, static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F);
  Rgba8 pixel = to_rgba8(sight.colour);
  pixel.a = sight.patch;
  return pixel;
}

// The second, which reads the whole of the first.
SPLAT_HOST_DEVICE Rgba8 final_pixel(const Pinhole<float>& camera, const Rgba8* draft, int x,
                                    int y) {
  const auto at = [&](int column, int row) {
    return draft[clamped(row, 0, camera.height - 1) * camera.width +
                 clamped(column, 0, camera.width - 1)];
  };
  Rgba8 centre = at(x, y);
  const bool is_inside = at(x - 1, y).a == centre.a && at(x + 1, y).a == centre.a &&
                         at(x, y - 1).a == centre.a && at(x, y + 1).a == centre.a;
  centre.a = 255;
  if (is_inside) return centre;
  Vec3f sum = composite(centre, Vec3f{});
  Vec2<float> offset{0.4F, 0.2F};  // With the centre, one in each fifth of the pixel, either way.
  for (int i = 0; i < 4; ++i) {
    sum += look(camera, static_cast<float>(x) + 0.5F + offset.x,
                static_cast<float>(y) + 0.5F + offset.y)
               .colour;
    offset = {-offset.y, offset.x};
  }
  return to_rgba8(0.2F * sum);
}

}  // namespace splat::sample::town
