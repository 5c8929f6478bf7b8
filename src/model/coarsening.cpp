#include "model/coarsening.h"

#include <algorithm>
#include <numbers>
#include <tuple>
#include <utility>

#include "base/ranges.h"
#include "math/median.h"
#include "model/edit.h"
#include "model/spatial_split.h"

namespace splat {
namespace {

using Covariance = Coarsening::Covariance;
using Cluster = Coarsening::Cluster;

// A partner is sought this far each way along a Morton curve.
constexpr uint32_t kPartnerReach = 12;
// The share of the clusters, those with the cheapest partners, that may merge in a round.
constexpr double kMergingShare = 0.6;
// The blur under which shapes are compared, as a share of the median cluster's area.
constexpr double kShapeBlur = 0.05;
// Renderers widen each splat by part of a pixel, which is most of what a thin one shows. The
// photos' pixels are not known here, so that variance is taken as this share of the median splat's
// area.
constexpr double kDilation = 0.1;
// What a squared difference of colour costs, beside a difference of shape.
constexpr double kColourCost = 20;

Vec3d off_products(Vec3d v) { return {v.y * v.z, v.z * v.x, v.x * v.y}; }

Covariance covariance_of(Vec3d scales, Quat<double> rotation) {
  const Mat3<double> turn = rotation_matrix(rotation);
  const Vec3d x = turn.x * scales;
  const Vec3d y = turn.y * scales;
  const Vec3d z = turn.z * scales;
  return {{dot(x, x), dot(y, y), dot(z, z)}, {dot(y, z), dot(z, x), dot(x, y)}};
}

// In proportion to the area of the outline, as a root mean square over all sides.
double outline_area(Vec3d variances, Vec3d off = {}) {
  const double sum = dot(off_products(variances), Vec3d{1, 1, 1});
  return std::sqrt(greater(sum - dot(off, off), 1e-12 * sum));
}

double log_volume(const Covariance& covariance, double blur) {
  const Vec3d d = covariance.diagonal + Vec3d{blur, blur, blur};
  const Vec3d& off = covariance.off;
  const double product = d.x * d.y * d.z;
  return std::log(
      greater(product + 2 * off.x * off.y * off.z - dot(d, off * off), 1e-14 * product));
}

Covariance joint_covariance(const Cluster& a, const Cluster& b) {
  const double t = b.mass / (a.mass + b.mass);
  const double s = 1 - t;
  const Vec3d apart = b.mean - a.mean;
  return {s * a.covariance.diagonal + t * b.covariance.diagonal + s * t * (apart * apart),
          s * a.covariance.off + t * b.covariance.off + s * t * off_products(apart)};
}

struct Partner {
  double cost = INFINITY;
  uint32_t first = 0, second = 0;

  auto operator<=>(const Partner&) const = default;
};

// Each cluster's cheapest. The cost is Runnalls's (2007) bound on what a mixture of Gaussians loses
// by the merge, plus the colours' squared error.
std::vector<Partner> partners_of(std::span<const Cluster> clusters) {
  constexpr size_t kSampleStep = 16;
  std::vector<double> areas;
  for (size_t i = 0; i < clusters.size(); i += kSampleStep)
    areas.push_back(outline_area(clusters[i].covariance.diagonal, clusters[i].covariance.off));
  const double blur = kShapeBlur * median_of(areas);
  const std::vector<double> own =
      mapped(clusters, [&](const Cluster& c) { return c.mass * log_volume(c.covariance, blur); });
  std::vector<Partner> partners(clusters.size());
  for (uint32_t i = 0; i < clusters.size(); ++i) {
    const Cluster& a = clusters[i];
    for (uint32_t j = i + 1; j < clusters.size() && j <= i + kPartnerReach; ++j) {
      const Cluster& b = clusters[j];
      const double mass = a.mass + b.mass;
      const Vec3f tint = a.colour - b.colour;
      const double cost = mass * log_volume(joint_covariance(a, b), blur) - own[i] - own[j] +
                          kColourCost * a.mass * (b.mass / mass) * dot(tint, tint);
      if (cost < partners[i].cost) partners[i] = {cost, i, j};
      if (cost < partners[j].cost) partners[j] = {cost, i, j};
    }
  }
  return partners;
}

struct PrincipalAxes {
  std::array<double, 3> variances;
  std::array<Vec3d, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  // Right-handed.
};

// By Jacobi's method.
PrincipalAxes principal_axes(const Covariance& covariance) {
  constexpr int kMostSweeps = 6;
  PrincipalAxes found{{covariance.diagonal.x, covariance.diagonal.y, covariance.diagonal.z}};
  auto& [d, axes] = found;
  std::array off{covariance.off.x, covariance.off.y, covariance.off.z};
  for (int step = 0; step < 3 * kMostSweeps; ++step) {
    const int r = step % 3;
    const int p = (r + 1) % 3;
    const int q = (r + 2) % 3;
    if (off[r] * off[r] <= 1e-8 * std::abs(d[p] * d[q])) continue;
    const double half = (d[q] - d[p]) / 2;
    const double t =
        off[r] / (half + std::copysign(std::sqrt(half * half + off[r] * off[r]), half));
    const double c = 1 / std::sqrt(1 + t * t);
    const double s = t * c;
    d[p] -= t * off[r];
    d[q] += t * off[r];
    off[r] = 0;
    std::tie(off[q], off[p]) = std::pair{c * off[q] - s * off[p], s * off[q] + c * off[p]};
    std::tie(axes[p], axes[q]) = std::pair{c * axes[p] - s * axes[q], s * axes[p] + c * axes[q]};
  }
  return found;
}

// Splats that lie over one another give an opacity past 1, which no format holds. Such a pile is
// opaque further out than one splat is, so the splat grows along its surface, and leaves no holes.
Geometry<float> geometry_of(const Cluster& cluster, double dilation) {
  const auto [found, axes] = principal_axes(cluster.covariance);
  const double least = greater(std::ranges::min(found), 1e-10 * std::ranges::max(found));
  const Vec3d variances =
      each_of(Vec3d{found[0], found[1], found[2]}, [&](double v) { return greater(v, least); });
  const double opacity = cluster.mass / outline_area(variances + dilation * Vec3d{1, 1, 1});
  const double growth = std::log(greater(opacity, 1.0));
  const auto log_scale = [&](double v) { return std::log(v + growth * (v - least)) / 2; };
  const Quat<double> inverse = quaternion_of({axes[0], axes[1], axes[2]}, 1);
  return {cluster.mean.as<float>(), each_of(variances, log_scale).as<float>(),
          Quat<double>{-inverse.w, inverse.x, inverse.y, inverse.z}.as<float>(), logit_of(opacity)};
}

}  // namespace

Coarsening::Coarsening(const Splats& splats)
    : sh_degree_(splats.sh_degree), antialiased_(splats.antialiased), sh_(splats.sh) {
  // Within these, a determinant fits a double and no mass is zero.
  constexpr double kMostLog = 40;
  constexpr float kMostColour = 2;
  const auto within = [&](double value) { return clamped(value, -kMostLog, kMostLog); };
  const std::vector<Vec3d> all_scales =
      mapped(splats.log_scales, [&](Vec3f logs) { return exp_each(each_of(logs, within)); });
  dilation_ =
      kDilation * median_of(all_scales, [](Vec3d scales) { return outline_area(scales * scales); });
  clusters_.reserve(splats.size());
  for (uint32_t i = 0; i < splats.size(); ++i) {
    const Vec3d scales = all_scales[i];
    const double mass = sigmoid(within(splats.opacity_logits[i])) *
                        outline_area(scales * scales + dilation_ * Vec3d{1, 1, 1});
    const Vec3f colour = each_of(
        sh_of(splats, i)[0], [&](float dc) { return clamped(colour_of(dc), 0.0F, kMostColour); });
    clusters_.push_back({splats.means[i].as<double>(),
                         covariance_of(scales, unit_rotation(splats.rotations[i])), colour, i,
                         mass});
    mass_ += mass;
  }
}

void Coarsening::reduce_to(size_t count) {
  count = std::max<size_t>(count, 1);
  while (size() > count) merge_pairs(size() - count);
  const size_t each = sh_count(sh_degree_);
  std::vector<Vec3f> sh(size() * each);
  for (uint32_t i = 0; i < size(); ++i)
    std::copy_n(&sh_[std::exchange(clusters_[i].row, i) * each], each, &sh[i * each]);
  sh_ = std::move(sh);
}

// A cluster can be the choice of only those within reach, so a round merges a fixed share or more.
void Coarsening::merge_pairs(size_t most) {
  const auto shift = static_cast<float>(std::fmod(++rounds_ * std::numbers::phi, 1));
  const auto means = mapped(clusters_, [](const Cluster& c) { return c.mean.as<float>(); });
  clusters_ = mapped(order_in_cubes(means, shift), [&](uint32_t i) { return clusters_[i]; });
  std::vector<Partner> partners = partners_of(clusters_);
  std::ranges::sort(partners);
  partners.resize(static_cast<size_t>(std::ceil(kMergingShare * static_cast<double>(size()))));
  std::vector<bool> taken(size());
  for (const auto& [cost, first, second] : partners) {
    if (taken[first] || taken[second]) continue;
    taken[first] = taken[second] = true;
    absorb(clusters_[first], clusters_[second]);
    clusters_[second].mass = 0;
    if (--most == 0) break;
  }
  std::erase_if(clusters_, [](const Cluster& cluster) { return cluster.mass == 0; });
}

void Coarsening::absorb(Cluster& cluster, const Cluster& other) {
  const double share = other.mass / (cluster.mass + other.mass);
  const Vec3d apart = other.mean - cluster.mean;
  const auto mix = [&](Vec3f& own, Vec3f theirs) {
    own = ((1 - share) * own.as<double>() + share * theirs.as<double>()).as<float>();
  };
  const size_t each = sh_count(sh_degree_);
  for (size_t k = 0; k < each; ++k) mix(sh_[cluster.row * each + k], sh_[other.row * each + k]);
  mix(cluster.colour, other.colour);
  scatter_ += cluster.mass * share * dot(apart, apart);
  cluster.covariance = joint_covariance(cluster, other);
  cluster.mean += share * apart;
  cluster.mass += other.mass;
}

Splats Coarsening::splats() const {
  Splats splats(size(), sh_degree_);
  splats.antialiased = antialiased_;
  splats.sh = sh_;
  for (size_t i = 0; i < size(); ++i) splats.set_geometry(i, geometry_of(clusters_[i], dilation_));
  return splats;
}

double Coarsening::error() const { return mass_ > 0 ? std::sqrt(scatter_ / mass_) : 0; }

}  // namespace splat
