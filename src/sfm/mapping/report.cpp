#include "sfm/mapping/report.h"

#include <fmt/format.h>

#include <map>

#include "base/components.h"
#include "base/parallel.h"
#include "math/median.h"

namespace splat::sfm {
namespace {

Vec3d plain(const Vector3d& v) { return {v.x(), v.y(), v.z()}; }

// The frame of the result, in which the cameras' median distance from their mean is 4.
struct Frame {
  Pose axes;
  double scale = 1;

  explicit Frame(const Model& model) {
    std::vector<Vector3d> centres;
    Vector3d down = 1e-6 * Vector3d::UnitY();
    for (const std::optional<Pose>& pose : model.poses) {
      if (!pose) continue;
      centres.push_back(pose->centre);
      down += pose->rotation.row(1);
    }
    for (const Vector3d& centre : centres)
      axes.centre += centre / static_cast<double>(centres.size());
    const Vector3d y = down.normalized();
    const Vector3d x = y.unitOrthogonal();
    axes.rotation << x.transpose(), y.transpose(), x.cross(y).transpose();
    const double spread =
        median_of(centres, [&](const Vector3d& c) { return (c - axes.centre).norm(); });
    if (spread > 0) scale = 4 / spread;
  }

  [[nodiscard]] Vec3d operator()(const Vector3d& point) const {
    return plain(scale * axes.to_camera(point));
  }
};

// With the lenses that registered pictures use.
Glimpse cameras_of(const Model& model, const Frame& frame) {
  Glimpse cameras;
  cameras.pictures.resize(model.poses.size());
  std::map<uint32_t, uint32_t> lens_of;
  for (size_t i = 0; i < model.poses.size(); ++i) {
    if (!model.poses[i]) continue;
    const auto [lens, is_new] = lens_of.emplace(model.optic_of[i], lens_of.size());
    if (is_new) cameras.lenses.push_back(model.optic(i).lens());
    const Pose pose = model.poses[i]->from(frame.axes);
    const Matrix3d& r = pose.rotation;
    cameras.pictures[i] = {lens->second,
                           {plain(r.row(0)), plain(r.row(1)), plain(r.row(2))},
                           plain(-frame.scale * r * pose.centre)};
  }
  return cameras;
}

// Two views cannot check each other along the ray, so they need more parallax.
bool is_sure(const Track& track) {
  return track.used > 0 && track.parallax > (track.used == 2 ? 2 : 1) * kDegree;
}

ScenePoint scene_point(const Track& track, const Model& model, const Evidence& evidence,
                       const Frame& frame) {
  ScenePoint point{frame(track.point)};
  Vec3f colour{};
  point.track.reserve(track.used);
  for (const Observation& seen : track.observations) {
    if (!seen.is_used) continue;
    const double error = model.error(track.point, seen);
    if (!std::isfinite(error)) continue;
    const Keypoint& keypoint = evidence.features[seen.picture].keypoints[seen.keypoint];
    colour += Vec3<uint8_t>{keypoint.colour.r, keypoint.colour.g, keypoint.colour.b}.as<float>();
    point.error += static_cast<float>(error);
    point.track.push_back({seen.picture, {keypoint.x, keypoint.y}});
  }
  const float share = 1 / static_cast<float>(std::max<size_t>(point.track.size(), 1));
  point.colour = to_rgba8(share / 255 * colour);
  point.error *= share;
  return point;
}

std::vector<LostPicture> explain_losses(const Model& model, const Evidence& evidence,
                                        std::span<const Link> links) {
  constexpr size_t kFewFeatures = 100;
  const size_t count = model.poses.size();
  Components parts(count);
  std::vector<std::vector<double>> parallaxes(count);
  for (const Link& link : links) {
    if (link.inliers.empty()) continue;
    const auto [a, b] = link.pair;
    if (!model.poses[a] && !model.poses[b]) parts.join(a, b);
    for (const uint32_t picture : {a, b}) parallaxes[picture].push_back(link.parallax);
  }
  std::vector<uint32_t> roots;
  for (uint32_t i = 0; i < count; ++i) {
    if (parts.root(i) == i && parts.size(i) >= 3) roots.push_back(i);
  }
  std::ranges::stable_sort(roots, std::greater(), [&](uint32_t root) { return parts.size(root); });
  const bool has_model = model.registered() > 0;
  std::vector<LostPicture> lost;
  for (uint32_t i = 0; i < count; ++i) {
    if (model.poses[i]) continue;
    const auto part = std::ranges::find(roots, parts.root(i));
    LostPicture& picture = lost.emplace_back(i, Loss::inconsistent);
    if (evidence.features[i].keypoints.size() < kFewFeatures) {
      picture.loss = Loss::blank;
    } else if (parallaxes[i].empty()) {
      picture.loss = evidence.is_mostly_still && !has_model ? Loss::no_parallax : Loss::unmatched;
    } else if (evidence.is_one_place || quantile_of(parallaxes[i], 0.75) < 2 * kNoParallax) {
      picture.loss = Loss::no_parallax;
    } else if (part != roots.end() && has_model) {
      picture = {i, Loss::apart, static_cast<uint32_t>(part - roots.begin() + 1)};
    } else if (parallaxes[i].size() < 3) {
      picture.loss = Loss::unmatched;
    }
  }
  return lost;
}

}  // namespace

Reconstruction report_model(const Model& model, const Evidence& evidence,
                            std::span<const Link> links) {
  const Frame frame(model);
  Glimpse cameras = cameras_of(model, frame);
  Reconstruction result{std::move(cameras.lenses), std::move(cameras.pictures),
                        explain_losses(model, evidence, links)};
  result.points.resize(model.tracks.size());
  parallel_each(model.tracks.size(), 256, [&](size_t i) {
    if (is_sure(model.tracks[i]))
      result.points[i] = scene_point(model.tracks[i], model, evidence, frame);
  });
  std::erase_if(result.points, [](const ScenePoint& point) { return point.track.size() < 2; });
  double sightings = 0;
  for (const ScenePoint& point : result.points) {
    result.reprojection_error += point.error * static_cast<double>(point.track.size());
    sightings += static_cast<double>(point.track.size());
  }
  result.reprojection_error /= std::max(sightings, 1.0);
  // Sharp photos fit to about half a grain.
  constexpr double kRough = 0.85;
  if (result.reprojection_error >
      kRough * median_of(model.optic_of, [&](uint32_t i) { return model.optics[i].grain(); })) {
    result.warnings.push_back(fmt::format(
        "the poses fit the pictures only to {:.1f} pixels, as with a rolling shutter or video "
        "stabilisation. Move more slowly and turn stabilisation off; --refine-poses may help",
        result.reprojection_error));
  }
  return result;
}

Glimpse glimpse_of(const Model& model, const Evidence& evidence) {
  constexpr size_t kTracks = 8000;
  const Frame frame(model);
  Glimpse glimpse = cameras_of(model, frame);
  for (size_t i = 0; i < model.tracks.size(); i += 1 + model.tracks.size() / kTracks) {
    if (!is_sure(model.tracks[i])) continue;
    glimpse.points.push_back(scene_point(model.tracks[i], model, evidence, frame));
    glimpse.points.back().track = {};
  }
  return glimpse;
}

}  // namespace splat::sfm
