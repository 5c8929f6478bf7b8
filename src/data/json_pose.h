#pragma once

#include "base/json_reader.h"
#include "camera/orbit.h"
#include "math/vec.h"

namespace splat {

struct RigidTransform {
  Mat3<double> rotation;
  Vec3d translation;
};

bool is_rotation(const Mat3<double>& m);

// Reads a 4×4 or 3×4 matrix, given as rows. Shear, mirroring and uneven scale are errors. An even
// scale is an error too, unless `drop_scale`.
RigidTransform read_rigid_transform(const JsonReader& matrix, bool drop_scale);

// Three numbers that single precision can hold.
Vec3d read_vector(const JsonReader& json);
// The same, of unit length. Zero is an error.
Vec3d read_direction(const JsonReader& json);

// An object of `eye`, `centre`, `up` and `zoom`.
Orbit read_pose(const JsonReader& json);

}  // namespace splat
