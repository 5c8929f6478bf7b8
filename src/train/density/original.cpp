// Clone, split, prune and opacity reset (Kerbl et al. 2023), as its code behaves: that code clears
// the screen radii just before it tests them, so no splat is pruned for its size on screen.
#include "train/density/policy.h"

namespace splat {
namespace {

class OriginalPolicy final : public DensityPolicy {
 public:
  using DensityPolicy::DensityPolicy;

  [[nodiscard]] bool observes(const Moment& moment) const override {
    return moment.is_before(rules().until);
  }
  [[nodiscard]] bool is_due(const Moment& moment) const override {
    return grows(moment) || resets(moment);
  }
  bool act(const Moment& moment) override {
    const bool growing = grows(moment);
    if (growing) grow(moment);
    if (resets(moment)) fade();
    return growing;
  }

 private:
  [[nodiscard]] bool grows(const Moment& moment) const {
    return ticks(moment) && moment.is_after(rules().from);
  }
  [[nodiscard]] bool resets(const Moment& moment) const {
    const bool white = context().settings->background == Background::white;
    return fades(moment) || (white && rules().fade_every > 0 && moment.reaches(rules().from));
  }

  void grow(const Moment& moment) const {
    constexpr double kSplitShrink = 1.6;
    const double extent = context().layout.extent;
    const Values gradient = measure(Quantity::gradient) / measure(Quantity::views);
    const Values steep = gradient > rules().threshold;
    const Values size = measure(Quantity::largest_scale);
    const Values large = size > rules().clone_below * extent;

    Values drop = measure(Quantity::opacity) < rules().min_opacity;
    if (rules().max_size > 0 && moment.is_after(rules().fade_every)) {
      // Pruning follows growth, so a splat that splits is judged by its children's size.
      const double limit = rules().max_size * extent;
      drop = drop | (size > kSplitShrink * limit) | ((size > limit) * !(steep * large));
    }
    const size_t left = survivors(drop);
    const Values chosen = best(gradient * steep * !drop, drop, left, context().budget);
    apply({.drop = drop.array, .clone = (chosen * !large).array, .split = chosen.array}, moment);
    restart_window(moment);
  }
};

}  // namespace

std::unique_ptr<DensityPolicy> make_original_policy(const DensityContext& context) {
  return std::make_unique<OriginalPolicy>(context);
}

}  // namespace splat
