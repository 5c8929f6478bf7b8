#include "scene/see_through.h"

#include <algorithm>

namespace splat {

RgbaImage render_rgba(Engine& engine, const Camera& camera) {
  const Image over_black = engine.render(camera, {});
  const Raster<float> alpha = engine.render_depth(camera).alpha;
  RgbaImage image(camera.width, camera.height);
  std::ranges::transform(over_black.pixels, alpha.pixels, image.pixels.begin(),
                         [](Vec3f colour, float cover) {
                           const auto [r, g, b] = (cover > 0 ? 1 / cover : 0) * colour;
                           return std::array{r, g, b, cover};
                         });
  return image;
}

Photo to_photo(const RgbaImage& image) {
  Photo photo(image.width, image.height);
  std::ranges::transform(image.pixels, photo.pixels.begin(), [](const std::array<float, 4>& rgba) {
    Rgba8 pixel = to_rgba8({rgba[0], rgba[1], rgba[2]});
    pixel.a = to_rgba8({rgba[3], 0, 0}).r;
    return pixel;
  });
  return photo;
}

}  // namespace splat
