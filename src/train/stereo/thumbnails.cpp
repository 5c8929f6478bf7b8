#include "train/stereo/thumbnails.h"

#include "data/downscale.h"
#include "data/photo_source.h"

namespace splat {
namespace {

// A highlight that was clipped stays as it is.
Photo levelled_means(const Pixels& pixels, Vec3f gain, double vignetting) {
  const Photo& photo = *pixels.photo;
  const auto falloff = [&](int place, int size) {
    const double offset = (2 * place + 2 - size) / std::hypot(photo.width, photo.height);
    return static_cast<float>(std::exp(vignetting * (1.0 / 6 - offset * offset)));
  };
  std::vector<float> across(photo.width);
  for (int x = 0; x < photo.width; ++x) across[x] = falloff(x, photo.width);
  Photo means(photo.width, photo.height);
  for (int y = 0; y + 1 < photo.height; ++y) {
    const Vec3f scale = falloff(y, photo.height) / 4 * Vec3f{1 / gain.x, 1 / gain.y, 1 / gain.z};
    for (int x = 0; x + 1 < photo.width; ++x) {
      Vec3<int> sum{};
      bool counts = true;
      for (int i = 0; i < 4; ++i) {
        const auto [r, g, b, a] = photo.at(x + i % 2, y + i / 2);
        sum += {r, g, b};
        counts = counts && a == 255 && (!pixels.mask || pixels.mask->at(x + i % 2, y + i / 2) != 0);
      }
      const auto byte = [&](int total, float factor) {
        const float value = static_cast<float>(total) * factor * across[x] + 0.5F;
        return static_cast<uint8_t>(total >= 4 * 250 ? 255 : lesser(value, 255.0F));
      };
      if (counts)
        means.at(x, y) = {byte(sum.x, scale.x), byte(sum.y, scale.y), byte(sum.z, scale.z), 255};
    }
  }
  return means;
}

}  // namespace

Vec3d Thumbnail::ray(int x, int y) const { return camera.ray_through(x, y) * camera.rotation; }

std::vector<Thumbnail> thumbnails_of(std::span<const View> views, const Exposures& exposures,
                                     size_t pixels) {
  constexpr size_t kFewestPixels = 5000;
  constexpr size_t kMostPixels = 50'000;
  const size_t stride = divide_up(views.size(), divide_up(pixels, kFewestPixels));
  std::vector<View> chosen;
  std::vector<Thumbnail> thumbnails;
  for (size_t i = 0; i < views.size(); i += stride) {
    if (lesser(views[i].camera.width, views[i].camera.height) < 2) continue;
    chosen.push_back(views[i]);
    thumbnails.push_back({.view = i});
  }
  for_each_photo(chosen, [&](size_t i) {
    const View& view = chosen[i];
    const auto wanted = static_cast<double>(lesser(divide_up(pixels, chosen.size()), kMostPixels));
    const double exact = std::sqrt(static_cast<double>(view.pixel_count()) / wanted) / 2;
    const int factor = clamped(static_cast<int>(std::ceil(exact - 0.2)), 1,
                               lesser(view.camera.width, view.camera.height) / 2);
    thumbnails[i].camera = downscale(view.camera, 2 * factor);
    const Vec3f gain = exposures.gains[thumbnails[i].view].value_or(Vec3f{1, 1, 1});
    thumbnails[i].doubled =
        levelled_means(downscale(view.pixels(), factor), gain, exposures.vignetting);
  });
  return thumbnails;
}

}  // namespace splat
