#include "data/marks.h"

#include "base/parallel.h"

namespace splat {

std::vector<View> with_marks(std::span<const View> views) {
  std::vector<View> all(views.begin(), views.end());
  if (!any_masked(views)) return all;
  parallel_each(all.size(), 1, [&](size_t i) {
    View& view = all[i];
    const auto needs_mark = [](Rgba8 pixel) { return pixel != marked(pixel, true); };
    if (!view.mask && std::ranges::none_of(view.photo->pixels, needs_mark)) return;
    Photo photo = *view.photo;
    for (size_t at = 0; at < photo.pixels.size(); ++at) {
      photo.pixels[at] = marked(photo.pixels[at], !view.mask || view.mask->pixels[at] != 0);
    }
    view.photo = std::make_shared<Photo>(std::move(photo));
  });
  return all;
}

}  // namespace splat
