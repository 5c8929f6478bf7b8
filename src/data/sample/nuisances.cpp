#include "data/sample/nuisances.h"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "data/sample/paints.h"
#include "math/random.h"
#include "math/srgb.h"

namespace splat::sample {
namespace {

constexpr float kExposureStops = 1;
constexpr float kTintStops = 0.15F;  // Of red and of blue, against green.
constexpr float kOneStopVignetting = std::numbers::sqrt2_v<float> - 1;
constexpr double kPoseError = 0.2 * std::numbers::pi / 180;

std::vector<size_t> shuffled_indices(size_t count, Random random) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return random.at(i).bits; });
  return order;
}

// Even steps, in no order: a photo's neighbours say nothing of its gain.
void draw_gains(std::span<Flaws> flaws, Random random) {
  const auto spread = [&](Vec3f stops, Random shuffle) {
    const std::vector<size_t> ranks = shuffled_indices(flaws.size(), shuffle);
    const auto last = static_cast<float>(flaws.size() - 1);
    for (size_t i = 0; i < flaws.size(); ++i) {
      const float share = (2 * static_cast<float>(ranks[i]) - last) / greater(last, 1.0F);
      flaws[i].gain = flaws[i].gain * exp_each((share * std::numbers::ln2_v<float>)*stops);
    }
  };
  spread(kExposureStops * Vec3f{1, 1, 1}, random.at(0));
  spread({kTintStops, 0, 0}, random.at(1));
  spread({0, 0, kTintStops}, random.at(2));
}

// One or two, a few steps ahead of the camera and to either side.
void draw_passers_by(std::span<Flaws> flaws, std::span<const Camera> cameras, Random random) {
  const std::vector<size_t> order = shuffled_indices(flaws.size(), random.at(0));
  for (size_t rank = 0; rank < flaws.size() / 3; ++rank) {
    const Pinhole<float> camera = cameras[order[rank]].as<float>();
    for (size_t person = 0; person <= rank % 2; ++person) {
      const Random draw = random.at(1).at(rank).at(person);
      const float ahead = 3 + 1.5F * draw.at(0).uniform();
      const float side = (rank / 2 + person) % 2 == 0 ? -1 : 1;
      const float aside = side * (0.3F + 1.1F * draw.at(1).uniform());
      const Vec3f place = camera.position() + Vec3f{aside, 0, ahead} * camera.rotation;
      flaws[order[rank]].passers_by.push_back({place.x, place.y, 0});
    }
  }
}

// Photos are paired at random, and turn opposite ways.
void draw_turns(std::span<Flaws> flaws, std::span<const Camera> cameras, Random random) {
  const std::vector<size_t> ranks = shuffled_indices(flaws.size(), random.at(0));
  for (size_t i = 0; i < flaws.size(); ++i) {
    const Vec3d axis = normalized(random.at(1).at(ranks[i] / 2).normal3().as<double>());
    flaws[i].turn = (ranks[i] % 2 == 0 ? kPoseError : -kPoseError) * (cameras[i].rotation * axis);
  }
}

// In mid-stride. The place picks the clothes and the heading.
void add_person(std::vector<Thing>& things, Vec3f place) {
  constexpr Vec3f kSkin{0.5F, 0.28F, 0.18F};
  const Random random{static_cast<uint64_t>(1000 * std::abs(place.x + 3 * place.y))};
  const Vec3f dye{random.at(0).uniform(), random.at(1).uniform(), random.at(2).uniform()};
  const Vec3f coat = 0.6F * (dye * dye * dye);
  const float heading = 2 * std::numbers::pi_v<float> * random.at(3).uniform();
  const auto at = [&](float ahead, float aside, float height) {
    const float c = std::cos(heading);
    const float s = std::sin(heading);
    return place + Vec3f{c * ahead - s * aside, s * ahead + c * aside, height};
  };
  const auto add_limb = [&](Vec3f from, Vec3f to, float radius, Vec3f colour) {
    things.push_back({rod(from, to, radius), colour, paints::wood});
    things.push_back({sphere(to, radius), colour, paints::wood});
  };
  for (const float side : {-1.0F, 1.0F}) {
    add_limb(at(0.25F * side, 0.1F * side, 0), at(0, 0.09F * side, 0.9F), 0.08F,
             {0.03F, 0.04F, 0.08F});
    add_limb(at(0, 0.06F * side, 0.85F), at(0, 0.07F * side, 1.36F), 0.135F, coat);
    add_limb(at(-0.2F * side, 0.26F * side, 0.88F), at(0, 0.21F * side, 1.4F), 0.055F, coat);
    things.push_back({sphere(at(-0.21F * side, 0.26F * side, 0.84F), 0.05F), kSkin});
  }
  things.push_back({sphere(at(0.02F, 0, 1.6F), 0.11F), kSkin});
  things.push_back({sphere(at(-0.01F, 0, 1.63F), 0.112F), {0.05F, 0.03F, 0.015F}});
}

Image light_with(const Scene& scene, std::span<const Vec3f> passers_by, const Camera& camera) {
  if (passers_by.empty()) return scene.light(camera);
  std::vector<Thing> things = scene.things();
  for (const Vec3f place : passers_by) add_person(things, place);
  return Scene(std::move(things)).light(camera);
}

}  // namespace

std::vector<Flaws> draw_flaws(std::span<const Camera> cameras, const Nuisances& nuisances) {
  const Random random{2};
  std::vector<Flaws> flaws(cameras.size(),
                           {.vignetting = nuisances.vignetting ? kOneStopVignetting : 0});
  if (nuisances.exposure) draw_gains(flaws, random.at(0));
  if (nuisances.passers_by) draw_passers_by(flaws, cameras, random.at(1));
  if (nuisances.pose_noise) draw_turns(flaws, cameras, random.at(2));
  return flaws;
}

Rgba8 to_srgb(Vec3f light) {
  return to_rgba8({srgb_of(light.x), srgb_of(light.y), srgb_of(light.z)});
}

Photo take_photo(const Scene& scene, const Camera& camera, const Flaws& flaws) {
  const Image light = light_with(scene, flaws.passers_by, camera);
  const auto squared = [](double x, double y) { return x * x + y * y; };
  const double strength = flaws.vignetting / squared(camera.cx, camera.cy);
  Photo photo(camera.width, camera.height);
  for (int y = 0; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) {
      const auto dimming =
          static_cast<float>(1 + strength * squared(x + 0.5 - camera.cx, y + 0.5 - camera.cy));
      photo.at(x, y) = to_srgb((1 / (dimming * dimming)) * (flaws.gain * light.at(x, y)));
    }
  }
  return photo;
}

}  // namespace splat::sample
