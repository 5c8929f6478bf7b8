#include "train/density/policy.h"

namespace splat {
namespace {

class NoPolicy final : public DensityPolicy {
 public:
  using DensityPolicy::DensityPolicy;

  [[nodiscard]] bool observes(const Moment& /*moment*/) const override { return false; }
  [[nodiscard]] bool is_due(const Moment& /*moment*/) const override { return false; }
  bool act(const Moment& /*moment*/) override { return false; }
};

}  // namespace

DensityPolicy::DensityPolicy(const DensityContext& context) : context_(context) {}

void DensityPolicy::sort() const {
  context_.population->sort_spatially(context_.layout.centre.as<float>(),
                                      static_cast<float>(context_.layout.distance));
  state().sorted_count = context_.population->count();
}

bool DensityPolicy::ticks(const Moment& moment) const {
  return moment.is_before(rules().until) && moment.completes(rules().every) &&
         moment.step - state().last_tick >= static_cast<uint32_t>(rules().min_steps);
}

bool DensityPolicy::fades(const Moment& moment) const {
  return moment.is_before(rules().until) && moment.completes(rules().fade_every);
}

void DensityPolicy::fade() const {
  context_.population->fade(static_cast<float>(rules().fade_factor),
                            static_cast<float>(rules().fade_ceiling), sky().array);
}

Values DensityPolicy::sky() const {
  Population* population = context_.population;
  if (!context_.sky.exists()) return {population, nullptr};
  return Values{population, population->distances(context_.sky.centre.as<float>())} >
         context_.sky.radius;
}

Values DensityPolicy::measure(Quantity quantity) const {
  return {context_.population, context_.population->measure(quantity)};
}

size_t DensityPolicy::survivors(Values& drop) const {
  const size_t count = context_.population->count();
  if (context_.sky.exists()) drop = drop * !sky();
  const size_t dropped = drop.count();
  if (dropped < count) return count - dropped;
  drop = drop < 0;
  return count;
}

void DensityPolicy::apply(Edit edit, const Moment& moment) const {
  // Children stay beside their parents, so the order decays only as splats multiply and move.
  constexpr double kGrowthBetweenSorts = 1.5;
  constexpr double kProgressBetweenSorts = 0.1;
  edit.random = random_for(*context_.settings, Draw::density).at(moment.step);
  context_.population->apply(edit);
  const Moment interval{moment.step, moment.progress - rules().every, moment.progress};
  if (interval.completes(kProgressBetweenSorts) ||
      static_cast<double>(context_.population->count()) >
          kGrowthBetweenSorts * state().sorted_count) {
    sort();
  }
}

void DensityPolicy::restart_window(const Moment& moment) const {
  context_.population->clear_statistics();
  state().window_start = moment.step;
  state().last_tick = moment.step;
}

std::unique_ptr<DensityPolicy> make_policy(const DensityContext& context) {
  switch (context.settings->density.policy) {
    case Policy::guided:
      return make_guided_policy(context);
    case Policy::original:
      return make_original_policy(context);
    case Policy::mcmc:
      return make_mcmc_policy(context);
    case Policy::none:
      break;
  }
  return std::make_unique<NoPolicy>(context);
}

}  // namespace splat
