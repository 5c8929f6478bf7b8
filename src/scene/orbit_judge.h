// Tells whether an orbit stays where the photos were taken, and sees what they saw.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "raster/engine.h"
#include "scene/open_space.h"
#include "scene/orbit.h"

namespace splat {

class OrbitJudge {
 public:
  struct Strictness {
    double reach;     // From a camera, in its distances from what it sees.
    double nearness;  // The share of that camera's clear space that a frame must have ahead.
  };

  // The engine holds the model. All three must outlive this.
  OrbitJudge(std::span<const View> views, const Scenery& scenery, Engine& engine);

  [[nodiscard]] const Outlook& outlook(size_t view) const { return outlooks_[view]; }
  // Whether no view has any of the scenery in its frame.
  [[nodiscard]] bool is_blind() const;
  bool accepts(const Orbit& orbit, Strictness strictness);

 private:
  bool accepts(const Camera& frame, Strictness strictness);

  std::span<const View> views_;
  Engine& engine_;
  std::vector<Outlook> outlooks_;
  std::vector<std::optional<Glance>> glances_;
  OpenSpace space_;
};

}  // namespace splat
