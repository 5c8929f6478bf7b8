#include "sfm/mapping/mapper.h"

#include <fmt/format.h>

#include "base/components.h"
#include "base/ranges.h"
#include "sfm/mapping/adjustment.h"
#include "sfm/mapping/audit.h"
#include "sfm/mapping/calibration.h"
#include "sfm/mapping/evidence.h"
#include "sfm/mapping/folds.h"
#include "sfm/mapping/growth.h"
#include "sfm/mapping/order.h"
#include "sfm/mapping/positions.h"
#include "sfm/mapping/report.h"
#include "sfm/mapping/rotations.h"
#include "sfm/mapping/tracks.h"
#include "sfm/mapping/triangulation.h"
#include "sfm/mapping/turning.h"
#include "sfm/mapping/zoom.h"
#include "sfm/pile.h"

namespace splat::sfm {
namespace {

// Sound models explain more than the first share of their observations; one under the second is
// not used.
constexpr double kWellExplained = 0.92;
constexpr double kLeastExplained = 0.7;

constexpr double kRoughLimit = 8;  // In grains, for a model that is not yet well adjusted.

struct Attempt {
  Model model;
  std::vector<Link> links;  // That it was made from.
  bool is_torn = false;
  std::vector<uint32_t> tears;        // Those that are open.
  std::vector<uint32_t> false_links;  // Those by which it had folded.
  double explained = 0;
  double merit = 0;  // About the pictures that could be kept.

  [[nodiscard]] bool is_bent() const { return explained < kWellExplained; }
};

class Mapper {
 public:
  Mapper(const Shoot& shoot, Evidence evidence, Random random, const Watchers& watchers)
      : shoot_(shoot),
        evidence_(std::move(evidence)),
        random_(random),
        watchers_(watchers),
        start_{mapped(shoot.lenses, guess_optic), shoot.lens_of,
               std::vector<std::optional<Pose>>(shoot.lens_of.size())} {}

  Reconstruction run() {
    begin("two_views");
    merge_twin_keypoints(evidence_);
    drop_still_matches(evidence_, start_);
    link(between(0, 1));
    watchers_.finished(stage_, fmt::format("Verified {} of {} pairs",
                                           strongest_first(links_).size(), links_.size()));
    begin("placing");
    Model model = place();
    if (2 * model.registered() < model.poses.size()) try_as_turntable(model);
    watchers_.finished(stage_,
                       fmt::format("Placed {} of {}", model.registered(), model.poses.size()));
    finish(model);
    Reconstruction result = report_model(model, evidence_, links_);
    watchers_.finished(stage_, fmt::format("Adjusted {} points", result.points.size()));
    return result;
  }

 private:
  // Reports the share of a step that spans this much of the stage. Later attempts never go back.
  Tick between(double from, double to) {
    return [=, this](double done) {
      done_ = std::max(done_, from + (to - from) * done);
      watchers_.progress(stage_, done_);
    };
  }
  void begin(std::string_view stage) {
    stage_ = stage;
    done_ = 0;
  }
  void show(const Model& model, double done) {
    between(done, done)(0);
    if (watchers_.glimpse) watchers_.glimpse(glimpse_of(model, evidence_));
  }
  // On about `each` observations of each picture.
  void adjust_some(Model& model, size_t each, Adjustment how) {
    if (model.has_zoom) how.lens_terms = {kFocal, kK1};
    how.anchors = anchors_of(model, shoot_.whereabouts);
    adjust(model, choose_tracks(model, each), how, [&] { watchers_.progress(stage_, done_); });
  }

  void link(const Tick& tick) {
    calibrate(evidence_, shoot_.lenses, start_, random_.at(0), part_of(tick, 0, 0.2));
    show(start_, 0);
    links_ = link_pairs(evidence_, start_, random_.at(1), part_of(tick, 0.2, 1));
    evidence_.sequence_of = true_sequences(shoot_.whereabouts, links_);
  }

  // No model can have more pictures.
  [[nodiscard]] size_t largest_linked_part() const {
    Components parts(start_.poses.size());
    for (const Link& link : links_) {
      if (!link.inliers.empty()) parts.join(link.pair.a, link.pair.b);
    }
    return parts.size(parts.largest());
  }

  // Each further way is tried only while the best model is torn or bent, or leaves many out.
  Attempt best_attempt() {
    Attempt best = unfolded(map_globally(links_));
    const bool was_bent = best.is_bent();
    const auto is_wrong = [&] { return best.is_torn || best.is_bent(); };
    const auto is_poor = [&] {
      return is_wrong() || best.merit < 0.97 * static_cast<double>(largest_linked_part());
    };
    const auto consider = [&](Model model) {
      Attempt attempt = unfolded(std::move(model));
      if (attempt.merit > best.merit) best = std::move(attempt);
    };
    const auto start_from = [&](const Model& lenses) {
      start_ = {lenses.optics, lenses.optic_of, start_.poses, {}, lenses.has_zoom};
      links_ = link_pairs(evidence_, start_, random_.at(1), between(0, 0));
      consider(map_globally(links_));
    };
    if (is_poor() && has_new_lenses(best.model)) start_from(best.model);
    if (best.is_torn) consider(map_globally(links_in_sequence()));
    if (is_poor()) consider(map_incrementally());
    // In an orbit, the pairs say next to nothing of the focal length.
    const Model first = start_;
    for (const double factor : {1.5, 1 / 1.5, 2.5}) {
      if (!was_bent || !is_poor() || std::ranges::any_of(first.optics, is_settled)) break;
      Model zoomed = first;
      for (Optic& optic : zoomed.optics)
        optic = {optic.projection, optic.size, factor * optic.focal()};
      start_from(zoomed);
    }
    return best;
  }

  static bool is_settled(const Optic& optic) {
    return optic.is_focal_known || optic.projection != Projection::kPerspective;
  }

  Model place() {
    Model model = start_;
    evidence_.is_one_place = has_only_turned(evidence_, start_, links_);
    if (!evidence_.is_one_place) {
      Attempt best = best_attempt();
      links_ = std::move(best.links);
      drop_torn(best.tears, evidence_, best.model);
      if (!best.tears.empty()) drop_loose_parts(best.model);
      if (best.model.registered() >= 3 && best.explained >= kLeastExplained &&
          !lacks_parallax(best.model)) {
        model = std::move(best.model);
      }
    }
    return model;
  }

  // The background may have outvoted the subject. Takes the subject's model, if that has more.
  void try_as_turntable(Model& model) {
    Mapper other(shoot_, evidence_, random_, watchers_);
    if (!drop_shaken_matches(other.evidence_, start_, links_)) return;
    other.stage_ = stage_;
    other.done_ = done_;
    other.link(between(0, 0));
    Model subject = other.place();
    if (subject.registered() <= std::max(model.registered(), model.poses.size() / 3)) return;
    model = std::move(subject);
    evidence_ = std::move(other.evidence_);
    links_ = std::move(other.links_);
  }

  [[nodiscard]] bool has_new_lenses(const Model& model) const {
    for (size_t i = 0; i < model.poses.size(); ++i) {
      if (model.poses[i] && std::abs(model.optic(i).focal() / start_.optic(i).focal() - 1) > 0.04)
        return true;
    }
    return false;
  }

  // Neighbours in time are seldom look-alikes.
  [[nodiscard]] std::vector<Link> links_in_sequence() const {
    constexpr uint32_t kNear = 6;
    std::vector<Link> near = links_;
    std::erase_if(near, [&](const Link& link) {
      return evidence_.share_sequence(link.pair) && !evidence_.are_within(link.pair, kNear);
    });
    return near;
  }

  Model map_globally(std::vector<Link> links) {
    Model model = start_;
    average_rotations(evidence_, links, model);
    thin_out(links);
    model.tracks = build_tracks(evidence_, model, links);
    find_positions(model, between(0.1, 0.3));
    triangulate_all(model, 3 * kRoughLimit);
    show(model, 0.35);
    adjust_some(model, 120,
                {.lens_terms = {kFocal, kK1}, .scale = 3, .steps = 15, .tolerance = 1e-2});
    triangulate_all(model, kRoughLimit);
    show(model, 0.5);
    settle_lenses(model);
    return model;
  }

  Model map_incrementally() {
    Model model = start_;
    model.tracks = build_tracks(evidence_, model, links_);
    if (!seed_model(links_, model)) return model;
    grow(model);
    settle_lenses(model);
    show(model, 0.5);
    return model;
  }

  void settle_lenses(Model& model) {
    if (allow_for_zoom(model)) triangulate_all(model, kRoughLimit);
    adjust_some(model, 160, {.lens_terms = {kFocal, kK1, kK2}, .steps = 15, .tolerance = 5e-3});
  }

  size_t grow(Model& model) {
    return grow_model(model, random_.at(2), [&] {
      watchers_.progress(stage_, done_);
      if (watchers_.glimpse) watchers_.glimpse(glimpse_of(model, evidence_));
    });
  }

  static void drop_loose_parts(Model& model) {
    do {
      triangulate_all(model, kOutlierLimit);
    } while (drop_loose(model) > 0);
  }

  // Judges every match again by the model. Pictures that fail are registered anew, if they can be.
  Attempt audited(Model model) {
    constexpr int kRepairs = 2;
    for (int round = 0;; ++round) {
      std::vector<Link> admitted = relink_pairs(evidence_, model, links_);
      if (drop_contradicted({links_, admitted}, model) > 0) {
        admitted = relink_pairs(evidence_, model, links_);
      }
      model.tracks = build_tracks(evidence_, model, admitted);
      triangulate_all(model, kRoughLimit);
      const double explained = share_explained(model);
      drop_loose_parts(model);
      show(model, 0.9);
      if (round == kRepairs || grow(model) == 0) {
        // What stands where GPS says has not folded.
        const Anchors anchors = anchors_of(model, shoot_.whereabouts);
        std::vector<uint32_t> tears = find_tears({links_, admitted}, evidence_, model);
        std::erase_if(tears, [&](uint32_t tear) {
          return anchors.confirms(tear - 1, model) && anchors.confirms(tear, model);
        });
        std::vector<uint32_t> false_links =
            drop_folded({links_, admitted}, evidence_, anchors, model);
        if (drop_thinly_joined({links_, admitted}, evidence_, model) > 0 || !false_links.empty())
          drop_loose_parts(model);
        const bool is_torn = !tears.empty();
        tears = open_tears(std::move(tears), model);
        Model whole{.poses = model.poses};
        drop_torn(tears, evidence_, whole);
        const double merit = static_cast<double>(whole.registered()) * (is_torn ? 0.95 : 1) *
                             square(std::min(explained / kWellExplained, 1.0));
        return {std::move(model),       links_,    is_torn, std::move(tears),
                std::move(false_links), explained, merit};
      }
      show(model, 0.9);
      settle_lenses(model);
    }
  }

  // Without the links that folded a model, true ones that they outvoted may place the rest.
  Attempt unfolded(Model model) {
    constexpr int kUnfoldings = 3;
    Attempt best = audited(std::move(model));
    std::vector<uint32_t> false_links = best.false_links;
    for (int round = 0; round < kUnfoldings && !false_links.empty() && !best.is_bent(); ++round) {
      for (const uint32_t i : false_links) {
        evidence_.matches[i].matches.clear();
        links_[i].inliers.clear();
      }
      Attempt attempt = audited(map_globally(links_));
      false_links = attempt.false_links;
      if (attempt.merit > best.merit) best = std::move(attempt);
    }
    return best;
  }

  void finish(Model& model) {
    begin("adjusting");
    if (model.registered() == 0) return;
    std::vector terms{kFocal, kK1, kK2, kLast, kCentreX, kCentreY};
    adjust_some(model, 400, {.lens_terms = terms, .scale = 0.7, .steps = 20, .tolerance = 1e-3});
    if (std::ranges::any_of(model.optics, &Optic::is_off_centre)) {
      for (Optic& optic : model.optics) optic.is_cropped = true;
      adjust_some(model, 400, {.lens_terms = terms, .scale = 0.7, .steps = 20, .tolerance = 1e-4});
    }
    triangulate_all(model, kOutlierLimit);
    split_tracks(model, kOutlierLimit);
    show(model, 0.4);
    // Pictures that need no undistortion are not blurred by it.
    if (std::ranges::all_of(model.optics, &Optic::is_straight)) {
      for (Optic& optic : model.optics) optic.terms.segment<2>(kK1).setZero();
      terms = {kFocal, kLast, kCentreX, kCentreY};
    }
    adjust_some(model, affordable_observations(model),
                {.lens_terms = terms, .scale = 0.5, .steps = 4, .tolerance = 3e-3});
    drop_loose_parts(model);
    show(model, 1);
  }

  const Shoot& shoot_;
  Evidence evidence_;
  Random random_;
  const Watchers& watchers_;
  Model start_;  // The lenses by which the links were found, and no poses.
  std::vector<Link> links_;
  std::string_view stage_;
  double done_ = 0;
};

}  // namespace

Reconstruction map_pictures(const Shoot& shoot, std::span<const Features> features,
                            std::vector<PairMatches> matches, uint64_t seed,
                            const Watchers& watchers) {
  return Mapper(shoot, {features, std::move(matches)}, {seed}, watchers).run();
}

}  // namespace splat::sfm
