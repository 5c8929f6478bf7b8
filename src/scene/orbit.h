// Chooses an orbit, and puts cameras on it.
#pragma once

#include <numbers>
#include <span>
#include <vector>

#include "camera/orbit.h"
#include "model/sky.h"
#include "raster/engine.h"
#include "train/layout.h"
#include "train/scenery.h"

namespace splat {

// In radians.
struct Arc {
  double middle = 0;
  double width = 2 * std::numbers::pi;
};

// All but the widest gap between the directions, about `up` and counted from the level `from`.
// Those that are near the vertical are on no side.
Arc arc_of(std::span<const Vec3d> directions, Vec3d up, Vec3d from);

// Shows the scene from where the photos did, where the model is at its best: round their subject at
// their height and distance, or within their arc. With no one subject, or with something in the
// way, it keeps close to the cameras. Needs a view, and an engine that holds the model.
Orbit orbit_of(std::span<const View> all, Vec3d up, const Scenery& scenery, Engine& engine);
// Far enough out to frame most of the splats.
Orbit orbit_of(const Splats& splats, Vec3d up);

// From the same side, but about the middle of the splats, and just far enough out to show them.
Orbit framing(const Orbit& orbit, const Splats& splats, SkyMark sky);

// From a camera, but upright, and looking at what it was aimed at.
Orbit pose_at(const Camera& camera, const Layout& layout, const Scenery& scenery);

// Square views named 0000, 0001 and so on.
std::vector<View> orbit_views(const Orbit& orbit, int frames, int size);
// The picture that a pose gives at this size.
Camera camera_at(const Orbit& pose, int width, int height);

}  // namespace splat
