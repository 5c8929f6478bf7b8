#include "sfm/mapping/calibration.h"

#include <numeric>

#include "base/parallel.h"
#include "base/ranges.h"
#include "math/median.h"
#include "sfm/mapping/links.h"
#include "sfm/mapping/minimal.h"

namespace splat::sfm {
namespace {

constexpr size_t kTrialPairs = 100;
constexpr size_t kTrialMatches = 60;
constexpr double kFocalRatio = 1.3;  // Between the first candidates.

struct Candidate {
  Optic optic;
  std::vector<std::optional<Pose>> poses;  // For each trial pair.
  double cost = 0;
};

// A pair says most if it has many matches, all over the picture, that move far.
double promise_of(const Evidence& evidence, const PairMatches& all) {
  constexpr size_t kPlenty = 300;
  const std::vector<Match> sample = spread_sample(all.matches, 24);
  const auto extent = [&](const auto& measure) {
    return quantile_of(sample, 0.85, measure) - quantile_of(sample, 0.15, measure);
  };
  const auto in_a = [&](Match match) { return evidence.pixel(all.pair.a, match.a); };
  const double shift = median_of(sample, [&](Match match) {
    return (in_a(match) - evidence.pixel(all.pair.b, match.b)).norm();
  });
  return static_cast<double>(std::min(all.matches.size(), kPlenty)) * shift *
         extent([&](Match match) { return in_a(match).x(); }) *
         extent([&](Match match) { return in_a(match).y(); });
}

// No picture should speak for all.
std::vector<PairMatches> trial_pairs(const Evidence& evidence, const Model& model, uint32_t lens) {
  std::vector<std::pair<double, const PairMatches*>> ranked;
  for (const PairMatches& each : evidence.matches) {
    const int sides = (model.optic_of[each.pair.a] == lens) + (model.optic_of[each.pair.b] == lens);
    if (sides > 0 && each.matches.size() >= 2 * kFewestInliers) ranked.emplace_back(sides, &each);
  }
  parallel_each(ranked.size(), 64,
                [&](size_t i) { ranked[i].first *= -promise_of(evidence, *ranked[i].second); });
  std::ranges::sort(ranked);
  std::vector<int> uses(model.poses.size());
  std::vector<PairMatches> chosen;
  const int most = model.poses.size() > kTrialPairs / 2 ? 1 : 2;
  for (const auto& [rank, each] : ranked) {
    const auto [a, b] = each->pair;
    if (chosen.size() == kTrialPairs || std::min(uses[a], uses[b]) >= most) continue;
    ++uses[a];
    ++uses[b];
    chosen.push_back({each->pair, spread_sample(each->matches, kTrialMatches)});
  }
  // Without most false matches, each candidate needs few samples. The limit allows for any lens.
  parallel_each(chosen.size(), [&](size_t i) {
    constexpr double kLoose = 0.015;
    const Pair pair = chosen[i].pair;
    const auto rays = [&](Match match) { return rays_of(evidence, pair, match, model); };
    std::vector<Match> kept = chosen[i].matches;
    const auto found = find_relative_pose(mapped(kept, rays), kLoose, Random{i});
    if (!found) return;
    const Epipolar judge(found->b_from_a, 2 * kLoose);
    std::erase_if(kept, [&](Match match) { return !judge.admits(rays(match)); });
    if (2 * kept.size() > chosen[i].matches.size()) chosen[i].matches = kept;
  });
  return chosen;
}

class LensSearch {
 public:
  LensSearch(const Evidence& evidence, const Model& model, uint32_t lens, Random random)
      : evidence_(evidence),
        model_(model),
        lens_(lens),
        random_(random),
        pairs_(trial_pairs(evidence, model, lens)) {}

  [[nodiscard]] bool is_possible() const { return !pairs_.empty(); }

  // The best focal length of a wide range, and then smaller steps in it and in the distortion.
  [[nodiscard]] Candidate best_of(Projection projection) const {
    const Optic& guess = model_.optics[lens_];
    std::vector<Candidate> candidates;
    const auto add = [&](double focal) {
      candidates.push_back(
          {Optic(projection, guess.size, focal), std::vector<std::optional<Pose>>(pairs_.size())});
    };
    const bool is_fisheye = projection == Projection::kFisheye;
    if (projection == Projection::kEquirectangular || guess.is_focal_known) add(guess.focal());
    if (projection == Projection::kEquirectangular) return judged(std::move(candidates));
    for (int i = 0; i < (is_fisheye ? 6 : 10); ++i) {
      add((is_fisheye ? 0.2 : 0.3) * guess.side() * std::pow(kFocalRatio, i));
    }
    Candidate best = judged(std::move(candidates));
    for (const double step : {0.5, 0.5, 0.25, 0.25, 0.125}) {
      candidates.assign(5, best);
      // Such a step of k1 moves the picture's edge by 4% of its distance from the centre.
      const double k1 = step * 0.16 * square(best.optic.focal() / guess.side());
      candidates[1].optic.terms[kFocal] *= std::pow(kFocalRatio, step);
      candidates[2].optic.terms[kFocal] /= std::pow(kFocalRatio, step);
      candidates[3].optic.terms[kK1] += k1;
      candidates[4].optic.terms[kK1] -= k1;
      best = judged(std::move(candidates));
    }
    return best;
  }

 private:
  // The logarithm of a robust mean error. It is in pixels, or lenses that squeeze the picture's
  // edges would seem to fit better.
  double misfit(const Optic& tried, size_t index, std::optional<Pose>& pose) const {
    const Pair pair = pairs_[index].pair;
    const std::vector<Match>& matches = pairs_[index].matches;
    const Optic& a = model_.optic_of[pair.a] == lens_ ? tried : model_.optic(pair.a);
    const Optic& b = model_.optic_of[pair.b] == lens_ ? tried : model_.optic(pair.b);
    const auto rays =
        mapped(matches, [&](Match match) { return rays_of(evidence_, pair, match, a, b); });
    const double limit = a.grain_angle() + b.grain_angle();
    const auto found = pose ? refine_relative_pose(rays, *pose, limit)
                            : find_relative_pose(rays, limit, random_.at(index), 12);
    if (!found) return 0;
    pose = found->b_from_a;
    const Matrix3d essential = essential_of(*pose);
    const auto reach = [](const Optic& optic, const Vector2d& pixel, const Vector3d& ray,
                          const Vector3d& line) {
      return square(line.dot(optic.ray(pixel + Vector2d(optic.grain(), 0)) - ray)) +
             square(line.dot(optic.ray(pixel + Vector2d(0, optic.grain())) - ray));
    };
    double sum = 0;
    for (size_t i = 0; i < rays.size(); ++i) {
      const Vector3d line = essential * rays[i].a;
      const double squared = square(rays[i].b.dot(line));
      sum += squared /
             (squared + 1e-30 + reach(b, evidence_.pixel(pair.b, matches[i].b), rays[i].b, line) +
              reach(a, evidence_.pixel(pair.a, matches[i].a), rays[i].a,
                    essential.transpose() * rays[i].b));
    }
    // If the camera only turned, an epipolar line would take up much of a wrong lens's error.
    const Matrix3d turn =
        refine_rotation(std::span(rays).first(std::min<size_t>(rays.size(), 20)), pose->rotation);
    double turned = 0;
    for (const RayPair& both : rays) {
      turned += 1 - cauchy_weight((turn * both.a - both.b).squaredNorm() / square(2 * limit));
    }
    return std::log(std::min(sum, turned) / static_cast<double>(rays.size()) + 0.02);
  }

  // Where the motion leaves the focal length open, the guess decides.
  [[nodiscard]] Candidate judged(std::vector<Candidate> candidates) const {
    const size_t count = pairs_.size();
    std::vector<double> misfits(candidates.size() * count);
    parallel_each(misfits.size(), [&](size_t i) {
      Candidate& candidate = candidates[i / count];
      misfits[i] = misfit(candidate.optic, i % count, candidate.poses[i % count]);
    });
    const Optic& guess = model_.optics[lens_];
    for (size_t i = 0; i < candidates.size(); ++i) {
      const double sum = std::reduce(&misfits[i * count], &misfits[i * count] + count);
      const double off = square(std::log(candidates[i].optic.focal() / guess.focal()));
      candidates[i].cost = sum / static_cast<double>(count) +
                           (guess.is_focal_known ? std::min(10 * off, 0.3) : 0.03 * off);
    }
    return std::move(*std::ranges::min_element(candidates, {}, &Candidate::cost));
  }

  const Evidence& evidence_;
  const Model& model_;
  uint32_t lens_;
  Random random_;
  std::vector<PairMatches> pairs_;
};

Optic search_lens(const LensSearch& search, const LensHint& hint) {
  constexpr double kClearly = 0.15;  // Better than a perspective lens, in the cost's logarithm.
  Candidate best = search.best_of(hint.projection.value_or(Projection::kPerspective));
  if (!hint.projection) {
    best.cost -= kClearly;
    Candidate fisheye = search.best_of(Projection::kFisheye);
    if (fisheye.cost < best.cost && fisheye.optic.focal() < 0.7 * fisheye.optic.side())
      best = fisheye;
    if (std::abs(hint.size.width - 2 * hint.size.height) <= 2) {
      Candidate panorama = search.best_of(Projection::kEquirectangular);
      if (panorama.cost < best.cost + kClearly) best = panorama;
    }
  }
  Optic& optic = best.optic;
  // An adapter or a crop can make the file's figure wrong.
  optic.is_focal_known = std::abs(hint.focal / optic.focal() - 1) < 0.1;
  optic.expected[kFocal] = optic.is_focal_known ? hint.focal : optic.focal();
  return optic;
}

}  // namespace

Optic guess_optic(const LensHint& hint) {
  constexpr double kCommonFocal = 0.85;  // Of the longer side: a phone's main camera.
  const double guess = kCommonFocal * std::max(hint.size.width, hint.size.height);
  Optic optic(hint.projection.value_or(Projection::kPerspective), hint.size,
              hint.focal > 0 ? hint.focal : guess);
  optic.is_focal_known = hint.focal > 0;
  return optic;
}

void calibrate(const Evidence& evidence, std::span<const LensHint> hints, Model& model,
               Random random, const Tick& tick) {
  constexpr int kFewPictures = 4;
  // Lenses with many pictures go first, as the others are judged against them.
  std::vector<std::pair<int, uint32_t>> order(hints.size());
  for (const uint32_t lens : model.optic_of) order[lens] = {order[lens].first - 1, lens};
  std::ranges::sort(order);
  double done = 0;
  for (const auto& [negative_count, lens] : order) {
    tick(done++ / static_cast<double>(order.size()));
    const LensHint& hint = hints[lens];
    const bool is_trusted = hint.projection == Projection::kEquirectangular ||
                            (hint.focal > 0 && -negative_count < kFewPictures);
    if (negative_count == 0 || is_trusted) continue;
    const LensSearch search(evidence, model, lens, random.at(lens));
    if (search.is_possible()) model.optics[lens] = search_lens(search, hint);
  }
}

}  // namespace splat::sfm
