#include "sfm/mapping/audit.h"

#include <map>

#include "base/components.h"
#include "math/median.h"
#include "sfm/mapping/folds.h"

namespace splat::sfm {
namespace {

constexpr uint32_t kPointsToFix = 8;

// The pictures that could be registered one by one, starting from these two.
std::vector<bool> reachable_from(Pair start, const Model& model,
                                 const std::vector<std::vector<uint32_t>>& tracks_of) {
  std::vector<bool> is_reached(model.poses.size());
  std::vector<uint32_t> points_shown(model.poses.size());
  std::vector<uint16_t> views(model.tracks.size());
  std::vector<uint32_t> open{start.a, start.b};
  is_reached[start.a] = is_reached[start.b] = true;
  while (!open.empty()) {
    const uint32_t picture = open.back();
    open.pop_back();
    for (const uint32_t track : tracks_of[picture]) {
      if (++views[track] != 2) continue;
      for (const Observation& seen : model.tracks[track].observations) {
        if (!seen.is_used || is_reached[seen.picture] ||
            ++points_shown[seen.picture] < kPointsToFix)
          continue;
        is_reached[seen.picture] = true;
        open.push_back(seen.picture);
      }
    }
  }
  return is_reached;
}

uint32_t closest_companion(uint32_t picture, const Model& model, std::span<const uint32_t> tracks) {
  std::vector<uint32_t> shared(model.poses.size());
  for (const uint32_t track : tracks) {
    for (const Observation& seen : model.tracks[track].observations) {
      shared[seen.picture] += seen.is_used && seen.picture != picture ? 1 : 0;
    }
  }
  return std::ranges::max_element(shared) - shared.begin();
}

constexpr uint32_t kReach = 3;

// For each picture, the inliers of the links between neighbours that pass over its start.
struct Seams {
  std::vector<size_t> held, broken;

  Seams(const Hearing& hearing, const Evidence& evidence, const Model& model)
      : held(model.poses.size()), broken(held) {
    for (size_t i = 0; i < hearing.claimed.size(); ++i) {
      const auto [a, b] = hearing.claimed[i].pair;
      if (!model.poses[a] || !model.poses[b] || !evidence.are_within({a, b}, kReach)) continue;
      std::vector<size_t>& sums = hearing.admitted[i].inliers.empty() ? broken : held;
      for (uint32_t over = a + 1; over <= b; ++over)
        sums[over] += hearing.claimed[i].inliers.size();
    }
  }
};

// How many points lead from one stretch of pictures to another.
std::map<Pair, uint32_t> points_between(std::span<const uint32_t> stretch_of, const Model& model) {
  std::map<Pair, uint32_t> shared;
  for (const Track& track : model.tracks) {
    std::optional<uint32_t> last;
    for (const Observation& seen : track.observations) {
      if (!seen.is_used) continue;
      if (last && last != stretch_of[seen.picture]) ++shared[{*last, stretch_of[seen.picture]}];
      last = stretch_of[seen.picture];
    }
  }
  return shared;
}

size_t keep_only(const std::vector<bool>& is_kept, Model& model) {
  const size_t before = model.registered();
  for (size_t i = 0; i < is_kept.size(); ++i) {
    if (!is_kept[i]) model.poses[i].reset();
  }
  return before - model.registered();
}

size_t keep_largest(Components& parts, Model& model) {
  const uint32_t largest = parts.largest();
  std::vector<bool> is_kept(model.poses.size());
  for (uint32_t i = 0; i < is_kept.size(); ++i) is_kept[i] = parts.root(i) == largest;
  return keep_only(is_kept, model);
}

}  // namespace

size_t drop_contradicted(const Hearing& hearing, Model& model) {
  // Weak links between look-alikes are many, so each counts by the square of its inliers.
  std::vector<double> balance(model.poses.size());
  for (size_t i = 0; i < hearing.claimed.size(); ++i) {
    const auto [a, b] = hearing.claimed[i].pair;
    if (!model.poses[a] || !model.poses[b]) continue;
    const double weight = square(static_cast<double>(hearing.claimed[i].inliers.size()));
    for (const uint32_t picture : {a, b}) {
      balance[picture] += hearing.admitted[i].inliers.empty() ? -weight : 1.5 * weight;
    }
  }
  std::vector<bool> is_kept(balance.size());
  for (size_t i = 0; i < balance.size(); ++i) is_kept[i] = balance[i] >= 0;
  return keep_only(is_kept, model);
}

size_t drop_loose(Model& model) {
  const size_t count = model.poses.size();
  std::vector<std::vector<uint32_t>> tracks_of(count);
  for (uint32_t track = 0; track < model.tracks.size(); ++track) {
    for (const Observation& seen : model.tracks[track].observations) {
      if (seen.is_used) tracks_of[seen.picture].push_back(track);
    }
  }
  std::vector<bool> best(count);
  std::vector<bool> is_tried(count);
  for (uint32_t picture = 0; picture < count; ++picture) {
    if (is_tried[picture] || tracks_of[picture].size() < 2 * kPointsToFix) continue;
    const std::vector<bool> part = reachable_from(
        {picture, closest_companion(picture, model, tracks_of[picture])}, model, tracks_of);
    for (size_t i = 0; i < count; ++i) is_tried[i] = is_tried[i] || part[i];
    if (std::ranges::count(part, true) > std::ranges::count(best, true)) best = part;
  }
  return keep_only(best, model);
}

size_t drop_thinly_joined(const Hearing& hearing, const Evidence& evidence, Model& model) {
  constexpr uint32_t kFirm = 40;
  const size_t count = model.poses.size();
  const Seams seams(hearing, evidence, model);
  Components parts(count);
  std::vector<uint32_t> stretch_of(count);  // Its first picture.
  for (uint32_t i = 0; i < count; ++i) {
    stretch_of[i] = seams.held[i] == 0 ? i : stretch_of[i - 1];
    if (model.poses[i]) parts.join(stretch_of[i], i);
  }
  Components stretches = parts;
  for (const auto& [pair, points] : points_between(stretch_of, model)) {
    // Photos that are in no order make stretches of one, of which this says nothing.
    const bool is_short = std::min(stretches.size(pair.a), stretches.size(pair.b)) < kReach;
    if (is_short || points >= kFirm) parts.join(pair.a, pair.b);
  }
  return keep_largest(parts, model);
}

std::vector<uint32_t> drop_folded(const Hearing& hearing, const Evidence& evidence,
                                  const Anchors& anchors, Model& model) {
  const std::vector<size_t> strongest = strongest_at(model.poses.size(), hearing.admitted);
  const auto is_posed = [&](Pair pair) { return model.poses[pair.a] && model.poses[pair.b]; };
  // Neighbours in time are trusted, as a blurred picture also shares few points.
  Components runs(model.poses.size());
  for (const Link& link : hearing.admitted) {
    const auto [a, b] = link.pair;
    if (is_posed(link.pair) && evidence.are_within(link.pair, kReach) &&
        4 * link.inliers.size() > std::min(strongest[a], strongest[b]))
      runs.join(a, b);
    if (!link.inliers.empty() && anchors.confirms(a, model) && anchors.confirms(b, model))
      runs.join(a, b);
  }
  Components parts = unfolded_parts(model, std::move(runs), hearing.admitted);
  std::vector<uint32_t> false_links = strongest_first(hearing.admitted);
  std::erase_if(false_links, [&](uint32_t i) {
    const Pair pair = hearing.admitted[i].pair;
    return !is_posed(pair) || parts.root(pair.a) == parts.root(pair.b);
  });
  if (!false_links.empty()) keep_largest(parts, model);
  return false_links;
}

std::vector<uint32_t> find_tears(const Hearing& hearing, const Evidence& evidence,
                                 const Model& model) {
  constexpr size_t kClear = 30;
  const Seams seams(hearing, evidence, model);
  std::vector<uint32_t> tears;
  for (uint32_t i = 0; i < model.poses.size(); ++i) {
    if (model.poses[i] && seams.broken[i] > kClear + 4 * seams.held[i]) tears.push_back(i);
  }
  return tears;
}

void drop_torn(std::span<const uint32_t> tears, const Evidence& evidence, Model& model) {
  const auto stretch_of = [&](size_t i) {
    return std::ranges::upper_bound(tears, i) - tears.begin();
  };
  // For each sequence, the sizes of its stretches.
  std::map<uint32_t, std::map<ptrdiff_t, size_t>> sizes;
  for (size_t i = 0; i < model.poses.size(); ++i) {
    sizes[evidence.sequence_of[i]][stretch_of(i)] += model.poses[i] ? 1 : 0;
  }
  for (size_t i = 0; i < model.poses.size(); ++i) {
    const auto largest = std::ranges::max_element(
        sizes[evidence.sequence_of[i]], {}, [](const auto& stretch) { return stretch.second; });
    if (stretch_of(i) != largest->first) model.poses[i].reset();
  }
}

double share_explained(const Model& model) {
  double explained = 0;
  double all = 0;
  for (const Track& track : model.tracks) {
    const auto is_posed = [&](const Observation& seen) {
      return model.poses[seen.picture].has_value();
    };
    const auto posed = static_cast<double>(std::ranges::count_if(track.observations, is_posed));
    if (track.used == 0 || posed < 3) continue;
    // Any two of them agree.
    explained += track.used - 2;
    all += posed - 2;
  }
  return explained / std::max(all, 1.0);
}

bool lacks_parallax(const Model& model) {
  std::vector<float> angles;
  for (const Track& track : model.tracks) {
    if (track.used > 0) angles.push_back(track.parallax);
  }
  return quantile_of(angles, 0.8) < 1.5 * kDegree;
}

}  // namespace splat::sfm
