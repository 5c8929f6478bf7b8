// Highway compiles this file once for each instruction set.
#include "mesh/fusion.h"

#include "base/parallel.h"
#include "base/ranges.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mesh/fusion.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
// Only after that.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace splat::mesh::HWY_NAMESPACE {
namespace {

// A slice of a brick, with an array for each number.
class Slice {
 public:
  static constexpr int kVoxels = kBrickSide * kBrickSide;

  void place(Place brick, int first, float voxel) {
    for (int i = 0; i < kVoxels; ++i) {
      const Vec3<float> point = voxel * voxel_in(brick, first + i).as<float>();
      x_[i] = point.x;
      y_[i] = point.y;
      z_[i] = point.z;
    }
  }

  // Only the middle loop, which fetches depths, is not vector code.
  void hear(const Witness<float>& theirs, float voxel) {
    const Witness<float> witness = theirs;  // So that no store below can change it.
    const auto point = [&](int i) { return witness.camera.from_world({x_[i], y_[i], z_[i]}); };
    std::array<int, kVoxels> firsts;
    Values rights, downs, a, b, c, d;  // NOLINT(readability-isolate-declaration)
    for (int i = 0; i < kVoxels; ++i) {
      const Footing<float> footing = witness.footing_of(point(i));
      firsts[i] = footing.first;
      rights[i] = footing.right;
      downs[i] = footing.down;
    }
    for (int i = 0; i < kVoxels; ++i) {
      const Quad<float> quad = witness.quad_at(firsts[i]);
      a[i] = quad.upper_left;
      b[i] = quad.upper_right;
      c[i] = quad.lower_left;
      d[i] = quad.lower_right;
    }
    for (int i = 0; i < kVoxels; ++i) {
      Votes<float> votes = at(i);
      votes.add(witness, point(i), {0, rights[i], downs[i]}, {a[i], b[i], c[i], d[i]}, voxel);
      sum_[i] = votes.sum;
      weight_[i] = votes.weight;
      near_[i] = votes.near;
      through_[i] = votes.through;
      hidden_[i] = votes.hidden;
      rays_.x[i] = votes.rays.x;
      rays_.y[i] = votes.rays.y;
      rays_.z[i] = votes.rays.z;
    }
  }

  [[nodiscard]] Votes<float> at(int i) const {
    return {sum_[i],     weight_[i], near_[i],
            through_[i], hidden_[i], {rays_.x[i], rays_.y[i], rays_.z[i]}};
  }

 private:
  using Values = std::array<float, kVoxels>;
  Values x_{}, y_{}, z_{}, sum_{}, weight_{}, near_{}, through_{}, hidden_{};
  Vec3<Values> rays_{};
};

HWY_FLATTEN void fuse_brick(std::span<const Witness<float>> witnesses, Place place, float voxel,
                            Brick& brick) {
  constexpr int kEach = Slice::kVoxels;
  std::array<Slice, kBrickSide> slices;
  for (int z = 0; z < kBrickSide; ++z) slices[z].place(place, z * kEach, voxel);
  for (const Witness<float>& witness : witnesses) {
    if (!witness.may_see_brick(place, voxel)) continue;
    for (Slice& slice : slices) slice.hear(witness, voxel);
  }
  for (int i = 0; i < kBrickVoxels; ++i)
    brick.distances[i] = slices[i / kEach].at(i % kEach).outcome();
}

}  // namespace
}  // namespace splat::mesh::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splat::mesh {

HWY_EXPORT(fuse_brick);

Field fuse(std::span<const DepthView> views, std::vector<BrickKey> keys, float voxel) {
  constexpr size_t kBricksATask = 16;
  const std::vector<Witness<float>> witnesses = mapped(views, &DepthView::witness<float>);
  Field field{voxel, std::move(keys), {}};
  field.bricks.resize(field.keys.size());
  parallel_each(
      field.keys.size(), kBricksATask,
      [&](size_t i) {
        HWY_DYNAMIC_DISPATCH(fuse_brick)(witnesses, place_of(field.keys[i]), voxel,
                                         field.bricks[i]);
      },
      Subnormals::flushed);
  return field;
}

}  // namespace splat::mesh
#endif
