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
  if (context_.depth > 0) {
    constexpr double kLargestInDistances = 0.1;
    const Values size = measure(Quantity::largest_scale);
    const Values distance{context_.population,
                          context_.population->distances(context_.layout.centre.as<float>())};
    const Values angle = size / distance;
    drop = drop | ((size > context_.depth) * (angle > kLargestInDistances));
    // Smaller ones form underground, and would show through the ground of other blocks. A far
    // valley is also below the floor, but its splats look small.
    if (const Part* part = context_.part; part != nullptr && std::isfinite(part->floor)) {
      drop = drop | ((size > part->margin) * (angle > kLargestInDistances / 5) *
                     (height_over(part->cell.up(), part->floor) < 0));
    }
  }
  if (context_.sky.exists()) drop = drop * !sky();
  const size_t dropped = drop.count();
  if (dropped < count) return count - dropped;
  drop = drop < 0;
  return count;
}

Values DensityPolicy::best(const Values& scores, const Values& drop, size_t left,
                           size_t wanted) const {
  const auto lack = [](size_t have, size_t want) { return want - lesser(have, want); };
  const Part* part = context_.part;
  if (part == nullptr) return scores.top(lack(left, wanted));
  // Splats drift out of the margin, so the whole needs a limit of its own.
  size_t room = lack(left, part->total_at(context_.budget));
  const Values beyond = beyond_cell();
  // A splat goes to the block that has its centre, so a wide one on a border would leave a veil or
  // a gap on the other side. Those are divided first, wherever their centres are.
  const Values size = measure(Quantity::largest_scale);
  const Values is_across = (beyond | beyond * -1) - size * 2 < 0;
  const Values first = (size * (size > part->margin) * is_across * !drop)
                           .top(lesser(room, divide_up<size_t>(context_.budget, 100)));
  room -= first.count();
  const auto best_of = [&](const Values& zone, size_t count) {
    const size_t added = lesser(lack((zone * !drop).count() + (zone * first).count(), count), room);
    room -= added;
    return (scores * zone * !first).top(added);
  };
  const Values own = beyond < part->band();
  const Values chosen = first | best_of(own, wanted);
  return chosen | best_of((beyond < part->margin) - own, part->around_at(wanted));
}

// It follows from the distances to a point and to its mirror image.
Values DensityPolicy::height_over(Vec3d normal, double level) const {
  Population* population = context_.population;
  const Layout& layout = context_.layout;
  const auto squares = [&](double height) {
    const Vec3d from = layout.centre + (level + height - dot(normal, layout.centre)) * normal;
    const Values distances{population, population->distances(from.as<float>())};
    return distances * distances;
  };
  return (squares(-layout.distance) - squares(layout.distance)) * (0.25 / layout.distance);
}

Values DensityPolicy::beyond_cell() const {
  constexpr double kFar = 1e30;
  const Cell& cell = context_.part->cell;
  Values beyond = (sky() * (2 * kFar)).with(Operation::subtract, kFar);
  const auto add_side = [&](Vec3d outward, double limit) {
    if (std::isfinite(limit)) beyond = beyond | height_over(outward, limit);
  };
  for (size_t i = 0; i < cell.axes.size(); ++i) {
    add_side(cell.axes[i], cell.high[i]);
    add_side(-1.0 * cell.axes[i], -cell.low[i]);
  }
  return beyond;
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
