// Works out what edits come to, and leaves the model as it is.
#pragma once

#include "model/sky.h"
#include "scene/edit_list.h"
#include "scene/site.h"

namespace splat {

// Each edit judges the whole of it, so the order in which splats are dropped does not matter.
struct Original {
  const Splats& splats;
  SkyMark sky;
  const Site& site;
};

struct Edited {
  std::vector<bool> dropped;  // For each splat.
  SkyMark sky;
  World world;
  bool is_in_world = false;  // Whether the result is to be moved into that frame.
  bool is_cut = false;       // Whether a part was picked out, which is then to fill the picture.
  std::optional<Orbit> start{};

  explicit Edited(const Original& original)
      : dropped(original.splats.size()), sky(original.sky), world(original.site.world) {}

  // Throws UsageError, and changes nothing, if the model lacks what the edit needs.
  void apply(const edits::Edit& edit, const Original& original);
  [[nodiscard]] size_t kept() const;
};

}  // namespace splat
