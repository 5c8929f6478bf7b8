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

Vec3d read_vector(const JsonReader& json) {
  const std::vector<double> n = json.numbers(3);
  const Vec3d vector{n[0], n[1], n[2]};
  if (!(length(vector) < 1e30)) json.fail("is too large");
  return vector;
}

Vec3d read_direction(const JsonReader& json) {
  const Vec3d vector = read_vector(json);
  if (length(vector) < 1e-30) json.fail("must be a direction, not zero");
  return normalized(vector);
}

Orbit read_pose(const JsonReader& json) {
  json.allow_only({"eye", "centre", "up", "zoom"});
  const Orbit pose{read_vector(json.member("centre")), read_direction(json.member("up")),
                   read_vector(json.member("eye")), json.member("zoom").number()};
  if (length(pose.eye - pose.centre) < 1e-30) json.fail("has its eye at its centre");
  if (pose.zoom < 0.01 || pose.zoom > 1000) json.member("zoom").fail("must be from 0.01 to 1000");
  return pose;
}

}  // namespace splat
