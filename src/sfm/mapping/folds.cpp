#include "sfm/mapping/folds.h"

#include <map>
#include <utility>

#include "base/parallel.h"
#include "base/ranges.h"
#include "sfm/nearby.h"

namespace splat::sfm {
namespace {

constexpr double kDoubt = 30;  // So many points are taken to be shared at the usual rate.

// Of one picture's points, how many another shows, and the sum of their chances.
struct Sharing {
  double found = 0, due = 0;

  void operator+=(const Sharing& other) {
    found += other.found;
    due += other.due;
  }
  [[nodiscard]] double share_of(double usual_rate) const {
    return (found / usual_rate + kDoubt) / (due + kDoubt);
  }
};

// Two parts are folded if their strongest link has fewer inliers, more points are due between them,
// and smaller shares of the usual rate are found. Patterns, tilt and other light lower the rate
// too, to a sixth, but the link is then seldom weak. A loop that has not closed lowers it, but not
// near the link that holds its parts together.
struct Sign {
  size_t inliers;
  double due, across, near_link;
};
constexpr std::array<Sign, 3> kSigns{{
    {60, 0, 0.2, 0.6},            // A few look-alikes.
    {70, 7000, 0.33, 0.5},        // Twin facades, along which many cameras stand.
    {SIZE_MAX, 1000, 0.1, 0.25},  // The same poster on two walls.
}};

struct Comparison {
  uint32_t other;
  Sharing sharing;
};

class Comparer {
 public:
  explicit Comparer(const Model& model)
      : model_(model), places_(places_in(model)), nearby_(mapped(model.poses, centre_of)) {}

  // With the pictures that are most like it, in its own part and in others.
  [[nodiscard]] std::vector<Comparison> compare(uint32_t picture,
                                                std::span<const uint32_t> part_of) const {
    constexpr size_t kSample = 120;
    constexpr std::array<size_t, 2> kMost{24, 6};
    std::vector<const Track*> tracks;
    for (const Place place : places_[picture]) {
      const Track& track = model_.tracks[place.track];
      if (track.observations[place.observation].is_used) tracks.push_back(&track);
    }
    if (tracks.empty()) return {};
    const size_t stride = 1 + tracks.size() / kSample;
    std::array<size_t, 2> taken{};
    std::vector<Comparison> comparisons;
    for (const uint32_t other : most_alike(picture, tracks)) {
      const size_t is_own = part_of[other] == part_of[picture] ? 1 : 0;
      if (taken[is_own]++ >= kMost[is_own]) continue;
      Sharing sharing;
      for (size_t i = 0; i < tracks.size(); i += stride) {
        const double due = chance(tracks[i]->point, picture, other);
        if (due == 0) continue;
        const auto weight = static_cast<double>(stride);
        sharing += {is_used_by(*tracks[i], other) ? weight : 0, weight * due};
      }
      comparisons.push_back({other, sharing});
    }
    return comparisons;
  }

 private:
  static std::optional<Vec3d> centre_of(const std::optional<Pose>& pose) {
    if (!pose) return std::nullopt;
    return Vec3d{pose->centre.x(), pose->centre.y(), pose->centre.z()};
  }

  static bool is_used_by(const Track& track, uint32_t picture) {
    const auto seen =
        std::ranges::lower_bound(track.observations, picture, {}, &Observation::picture);
    return seen != track.observations.end() && seen->picture == picture && seen->is_used;
  }

  // How likely a point that `picture` shows is to be matched in `other`. It falls with the change
  // of direction and of size. From further round, things may stand in the way, so it is 0.
  [[nodiscard]] double chance(const Vector3d& point, uint32_t picture, uint32_t other) const {
    constexpr double kFurthest = 25 * kDegree;
    constexpr double kFading = 14 * kDegree;
    const Vector3d a = point - model_.poses[picture]->centre;
    const Vector3d b = point - model_.poses[other]->centre;
    const double turn = (a.normalized() - b.normalized()).norm();
    if (turn > kFurthest) return 0;
    const Optic& optic = model_.optic(other);
    const double growth = a.norm() * optic.focal() / (b.norm() * model_.optic(picture).focal());
    const double change = std::hypot(turn, std::log(growth) / 2);
    const Vector2d half(optic.size.width / 2.0, optic.size.height / 2.0);
    const auto off = optic.miss(model_.poses[other]->to_camera(point), half);
    const bool is_inside = off && (off->cwiseAbs() - half).maxCoeff() < 0;
    return is_inside && change < kFurthest ? std::exp(-change / kFading) : 0;
  }

  [[nodiscard]] std::vector<uint32_t> most_alike(uint32_t picture,
                                                 std::span<const Track* const> tracks) const {
    constexpr size_t kProbes = 6;
    constexpr size_t kNearest = 512;
    std::vector<std::pair<double, uint32_t>> ranked;
    for (const uint32_t other : nearby_.nearest(picture, kNearest)) {
      double sum = 0;
      for (size_t i = 0; i < kProbes; ++i)
        sum += chance(tracks[i * tracks.size() / kProbes]->point, picture, other);
      if (sum > 0) ranked.emplace_back(-sum, other);
    }
    std::ranges::sort(ranked);
    return mapped(ranked, &std::pair<double, uint32_t>::second);
  }

  const Model& model_;
  std::vector<std::vector<Place>> places_;
  Nearby nearby_;
};

// Parts of the pictures, with what is shared within each and between any two.
class SharingParts {
 public:
  SharingParts(const Model& model, Components parts)
      : parts_(std::move(parts)), comparisons_(model.poses.size()), borders_(comparisons_.size()) {
    std::vector<uint32_t> part_of(comparisons_.size());
    for (uint32_t i = 0; i < part_of.size(); ++i) part_of[i] = parts_.root(i);
    const Comparer comparer(model);
    parallel_each(part_of.size(),
                  [&](uint32_t i) { comparisons_[i] = comparer.compare(i, part_of); });
    for (uint32_t i = 0; i < part_of.size(); ++i) {
      for (const auto& [other, sharing] : comparisons_[i]) add(i, other, {sharing});
    }
  }

  void join_unless_folded(const Link& link) {
    const uint32_t a = parts_.root(link.pair.a);
    const uint32_t b = parts_.root(link.pair.b);
    if (a == b || borders_[a][b].is_fold) return;
    if (is_fold(link)) {
      add(a, b, {.is_fold = true});
      return;
    }
    parts_.join(a, b);
    const uint32_t gone = parts_.root(a) == a ? b : a;
    for (const auto& [other, border] : std::exchange(borders_[gone], {})) {
      borders_[other].erase(gone);
      add(gone, other, border);
    }
  }

  bool clearly_agree(Pair pictures) {
    const uint32_t a = parts_.root(pictures.a);
    const uint32_t b = parts_.root(pictures.b);
    const Sharing& across = borders_[a][b].sharing;
    return across.found > 0.5 * usual_rate(a, b) * (across.due + 10 * kDoubt);
  }

  [[nodiscard]] const Components& parts() const { return parts_; }

 private:
  struct Border {
    Sharing sharing;
    bool is_fold = false;
  };

  void add(uint32_t a, uint32_t b, const Border& more) {
    const auto add_to = [&](Border& border) {
      border.sharing += more.sharing;
      border.is_fold = border.is_fold || more.is_fold;
    };
    a = parts_.root(a);
    b = parts_.root(b);
    add_to(borders_[a][b]);
    if (a != b) add_to(borders_[b][a]);
  }

  bool is_fold(const Link& link) {
    const uint32_t a = parts_.root(link.pair.a);
    const uint32_t b = parts_.root(link.pair.b);
    const double usual = usual_rate(a, b);
    if (!std::isfinite(usual)) return false;
    Sharing near_link;
    for (const auto& [picture, part] : {std::pair{link.pair.a, b}, {link.pair.b, a}}) {
      for (const auto& [other, sharing] : comparisons_[picture]) {
        if (parts_.root(other) == part) near_link += sharing;
      }
    }
    const Sharing& across = borders_[a][b].sharing;
    return std::ranges::any_of(kSigns, [&](const Sign& sign) {
      return link.inliers.size() < sign.inliers && across.due > sign.due &&
             across.share_of(usual) < sign.across && near_link.share_of(usual) < sign.near_link;
    });
  }

  // The lower of those within two parts. Infinite if too few points were due to tell.
  double usual_rate(uint32_t a, uint32_t b) {
    const auto within = [&](uint32_t part) {
      const Sharing& sharing = borders_[part][part].sharing;
      return sharing.due < 2 * kDoubt ? INFINITY : sharing.found / sharing.due;
    };
    return std::min(within(a), within(b));
  }

  Components parts_;
  std::vector<std::vector<Comparison>> comparisons_;  // For each picture.
  std::vector<std::map<uint32_t, Border>> borders_;   // By roots.
};

}  // namespace

Components unfolded_parts(const Model& model, Components trusted, std::span<const Link> links) {
  if (trusted.size(trusted.largest()) >= model.registered()) return trusted;
  SharingParts parts(model, std::move(trusted));
  // The strongest links first, so that a false one is judged by two whole parts.
  for (const uint32_t i : strongest_first(links)) {
    const Pair pair = links[i].pair;
    if (model.poses[pair.a] && model.poses[pair.b]) parts.join_unless_folded(links[i]);
  }
  return parts.parts();
}

std::vector<uint32_t> open_tears(std::vector<uint32_t> tears, const Model& model) {
  if (tears.empty()) return tears;
  Components stretches(model.poses.size());
  for (uint32_t i = 1; i < model.poses.size(); ++i) {
    if (!std::ranges::binary_search(tears, i)) stretches.join(i - 1, i);
  }
  SharingParts parts(model, std::move(stretches));
  std::erase_if(tears, [&](uint32_t tear) { return parts.clearly_agree({tear - 1, tear}); });
  return tears;
}

}  // namespace splat::sfm
