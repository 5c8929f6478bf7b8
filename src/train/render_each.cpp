#include "train/render_each.h"

#include <oneapi/tbb/parallel_pipeline.h>

#include "data/photo_source.h"

namespace splat {

void render_each(std::span<const View> views, const std::function<Image(size_t)>& render,
                 const std::function<void(size_t, Image&)>& use) {
  // Scoring takes some 50 bytes a pixel, so large renders go a few at a time.
  const auto largest = greater<size_t>(most_pixels(views), 1);
  const auto in_flight =
      lesser<size_t>(clamped<size_t>(8'000'000 / largest, 2, 16), photos_at_once(views));
  struct Rendered {
    size_t view = 0;
    Image image;
  };
  size_t next = 0;
  const auto draw = [&](tbb::flow_control& flow) -> Rendered {
    if (next == views.size()) {
      flow.stop();
      return {};
    }
    const size_t view = next++;
    return {view, render(view)};
  };
  const auto hand_over = [&](Rendered rendered) { use(rendered.view, rendered.image); };
  tbb::parallel_pipeline(
      in_flight, tbb::make_filter<void, Rendered>(tbb::filter_mode::serial_in_order, draw) &
                     tbb::make_filter<Rendered, void>(tbb::filter_mode::parallel, hand_over));
}

}  // namespace splat
