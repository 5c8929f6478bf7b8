#pragma once

#include "base/json_reader.h"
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

}  // namespace splat
