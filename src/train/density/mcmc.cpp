// Relocation (Kheradmand et al. 2024): faint splats, and new ones up to the budget, go to share the
// places of others drawn by opacity.
#include "train/density/policy.h"

namespace splat {
namespace {

class McmcPolicy final : public DensityPolicy {
 public:
  using DensityPolicy::DensityPolicy;

  [[nodiscard]] bool observes(const Moment& /*moment*/) const override { return false; }
  [[nodiscard]] double noise() const override { return rules().noise; }
  [[nodiscard]] bool is_due(const Moment& moment) const override {
    return ticks(moment) && moment.is_after(rules().from);
  }

  bool act(const Moment& moment) override {
    Population& population = *context().population;
    const Values opacity = measure(Quantity::opacity);
    Values drop = !(opacity > rules().min_opacity);
    const size_t left = survivors(drop);
    const double grown = static_cast<double>(population.count()) * (1 + rules().growth);
    const Part* part = context().part;
    const size_t budget = part != nullptr ? part->total_at(context().budget) : context().budget;
    const size_t target = lesser(static_cast<size_t>(grown), budget);
    Values weights = opacity * !drop;
    if (part != nullptr) weights = weights * (beyond_cell() < part->margin);
    const Random random = random_for(*context().settings, Draw::density).at(0).at(moment.step);
    const Array share = population.sample(weights.array, target - lesser(left, target), random);
    apply({.drop = drop.array, .share = share}, moment);
    state().last_tick = moment.step;
    return true;
  }
};

}  // namespace

std::unique_ptr<DensityPolicy> make_mcmc_policy(const DensityContext& context) {
  return std::make_unique<McmcPolicy>(context);
}

}  // namespace splat
