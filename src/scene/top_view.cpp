#include "scene/top_view.h"

#include "base/ranges.h"
#include "model/edit.h"
#include "model/region.h"

namespace splat {

TopView flatten_for_top_view(Splats& splats, SkyMark sky, const World& world,
                             std::optional<ImageSize> size) {
  constexpr double kLongerSide = 2048;
  constexpr double kLeftOut = 0.01;  // Of the splats, on each side.
  constexpr double kMargin = 1.1;
  drop_sky(splats, sky);
  const Similarity level = world.from_model();
  const auto places = mapped(splats.means, [&](Vec3f mean) { return level(mean.as<double>()); });
  const Box box = box_around(places, kLeftOut);
  const Vec3d middle = 0.5 * (box.low + box.high);
  const Vec3d span = kMargin * (box.high - box.low);
  if (!(span.x > 0 && span.z > 0)) throw Error("the model covers no ground to show from above");
  const double pixel = size ? greater(span.x / size->width, span.z / size->height)
                            : greater(span.x, span.z) / kLongerSide;
  const auto pixels = [&](double side) { return static_cast<int>(std::ceil(side / pixel - 1e-6)); };
  const auto [width, height] = size.value_or(ImageSize{pixels(span.x), pixels(span.z)});

  // Farther out, single precision would no longer order the splats by height.
  const double distance = 100 * largest(span);
  const Similarity centred = level.then({scaling_by(1), -1.0 * middle});
  transform(splats, centred.linear, centred.shift);
  for (Vec3f& mean : splats.means) {
    const auto undone = static_cast<float>(1 + mean.y / distance);
    mean = {undone * mean.x, mean.y, undone * mean.z};
  }
  const double focal = distance / pixel;
  return {{width, height, focal, focal, width / 2.0, height / 2.0,
           Mat3<double>{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}}, Vec3d{0, 0, distance}},
          pixel,
          {middle.x - pixel * (width - 1) / 2, middle.z + pixel * (height - 1) / 2}};
}

}  // namespace splat
