// The policy for short runs: the best-scoring splats grow along a ramp to the budget, and those
// that paint next to nothing go.
//
// A splat's contribution is known only once every view has been drawn. A survey makes sure of that:
// it starts a new epoch and holds ticks back until the epoch is over.
#include <array>
#include <utility>

#include "train/density/policy.h"

namespace splat {
namespace {

class GuidedPolicy final : public DensityPolicy {
 public:
  using DensityPolicy::DensityPolicy;

  [[nodiscard]] bool observes(const Moment& moment) const override {
    return moment.is_before(rules().until) || state().surveying != 0;
  }
  [[nodiscard]] double noise() const override { return rules().noise; }
  [[nodiscard]] bool is_due(const Moment& moment) const override {
    return starts_last_survey(moment) || clears(moment) ||
           (state().surveying != 0 ? saw_every_view(moment) : ticks(moment));
  }

  bool act(const Moment& moment) override {
    bool edited = false;
    if (starts_last_survey(moment)) {
      restart_window(moment);
      start_survey(moment);
    } else if (state().surveying != 0 ? saw_every_view(moment) : ticks(moment)) {
      edited = tick(moment);
    }
    if (clears(moment)) fade();
    return edited;
  }

 private:
  // A run too short for opacities to recover between fades has none.
  [[nodiscard]] bool clears(const Moment& moment) const {
    return fades(moment) &&
           rules().fade_every * moment.step >= 5 * rules().min_steps * moment.progress;
  }
  [[nodiscard]] bool starts_last_survey(const Moment& moment) const {
    return rules().prune_at > 0 && moment.reaches(rules().prune_at);
  }
  [[nodiscard]] bool saw_every_view(const Moment& moment) const {
    return spans_epoch(state().window_start, moment.step, state().epoch_origin, context().views);
  }
  void start_survey(const Moment& moment) const {
    state().epoch_origin = moment.step;
    state().surveying = 1;
  }

  // During growth, a survey is worth its wait only if it is short beside the gap to the next.
  [[nodiscard]] bool wants_survey(const Moment& moment) const {
    const double wait = static_cast<double>(context().views) * moment.progress / moment.step;
    const Moment interval{moment.step, moment.progress - rules().every, moment.progress};
    return rules().min_contribution > 0 && interval.completes(rules().survey_every) &&
           wait > rules().every / 2 && wait < rules().survey_every &&
           moment.progress + wait < rules().until;
  }

  bool tick(const Moment& moment) const {
    const bool surveyed = std::exchange(state().surveying, 0) != 0;
    const bool edits = moment.is_after(rules().from);
    if (rules().prune_at > 0 && !moment.is_before(rules().prune_at)) {
      prune(moment);
    } else if (edits) {
      grow(moment);
    }
    restart_window(moment);
    if (edits && !surveyed && wants_survey(moment)) start_survey(moment);
    return edits;
  }

  // The full-size pixels that one pixel stood for, at the coarsest since the last tick.
  [[nodiscard]] double pixel_area(const Moment& moment) const {
    const double start = moment.progress * state().window_start / moment.step;
    return std::pow(4, coarse_level_at(*context().settings, start));
  }

  // 1 for a splat whose paint that many photos share evenly, and more if fewer do.
  [[nodiscard]] Values doubt(double witnesses, const Moment& moment) const {
    const double epochs = static_cast<double>(moment.step - state().window_start) /
                          static_cast<double>(context().views);
    const double enough = (witnesses - 1) * epochs + greater(epochs, 1.0);
    const Values lack = measure(Quantity::peak_weight) * enough / measure(Quantity::weight);
    return lack.with(Operation::maximum, 1).to_the(2);
  }

  [[nodiscard]] Values score(const Moment& moment, double witnesses) const {
    constexpr std::array kSums{Quantity::gradient, Quantity::absolute_gradient, Quantity::error};
    Values score = measure(kSums[static_cast<size_t>(rules().score)]);
    if (rules().score == Score::error) score = score * pixel_area(moment);
    if (rules().views_power > 0) {
      score = score / measure(Quantity::painted_views).to_the(rules().views_power);
    }
    if (rules().opacity_power > 0) {
      score = score * measure(Quantity::opacity).to_the(rules().opacity_power);
    }
    if (witnesses > 1) score = score / doubt(witnesses, moment);
    return score;
  }

  // The budget, or less if the photos are taken to support fewer splats.
  [[nodiscard]] size_t usual_count() const {
    const auto usual = static_cast<size_t>(rules().usual_splats);
    return usual == 0 ? context().budget
                      : lesser(greater<size_t>(usual, state().first_count), context().budget);
  }

  // The ramp runs one tick ahead, so that the last tick may reach the budget. Splats beyond the
  // usual count come once the surfaces have settled: earlier, they become floaters.
  [[nodiscard]] size_t target(const Moment& moment) const {
    constexpr double kSettled = 0.6;  // Of the way through growth.
    const double along = lesser(
        (moment.progress + rules().every - rules().from) / (rules().until - rules().from), 1.0);
    const double first = state().first_count;
    const auto usual = static_cast<double>(usual_count());
    const double ramp = first + (usual - first) * std::pow(along, rules().ramp_power);
    const double beyond = std::pow(static_cast<double>(context().budget) / usual,
                                   greater(along - kSettled, 0.0) / (1 - kSettled));
    return lesser<size_t>(std::llround(ramp * beyond), context().budget);
  }

  void grow(const Moment& moment) const {
    const double extent = context().layout.extent;
    Values drop = measure(Quantity::opacity) < rules().min_opacity;
    if (rules().max_size > 0) {
      drop = drop | (measure(Quantity::largest_scale) > rules().max_size * extent);
    }
    if (rules().clearance > 0)
      drop = drop | (measure(Quantity::peak_nearness) > 1 / rules().clearance);
    if (rules().min_contribution > 0 && saw_every_view(moment)) {
      drop =
          drop | (measure(Quantity::peak_weight) < rules().min_contribution / pixel_area(moment));
    }
    const size_t left = survivors(drop);
    const size_t wanted = target(moment);
    const Values scores = score(moment, (wanted > usual_count() ? 2 : 1) * rules().witnesses);
    const Values chosen =
        best(scores * ((scores > rules().threshold) - drop > 0), drop, left, wanted);

    Edit edit{.drop = drop.array};
    (rules().division == Division::bisect ? edit.bisect : edit.split) = chosen.array;
    if (rules().clone_below > 0) {
      edit.clone =
          (chosen * !(measure(Quantity::largest_scale) > rules().clone_below * extent)).array;
    }
    apply(edit, moment);
  }

  void prune(const Moment& moment) const {
    const Values contribution = measure(Quantity::peak_weight);
    Values drop = contribution < rules().prune_contribution / pixel_area(moment);
    if (rules().prune_share > 0) {
      const auto count = static_cast<double>(context().population->count());
      drop = drop | !contribution.top(std::llround(count * (1 - rules().prune_share)));
    }
    survivors(drop);
    apply({.drop = drop.array}, moment);
  }
};

}  // namespace

std::unique_ptr<DensityPolicy> make_guided_policy(const DensityContext& context) {
  return std::make_unique<GuidedPolicy>(context);
}

}  // namespace splat
