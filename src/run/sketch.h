// Cameras and points, made ready to draw.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "data/dataset.h"
#include "sfm/reconstruction.h"

namespace splat {

struct Frustum {
  Vec3f apex;
  std::array<Vec3f, 4> corners;  // In order around the picture.
  Vec3f colour;                  // From blue, by green, to orange for the last photo.
};

// It does not depend on the model's frame or scale. -Y is up, the first camera faces +Z, and all
// but far points and stray cameras lie within 1 of the origin.
struct Sketch {
  std::vector<Frustum> cameras;
  std::vector<Point> points;  // No more than a picture can show.
  Vec3f reach{1, 1, 1};       // How far they go along each axis, either way.
};

// Of the pictures that have a pose, with any lens taken for a pinhole.
std::vector<View> views_in(const sfm::Glimpse& glimpse);
std::vector<Point> points_in(const sfm::Glimpse& glimpse);

// The views are in the order of capture, and need no pixels.
Sketch sketch_of(std::span<const View> views, std::span<const Point> points);
Sketch sketch_of(const sfm::Glimpse& glimpse);

}  // namespace splat
