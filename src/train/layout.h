// Where a scene is, judging by its cameras.
#pragma once

#include <span>
#include <vector>

#include "train/scenery.h"

namespace splat {

struct Layout {
  Vec3d centre;     // The point that the cameras look at.
  Vec3d up;         // Of unit length.
  double distance;  // The mean from a camera to the centre.
  double extent;    // 1.1 times the farthest that a camera is from the cameras' mean.
};

// Without the few cameras, if any, that lie far from the rest.
std::vector<View> without_outlying(std::span<const View> views);

// Of those. Needs at least one view. Lengths are positive even if every camera is in one place.
Layout layout_of(std::span<const View> all, const Scenery& scenery = {});
// The same, where up is known.
Layout layout_of(std::span<const View> all, const Scenery& scenery, Vec3d up);

// How far the cameras are from what they see, or with no scenery from the centre.
double typical_depth(std::span<const View> views, const Layout& layout, const Scenery& scenery);

// How much of the scenery a photo shows, as a rule.
double typical_share(std::span<const View> views, const Scenery& scenery);

// Whether most of them look at one thing, which is then at the centre.
bool has_subject(std::span<const View> views, const Layout& layout, const Scenery& scenery);

// Whether most of them look down, as a survey's do.
bool looks_down(std::span<const View> views, Vec3d up);

}  // namespace splat
