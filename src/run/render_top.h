// `render --top`.
#pragma once

#include "run/json.h"
#include "scene/handover.h"
#include "scene/top_view.h"

namespace splat {

// The scale and place of a picture from above.
class Map {
 public:
  // Changes the splats as flatten_for_top_view() does.
  Map(Handover& scene, std::optional<ImageSize> size);

  [[nodiscard]] const Camera& camera() const { return view_.camera; }
  // The name of a picture's world file, from which a GIS takes its scale.
  static fs::path world_file_of(fs::path picture);
  [[nodiscard]] std::string world_file() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] OrderedJson json() const;

 private:
  World world_;
  bool is_survey_;
  TopView view_;
};

}  // namespace splat
