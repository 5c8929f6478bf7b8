// Changes to a whole model.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "model/sky.h"
#include "model/splats.h"

namespace splat {

struct Bounds;

// The unit quaternion of a matrix that is `scale` times a rotation.
Quat<double> quaternion_of(const Mat3<double>& m, double scale);

bool is_finite(const Splats& splats, size_t i);

// Keeps the order. `keep` is called from several threads, before anything moves.
void keep_if(Splats& splats, const std::function<bool(size_t)>& keep);

// A copy of these splats, in this order.
Splats gathered(const Splats& splats, std::span<const uint32_t> indices);

// The indices of the splats that are sky, or of those that are not.
std::vector<uint32_t> part_of(const Splats& splats, SkyMark sky, bool is_sky);

void drop_sky(Splats& splats, SkyMark sky);

// Drops higher bands, or adds them as zeros.
void set_sh_degree(Splats& splats, int degree);

// For colours in linear light. The mean colour is exact, and the view's effect is so to first
// order.
void encode_as_srgb(Splats& splats);

// Sets aside room for that many in all.
void reserve(Splats& splats, size_t count);

// Both must be of one SH degree.
void append(Splats& splats, const Splats& more);

// Likewise, at the higher of their degrees. Empty `splats` take on the antialiased mark of `more`.
void merge(Splats& splats, Splats more);

// Makes 2D Gaussians, which have no third scale, into splats of no visible thickness.
void flatten(Splats& splats);

// Whether a matrix only turns, mirrors and scales evenly.
bool is_similarity(const Mat3<double>& linear);

// Moves each point p to linear · p + shift, for a similarity. Shapes and SH follow, so that a
// camera moved in the same way sees the same picture.
void transform(Splats& splats, const Mat3<double>& linear, Vec3d shift = {});

// The shortest turn that takes `up` to -Y, which is up for viewers of a PLY.
Mat3<double> upright_from(Vec3d up);

// The splats' indices along a Morton curve, so that neighbours in the list are near in space.
std::vector<uint32_t> spatial_order(const Splats& splats);
// Likewise, on a curve that fills `bounds`.
std::vector<uint32_t> spatial_order(std::span<const Vec3f> points, const Bounds& bounds);

}  // namespace splat
