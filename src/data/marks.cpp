#include "data/marks.h"

#include "base/parallel.h"
#include "data/photo_source.h"

namespace splat {

Pixels with_marks(const Pixels& pixels) {
  const auto& [plain, mask] = pixels;
  const auto needs_mark = [](Rgba8 pixel) { return pixel != marked(pixel, true); };
  if (!mask && std::ranges::none_of(plain->pixels, needs_mark)) return pixels;
  Photo photo = *plain;
  for (size_t at = 0; at < photo.pixels.size(); ++at) {
    photo.pixels[at] = marked(photo.pixels[at], !mask || mask->pixels[at] != 0);
  }
  return {std::make_shared<const Photo>(std::move(photo)), mask};
}

std::vector<View> with_marks(std::span<const View> views) {
  std::vector<View> all(views.begin(), views.end());
  if (!any_masked(views)) return all;
  parallel_each(all.size(), [&](size_t i) {
    all[i] = with_changed_pixels(views[i], [](const Pixels& pixels) { return with_marks(pixels); });
  });
  return all;
}

}  // namespace splat
