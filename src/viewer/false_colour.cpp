#include "viewer/false_colour.h"

#include "camera/depth_scale.h"
#include "train/evaluate.h"

namespace splat::viewer {
namespace {

constexpr float kBrightestError = 0.25F;

// From 0 to 1. page/viewer.css has the same stops.
Vec3f ramp(float t) {
  constexpr std::array<Vec3f, 5> kStops{
      {{24, 16, 72}, {80, 20, 120}, {190, 60, 110}, {250, 140, 60}, {255, 250, 190}}};
  const float place = (t > 0 ? lesser(t, 1.0F) : 0) * (kStops.size() - 1);
  const size_t i = lesser(static_cast<size_t>(place), kStops.size() - 2);
  return (1.0F / 255) * (kStops[i] + (place - static_cast<float>(i)) * (kStops[i + 1] - kStops[i]));
}

}  // namespace

FalseColour depth_picture(const DepthMap& map) {
  std::vector<float> depths;
  sample_depths(map, depths);
  const DepthScale scale = depth_scale(std::move(depths));
  FalseColour out{Photo(map.depth.width, map.depth.height), {scale.far, scale.near}};
  for (size_t i = 0; i < out.picture.pixels.size(); ++i) {
    const float t = scale.nearness(map.depth.pixels[i]);
    out.picture.pixels[i] = to_rgba8(map.alpha.pixels[i] * ramp(t));
  }
  return out;
}

Comparison compare(const Image& render, const View& view, Vec3f background) {
  Photo picture(render.width, render.height, to_rgba8({}));
  const auto [photo, mask] = view.pixels();
  double squares = 0;
  double counted = 0;
  for (size_t i = 0; i < picture.pixels.size(); ++i) {
    if (mask && mask->pixels[i] == 0) continue;
    const auto [r, g, b] = render.pixels[i];
    const Vec3f error =
        Vec3f{clamped(r, 0.0F, 1.0F), clamped(g, 0.0F, 1.0F), clamped(b, 0.0F, 1.0F)} -
        composite(photo->pixels[i], background);
    squares += dot(error, error);
    counted += 3;
    const float mean = (std::abs(error.x) + std::abs(error.y) + std::abs(error.z)) / 3;
    picture.pixels[i] = to_rgba8(ramp(mean / kBrightestError));
  }
  return {{std::move(picture), {0, kBrightestError}}, psnr_of(squares / greater(counted, 1.0))};
}

}  // namespace splat::viewer
