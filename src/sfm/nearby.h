// Finds the pictures that were taken nearest to one.
#pragma once

#include <nanoflann.hpp>

#include "sfm/types.h"

namespace splat::sfm {

class Nearby {
 public:
  // One for each picture.
  explicit Nearby(std::vector<std::optional<Vec3d>> places)
      : cloud_(std::move(places)), tree_(kAxes, cloud_) {}

  // Up to `count` others, the nearest first, and none if the picture has no place. Phones give many
  // photos the same fix; of those, the nearest in order come first.
  [[nodiscard]] std::vector<uint32_t> nearest(uint32_t picture, size_t count) const {
    if (!cloud_.places[picture]) return {};
    std::vector<uint32_t> found(count + 1);
    std::vector<double> squared(count + 1);
    found.resize(
        tree_.knnSearch(cloud_.point(picture).data(), count + 1, found.data(), squared.data()));
    for (uint32_t& member : found) member = cloud_.members[member];
    std::erase(found, picture);
    return found;
  }

 private:
  static constexpr int kAxes = 4;  // The last is the picture's number.

  // With the members that nanoflann asks for.
  struct Cloud {
    std::vector<std::optional<Vec3d>> places;
    std::vector<uint32_t> members;

    explicit Cloud(std::vector<std::optional<Vec3d>> all) : places(std::move(all)) {
      for (uint32_t i = 0; i < places.size(); ++i) {
        if (places[i]) members.push_back(i);
      }
    }
    [[nodiscard]] std::array<double, kAxes> point(uint32_t picture) const {
      const auto [x, y, z] = places[picture].value_or(Vec3d{});
      return {x, y, z, 1e-7 * picture};
    }
    [[nodiscard]] size_t kdtree_get_point_count() const { return members.size(); }
    [[nodiscard]] double kdtree_get_pt(size_t i, size_t axis) const {
      return point(members[i])[axis];
    }
    static bool kdtree_get_bbox(auto& /*box*/) { return false; }
  };

  Cloud cloud_;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud>, Cloud, kAxes>
      tree_;
};

}  // namespace splat::sfm
