#include "sfm/mapping/growth.h"

#include "base/parallel.h"
#include "sfm/mapping/adjustment.h"
#include "sfm/mapping/resection.h"
#include "sfm/mapping/tracks.h"
#include "sfm/mapping/triangulation.h"

namespace splat::sfm {
namespace {

constexpr double kGrowthBetweenAdjustments = 1.25;

bool is_convincing(const Resection& found, size_t landmarks) {
  return found.inliers >= kFewestInliers && found.inliers >= 6 + landmarks / 4;
}

class Growth {
 public:
  Growth(Model& model, Random random)
      : model_(model),
        random_(random),
        places_(places_in(model)),
        failed_at_(places_.size()),
        registered_(model.registered()),
        adjusted_at_(registered_) {}

  // Gives whether any picture was tried.
  bool advance() {
    const std::vector<uint32_t> batch = next_batch();
    std::vector<uint8_t> is_placed(batch.size());
    std::vector<Resection> found(batch.size());
    parallel_each(batch.size(),
                  [&](size_t i) { is_placed[i] = place(batch[i], found[i]) ? 1 : 0; });
    std::vector<uint32_t> added;
    for (size_t i = 0; i < batch.size(); ++i) {
      if (is_placed[i] == 0) continue;
      added.push_back(batch[i]);
      model_.poses[batch[i]] = found[i].pose;
      if (found[i].optic.focal() == model_.optic(batch[i]).focal()) continue;
      found[i].optic.expected = found[i].optic.terms;
      model_.optic_of[batch[i]] = model_.optics.size();
      model_.optics.push_back(found[i].optic);
    }
    if (!added.empty()) settle(added);
    return !batch.empty();
  }

 private:
  // Those that show most points. One that failed waits until it shows clearly more.
  [[nodiscard]] std::vector<uint32_t> next_batch() const {
    std::vector<std::pair<size_t, uint32_t>> ranked(places_.size());
    parallel_each(places_.size(), [&](size_t i) {
      if (model_.poses[i]) return;
      const size_t count = std::ranges::count_if(
          places_[i], [&](Place place) { return model_.tracks[place.track].used > 0; });
      if (count >= kFewestInliers && 4 * count > 5 * failed_at_[i]) ranked[i] = {count, i};
    });
    std::ranges::sort(ranked, std::greater());
    std::vector<uint32_t> batch;
    for (const auto& [count, picture] : ranked) {
      if (2 * count <= ranked[0].first || batch.size() > registered_ / 6) break;
      batch.push_back(picture);
    }
    return batch;
  }

  bool place(uint32_t picture, Resection& found) {
    const std::vector<Landmark> landmarks = landmarks_at(model_, places_[picture]);
    const Optic& optic = model_.optic(picture);
    found = resect(landmarks, optic, Focal::held, random_.at(picture));
    const bool may_have_zoomed = model_.has_zoom || 3 * found.inliers < 2 * landmarks.size();
    if (may_have_zoomed && landmarks.size() >= 40 && optic.projection == Projection::kPerspective) {
      const Resection zoomed = resect(landmarks, optic, Focal::free, random_.at(picture));
      if (zoomed.loss < 0.7 * found.loss) found = zoomed;
    }
    failed_at_[picture] = landmarks.size();
    return is_convincing(found, landmarks.size());
  }

  void settle(std::span<const uint32_t> added) {
    std::vector<uint32_t> touched;
    for (const uint32_t picture : added) {
      for (const Place place : places_[picture]) touched.push_back(place.track);
    }
    std::ranges::sort(touched);
    touched.erase(std::ranges::unique(touched).begin(), touched.end());
    const auto retriangulate = [&](double limit) {
      parallel_each(touched.size(), 64,
                    [&](size_t i) { triangulate(model_, limit, model_.tracks[touched[i]]); });
    };
    retriangulate(2 * kOutlierLimit);
    registered_ += added.size();
    if (static_cast<double>(registered_) <
        kGrowthBetweenAdjustments * static_cast<double>(adjusted_at_)) {
      adjust_around(touched, added.size());
      retriangulate(kOutlierLimit);
      return;
    }
    constexpr size_t kEnoughForLens = 5;
    adjust(model_, choose_tracks(model_, 200),
           {.lens_terms =
                registered_ < kEnoughForLens ? std::vector<Term>{} : std::vector{kFocal, kK1},
            .steps = 10,
            .tolerance = 3e-3});
    triangulate_all(model_, kOutlierLimit);
    adjusted_at_ = registered_;
  }

  // Moves only the pictures that show little besides these tracks.
  void adjust_around(std::span<const uint32_t> touched, size_t added) {
    const size_t stride = 1 + touched.size() / (400 * added);
    std::vector<uint32_t> tracks;
    std::vector<size_t> shared(places_.size());
    for (size_t i = 0; i < touched.size(); i += stride) {
      const Track& track = model_.tracks[touched[i]];
      if (track.used > 0) tracks.push_back(touched[i]);
      for (const Observation& seen : track.observations)
        shared[seen.picture] += seen.is_used ? stride : 0;
    }
    Adjustment how{.steps = 5, .tolerance = 1e-2, .moving = std::vector<bool>(places_.size())};
    for (size_t i = 0; i < places_.size(); ++i) {
      if (shared[i] == 0) continue;
      const size_t used = std::ranges::count_if(places_[i], [&](Place place) {
        return model_.tracks[place.track].observations[place.observation].is_used;
      });
      how.moving[i] = 10 * shared[i] > 7 * used;
    }
    adjust(model_, tracks, how);
  }

  Model& model_;
  Random random_;
  std::vector<std::vector<Place>> places_;
  std::vector<size_t> failed_at_;
  size_t registered_;
  size_t adjusted_at_;
};

}  // namespace

bool seed_model(std::span<const Link> links, Model& model) {
  std::vector<double> strengths(model.poses.size());
  for (const Link& link : links) {
    for (const uint32_t picture : {link.pair.a, link.pair.b})
      strengths[picture] += static_cast<double>(link.inliers.size());
  }
  // Straight ahead, the rotation and the depths are hard to tell apart.
  const auto merit = [&](const Link& link) {
    const double sideways = link.relative.b_from_a.centre.head<2>().norm();
    return static_cast<double>(link.inliers.size()) *
           square(std::min(link.parallax, 15 * kNoParallax)) * (0.2 + sideways) *
           std::sqrt(std::min(strengths[link.pair.a], strengths[link.pair.b]));
  };
  const auto best = std::ranges::max_element(links, {}, merit);
  if (best == links.end() || merit(*best) == 0) return false;
  model.poses.assign(model.poses.size(), std::nullopt);
  model.poses[best->pair.a] = Pose{};
  model.poses[best->pair.b] = best->relative.b_from_a;
  triangulate_all(model, kOutlierLimit);
  return true;
}

size_t grow_model(Model& model, Random random, const std::function<void()>& after_round) {
  const size_t before = model.registered();
  if (before == model.poses.size()) return 0;
  for (Growth growth(model, random); growth.advance();) after_round();
  return model.registered() - before;
}

}  // namespace splat::sfm
