#include "data/json_pose.h"

#include <array>

namespace splat {
namespace {

// Allows for numbers typed with two or three decimals.
constexpr double kTolerance = 0.02;

std::array<double, 4> read_row(const JsonReader& row) {
  const std::vector<JsonReader> items = row.items();
  if (items.size() != 4) row.fail("must hold 4 numbers");
  return {items[0].number(), items[1].number(), items[2].number(), items[3].number()};
}

}  // namespace

bool is_rotation(const Mat3<double>& m) {
  const auto near = [](Vec3d a, Vec3d b) { return length(a - b) < kTolerance; };
  return near(m * m.x, {1, 0, 0}) && near(m * m.y, {0, 1, 0}) && near(cross(m.x, m.y), m.z);
}

RigidTransform read_rigid_transform(const JsonReader& matrix, bool drop_scale) {
  const std::vector<JsonReader> rows = matrix.items();
  if (rows.size() != 3 && rows.size() != 4) matrix.fail("must hold 4 rows");
  if (rows.size() == 4) {
    const auto [a, b, c, d] = read_row(rows[3]);
    if (length(Vec3d{a, b, c}) + std::abs(d - 1) > kTolerance) {
      matrix.fail("must end in the row 0, 0, 0, 1; is it transposed?");
    }
  }
  const auto x = read_row(rows[0]);
  const auto y = read_row(rows[1]);
  const auto z = read_row(rows[2]);
  Mat3<double> rotation{{x[0], x[1], x[2]}, {y[0], y[1], y[2]}, {z[0], z[1], z[2]}};
  if (drop_scale) {
    const double shrink = 1 / length(rotation.x);
    rotation = {shrink * rotation.x, shrink * rotation.y, shrink * rotation.z};
  }
  if (!is_rotation(rotation)) matrix.fail("must be a rotation and a translation");
  return {rotation, {x[3], y[3], z[3]}};
}

}  // namespace splat
