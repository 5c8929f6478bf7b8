// Captures with known truth: points, cameras that see them, and the matches that follow.
#pragma once

#include <map>

#include "sfm/mapping/algebra.h"
#include "sfm/mapping/mapper.h"

namespace splat::sfm::synthetic {

inline constexpr double kTurn = 2 * std::numbers::pi;

inline Vec3d plain(const Vector3d& v) { return {v.x(), v.y(), v.z()}; }
inline Vector3d eigen(Vec3d v) { return {v.x, v.y, v.z}; }

// Within -1 to 1 on each axis.
inline Vector3d anywhere(Random random) {
  return 2 * Vector3d(random.at(0).uniform(), random.at(1).uniform(), random.at(2).uniform()) -
         Vector3d::Ones();
}

// Down is +y.
inline Pose looking(const Vector3d& from, const Vector3d& along,
                    const Vector3d& down = Vector3d::UnitY()) {
  const Vector3d z = along.normalized();
  const Vector3d x = down.cross(z).normalized();
  Pose pose{.centre = from};
  pose.rotation << x.transpose(), z.cross(x).transpose(), z.transpose();
  return pose;
}

inline Vector3d heading(double angle) { return {std::sin(angle), 0, std::cos(angle)}; }

inline Lens pinhole(double focal = 700, ImageSize size = {1000, 750}) {
  return {size, focal, focal, size.width / 2.0, size.height / 2.0};
}

struct Mark {
  Vector3d point;
  Vector3d facing = Vector3d::Zero();  // It is seen from this side, or from all.
  size_t look = 0;                     // Marks that look alike match.
};

struct Camera {
  Pose pose;
  Lens lens = pinhole();
  uint32_t hint = 0;
  Vector3d sweep = Vector3d::Zero();  // How far it turns while its rows are read.
};

struct Observed {
  Shoot shoot;
  std::vector<Features> features;
  std::vector<PairMatches> matches;
};

struct Scene {
  std::vector<Mark> marks;
  std::vector<Camera> cameras;
  std::vector<LensHint> hints{{pinhole().size}};
  bool is_video = true;
  double noise = 0.5;          // Pixels, on each axis.
  double false_share = 0.3;    // Of each pair's matches.
  double reach = 1e9;          // Of a camera's sight.
  size_t still_keypoints = 0;  // In the same place in every picture.
  double shake = 0;            // Moves those by up to so many pixels.

  void add(const Vector3d& point, const Vector3d& facing = Vector3d::Zero()) {
    marks.push_back({point, facing, marks.size()});
  }
  void add_cloud(size_t count, const Vector3d& centre, const Vector3d& half_sides) {
    for (size_t i = 0; i < count; ++i) {
      add(centre + anywhere(Random{1}.at(marks.size())).cwiseProduct(half_sides));
    }
  }
  // At two heights, unless `rise` is 0.
  void add_orbit(int count, const Vector3d& centre = Vector3d::Zero(), double rise = 0.8) {
    for (int i = 0; i < count; ++i) {
      const double angle = kTurn * i / count;
      const Vector3d offset =
          4 * heading(angle) - (1 + rise * std::sin(3 * angle)) * Vector3d::UnitY();
      cameras.push_back(
          {looking(centre + offset, 0.5 * rise * anywhere(Random{2}.at(i)) - offset)});
    }
  }

  [[nodiscard]] Reconstruction map(uint64_t seed = 0) const {
    const auto [shoot, features, matches] = observe();
    return map_pictures(shoot, features, matches, seed, {[](auto, auto) {}, [](auto, auto) {}});
  }

  [[nodiscard]] Observed observe() const {
    Shoot shoot{hints};
    std::vector<Features> features;
    std::vector<std::map<size_t, uint16_t>> looks;
    for (const Camera& camera : cameras) {
      shoot.lens_of.push_back(camera.hint);
      shoot.whereabouts.push_back({.is_video = is_video});
      photograph(camera, Random{3}.at(features.size()), features.emplace_back().keypoints,
                 looks.emplace_back());
    }
    std::vector<PairMatches> pairs;
    for (uint32_t a = 0; a < cameras.size(); ++a) {
      for (uint32_t b = a + 1; b < cameras.size(); ++b) {
        if (looks[a].empty() || looks[b].empty()) continue;
        std::vector<Match>& matches = pairs.emplace_back(Pair{a, b}).matches;
        for (const auto& [look, keypoint] : looks[a]) {
          const Random random = Random{4}.at(a).at(b).at(look);
          const auto other = looks[b].find(look);
          if (other == looks[b].end() || !is_recognised(look, a, b)) continue;
          const size_t wrong = random.bits % features[b].keypoints.size();
          const bool is_false = random.at(0).uniform() < false_share;
          matches.push_back({keypoint, static_cast<uint16_t>(is_false ? wrong : other->second)});
        }
        if (matches.empty()) pairs.pop_back();
      }
    }
    return {shoot, features, pairs};
  }

 private:
  // Descriptors bear a change of direction of up to about 50°.
  [[nodiscard]] bool is_recognised(size_t look, uint32_t a, uint32_t b) const {
    if (look >= marks.size() || !marks[look].facing.isZero()) return true;
    const auto toward = [&](uint32_t i) {
      return (cameras[i].pose.centre - marks[look].point).normalized();
    };
    return toward(a).dot(toward(b)) > 0.65;
  }

  void photograph(const Camera& camera, Random random, std::vector<Keypoint>& keypoints,
                  std::map<size_t, uint16_t>& looks) const {
    const ImageSize size = camera.lens.size;
    std::vector<std::pair<size_t, Vec2<double>>> seen;
    for (const Mark& mark : marks) {
      const Vector3d back = camera.pose.centre - mark.point;
      Vector3d ray = camera.pose.to_camera(mark.point);
      if (!camera.lens.sees(plain(ray)) || back.norm() > reach ||
          mark.facing.dot(back.normalized()) < 0.3 * mark.facing.norm()) {
        continue;
      }
      ray = rotation_by((camera.lens.pixel_of(plain(ray)).y / size.height - 0.5) * camera.sweep) *
            ray;
      seen.emplace_back(mark.look, camera.lens.pixel_of(plain(ray)));
    }
    for (size_t i = 0; i < still_keypoints; ++i) {
      const Vector3d place = (anywhere(Random{5}.at(i)) + Vector3d::Ones()) / 2;
      const Vector3d shift = shake * anywhere(random);
      seen.push_back({marks.size() + i,
                      {place.x() * size.width + shift.x(), place.y() * size.height + shift.y()}});
    }
    for (const auto& [look, pixel] : seen) {
      const Vec3f error = static_cast<float>(noise) * random.at(keypoints.size()).normal3();
      looks[look] = keypoints.size();
      keypoints.push_back({static_cast<float>(pixel.x) + error.x,
                           static_cast<float>(pixel.y) + error.y,
                           1.5F,
                           {200, 100, 50, 255}});
    }
  }
};

// The worst of the registered cameras, after the similarity that fits them best to the truth.
struct Errors {
  size_t registered = 0;
  double degrees = 0;
  double position = 0;  // As a share of the cameras' spread.
  double focal = 0;     // As a share.
};

inline Errors errors_of(const Reconstruction& found, const Scene& scene) {
  Errors errors;
  std::vector<std::pair<Pose, Pose>> poses;  // Found, and true.
  Matrix3d turn = Matrix3d::Zero();
  for (size_t i = 0; i < found.pictures.size(); ++i) {
    if (!found.pictures[i]) continue;
    const auto& [lens, r, t] = *found.pictures[i];
    Pose pose;
    pose.rotation << r.x.x, r.x.y, r.x.z, r.y.x, r.y.y, r.y.z, r.z.x, r.z.y, r.z.z;
    pose.centre = -pose.rotation.transpose() * eigen(t);
    poses.emplace_back(pose, scene.cameras[i].pose);
    turn += poses.back().second.rotation.transpose() * pose.rotation;
    errors.focal =
        std::max(errors.focal, std::abs(found.lenses[lens].fx / scene.cameras[i].lens.fx - 1));
  }
  errors.registered = poses.size();
  const auto count = static_cast<double>(poses.size());
  turn = Eigen::Quaterniond(Matrix3d(turn / count)).normalized().toRotationMatrix();
  Vector3d mean = Vector3d::Zero();
  Vector3d true_mean = Vector3d::Zero();
  for (const auto& [pose, truth] : poses) {
    mean += pose.centre / count;
    true_mean += truth.centre / count;
  }
  double spread = 0;
  double true_spread = 0;
  for (const auto& [pose, truth] : poses) {
    spread += (pose.centre - mean).squaredNorm() / count;
    true_spread += (truth.centre - true_mean).squaredNorm() / count;
  }
  for (const auto& [pose, truth] : poses) {
    const Vector3d off = turn * (pose.centre - mean) / std::sqrt(spread) -
                         (truth.centre - true_mean) / std::sqrt(true_spread);
    const double angle = turn_of(truth.rotation * turn * pose.rotation.transpose()).norm();
    errors.position = std::max(errors.position, off.norm());
    errors.degrees = std::max(errors.degrees, angle / kDegree);
  }
  return errors;
}

}  // namespace splat::sfm::synthetic
