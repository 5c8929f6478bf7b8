#include "run/render_top.h"

#include <fmt/format.h>

#include "base/text_reader.h"

namespace splat {

Map::Map(Handover& scene, std::optional<ImageSize> size)
    : world_(scene.site.world),
      is_survey_(scene.notes.origin != Vec3d{} && world_.keeps_survey()),
      view_(flatten_for_top_view(scene.splats, scene.notes.sky, world_, size)) {
  if (!is_survey_) return;
  const Vec3d centre = world_.centre + scene.notes.origin;
  view_.corner = {view_.corner.x + centre.x, view_.corner.y + centre.y};
}

fs::path Map::world_file_of(fs::path picture) {
  const std::string extension = lower_extension(picture);
  return picture.replace_extension(std::string{extension[1], extension.back(), 'w'});
}

std::string Map::world_file() const {
  return fmt::format("{0}\n0\n0\n-{0}\n{1}\n{2}\n", view_.pixel_size, view_.corner.x,
                     view_.corner.y);
}

std::string Map::text() const {
  const double pixel = view_.pixel_size;
  const bool has_north = world_.gps || is_survey_;
  return fmt::format("A pixel is {0:.4g} {1}, and the picture {2:.4g} by {3:.4g} {1}{4}.", pixel,
                     world_.metres_per_unit ? "m" : "units", pixel * view_.camera.width,
                     pixel * view_.camera.height, has_north ? ", with north at the top" : "");
}

OrderedJson Map::json() const {
  const std::optional<double> scale = world_.metres_per_unit;
  return {{"units_per_pixel", view_.pixel_size / scale.value_or(1)},
          {"metres_per_pixel", scale ? OrderedJson(view_.pixel_size) : OrderedJson()}};
}

}  // namespace splat
