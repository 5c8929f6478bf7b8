#include "sfm/mapping/mapper.h"

#include <fmt/format.h>

#include "base/ranges.h"
#include "sfm/mapping/adjustment.h"
#include "sfm/mapping/audit.h"
#include "sfm/mapping/calibration.h"
#include "sfm/mapping/components.h"
#include "sfm/mapping/evidence.h"
#include "sfm/mapping/growth.h"
#include "sfm/mapping/positions.h"
#include "sfm/mapping/report.h"
#include "sfm/mapping/rotations.h"
#include "sfm/mapping/tracks.h"
#include "sfm/mapping/triangulation.h"
#include "sfm/mapping/zoom.h"

namespace splat::sfm {
namespace {

struct Attempt {
  Model model;
  std::vector<uint32_t> tears;

  [[nodiscard]] size_t merit() const {
    Model whole{.poses = model.poses};
    drop_torn(tears, whole);
    return whole.registered();
  }
};

class Mapper {
 public:
  Mapper(const Shoot& shoot, Evidence evidence, uint64_t seed, const Watchers& watchers)
      : shoot_(shoot),
        evidence_(std::move(evidence)),
        random_{seed},
        watchers_(watchers),
        start_{mapped(shoot.lenses, guess_optic), shoot.lens_of,
               std::vector<std::optional<Pose>>(shoot.lens_of.size())} {}

  Reconstruction run() {
    link();
    Model model = place();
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
  void adjust_some(Model& model, size_t each, Adjustment how) {
    if (model.has_zoom) how.lens_terms = std::min(how.lens_terms, 2);
    const auto tracks = choose_tracks(model, each);
    adjust(model, tracks, how, [&] { watchers_.progress(stage_, done_); });
  }

  void link() {
    begin("two_views");
    merge_twin_keypoints(evidence_);
    is_still_ = drop_still_matches(evidence_, start_);
    calibrate(evidence_, shoot_.lenses, start_, random_.at(0), between(0, 0.2));
    show(start_, 0);
    links_ = link_pairs(evidence_, start_, random_.at(1), between(0.2, 1));
    watchers_.finished(stage_, fmt::format("Verified {} of {} pairs",
                                           strongest_first(links_).size(), links_.size()));
  }

  // No model can have more pictures.
  [[nodiscard]] size_t largest_linked_part() const {
    Components parts(start_.poses.size());
    for (const Link& link : links_) {
      if (!link.inliers.empty()) parts.join(link.pair.a, link.pair.b);
    }
    return parts.size(parts.largest());
  }

  // Each way is tried only if those before it left a tear, or many pictures out.
  Model place() {
    begin("placing");
    Attempt best = audited(map_globally(links_));
    const auto is_poor = [&] {
      return !best.tears.empty() || 100 * best.merit() < 97 * largest_linked_part();
    };
    const auto consider = [&](Model model) {
      Attempt attempt = audited(std::move(model));
      if (attempt.merit() > best.merit()) best = std::move(attempt);
    };
    if (is_poor() && has_new_lenses(best.model)) {
      start_ = {best.model.optics, best.model.optic_of, start_.poses, {}, best.model.has_zoom};
      links_ = link_pairs(evidence_, start_, random_.at(1), between(0, 0));
      consider(map_globally(links_));
    }
    if (!best.tears.empty()) consider(map_globally(links_in_sequence()));
    if (is_poor()) consider(map_incrementally());
    Model& model = best.model;
    drop_torn(best.tears, model);
    if (!best.tears.empty()) drop_loose_parts(model);
    if (model.registered() < 3 || lacks_parallax(model)) model = start_;
    watchers_.finished(stage_,
                       fmt::format("Placed {} of {}", model.registered(), model.poses.size()));
    return std::move(model);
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
      const auto [a, b] = link.pair;
      return b - a > kNear &&
             evidence_.whereabouts[a].sequence == evidence_.whereabouts[b].sequence;
    });
    return near;
  }

  Model map_globally(std::vector<Link> links) {
    Model model = start_;
    average_rotations(links, model);
    model.tracks = build_tracks(evidence_, model, links);
    find_positions(model, between(0.1, 0.3));
    triangulate_all(model, 24);
    show(model, 0.35);
    adjust_some(model, 120, {.lens_terms = 2, .scale = 3, .steps = 15, .tolerance = 1e-2});
    triangulate_all(model, 8);
    show(model, 0.5);
    if (!model.has_zoom && allow_for_zoom(model)) triangulate_all(model, 8);
    adjust_some(model, 160, {.lens_terms = 3, .steps = 15, .tolerance = 5e-3});
    return model;
  }

  Model map_incrementally() {
    Model model = start_;
    model.tracks = build_tracks(evidence_, model, links_);
    if (!seed_model(links_, model)) return model;
    grow(model);
    if (!model.has_zoom && allow_for_zoom(model)) triangulate_all(model, 8);
    adjust_some(model, 160, {.lens_terms = 3, .steps = 15, .tolerance = 5e-3});
    show(model, 0.5);
    return model;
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
      size_t d = drop_contradicted({links_, admitted}, model);
      if (d > 0) admitted = relink_pairs(evidence_, model, links_);
      model.tracks = build_tracks(evidence_, model, admitted);
      drop_loose_parts(model);
      show(model, 0.9);
      if (round == kRepairs || grow(model) == 0) {
        std::vector<uint32_t> tears = find_tears({links_, admitted}, evidence_, model);
        return {std::move(model), std::move(tears)};
      }
      show(model, 0.9);
      adjust_some(model, 160, {.lens_terms = 3, .steps = 15, .tolerance = 5e-3});
    }
  }

  void finish(Model& model) {
    begin("adjusting");
    if (model.registered() == 0) return;
    adjust_some(model, 400, {.lens_terms = int(6), .scale = 0.7, .steps = 20, .tolerance = 1e-3});
    triangulate_all(model, kOutlierLimit);
    split_tracks(model, kOutlierLimit);
    show(model, 0.4);
    adjust_some(model, 4000,
                {.lens_terms = int(6), .scale = 0.5, .steps = int(10), .tolerance = 1e-3});
    drop_loose_parts(model);
    show(model, 1);
  }

  const Shoot& shoot_;
  Evidence evidence_;
  Random random_;
  const Watchers& watchers_;
  Model start_;  // The lenses by which the links were found, and no poses.
  std::vector<Link> links_;
  bool is_still_ = false;
  std::string_view stage_;
  double done_ = 0;
};

}  // namespace

Reconstruction map_pictures(const Shoot& shoot, std::span<const Features> features,
                            std::vector<PairMatches> matches, uint64_t seed,
                            const Watchers& watchers) {
  return Mapper(shoot, {features, shoot.whereabouts, std::move(matches)}, seed, watchers).run();
}

}  // namespace splat::sfm
