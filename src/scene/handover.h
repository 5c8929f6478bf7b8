// A model on its way into a file, with all that has to move along with it.
#pragma once

#include "formats/models/model.h"
#include "scene/editing.h"

namespace splat {

struct Handover {
  Splats splats;
  WriteOptions notes;
  Site site;
  bool is_cut = false;  // As in Edited.
  std::optional<Orbit> start{};

  // Drops the splats. The rest stay in the model's frame.
  void trim(const Edited& edited);
  // That, and then the move into the world frame if the edits ask for it.
  void carry_out(const Edited& edited);

  // A survey's origin is turned and scaled too, and makes up for the shift.
  void move(const Similarity& by);
  // Says which way a page is to show as up.
  void set_up(Vec3d up);

  // The run's own orbit, or one from outside. After a cut it frames what is left.
  [[nodiscard]] Orbit orbit() const;
  // Fills in the page's home, limits and poster.
  void stage_page();
};

}  // namespace splat
