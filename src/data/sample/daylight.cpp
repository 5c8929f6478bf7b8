#include "data/sample/daylight.h"

#include "data/sample/textures.h"

namespace splat::sample {
namespace {

constexpr Vec3f kSun{0.86F, 0.79F, 0.66F};
constexpr Vec3f kFromSky{0.36F, 0.42F, 0.54F};
constexpr Vec3f kFromGround{0.34F, 0.34F, 0.27F};
constexpr Vec3f kZenith{0.07F, 0.19F, 0.52F};
constexpr Vec3f kHaze{0.55F, 0.65F, 0.76F};
constexpr Vec3f kCloudTop{0.86F, 0.85F, 0.83F};
constexpr Vec3f kCloudBase{0.50F, 0.54F, 0.62F};
constexpr float kHazeDistance = 220;

}  // namespace

Vec3f sky_light(Vec3f direction, float blur) {
  const float height = greater(direction.z, 0.0F);
  const float low = (1 - height) * (1 - height);
  const Vec3f clear = mix(kZenith, kHaze, low * low);
  // Clouds lie on a shallow dome, so they flatten towards the horizon.
  const float away = 1 / (height + 0.25F);
  const float thickness = mottle(Vec2<float>{away * direction.x + 7, away * direction.y},
                                 blur * away * away, {0.62F, 5, 0.46F});
  const Vec3f cloud = mix(kCloudTop, kCloudBase, eased(1.1F * thickness - 0.4F));
  return mix(clear, cloud, eased(2.4F * thickness - 0.2F) * eased(9 * height));
}

Vec3f surface_light(Vec3f colour, Vec3f point, Vec3f normal, bool is_sunlit) {
  const Vec3f ambient = mix(kFromGround, kFromSky, 0.5F + 0.5F * normal.z);
  const Vec3f light = is_sunlit ? ambient + dot(normal, kSunward) * kSun : ambient;
  const float squared = dot(point, point);
  return mix(colour * light, kHaze, squared / (squared + kHazeDistance * kHazeDistance));
}

}  // namespace splat::sample
