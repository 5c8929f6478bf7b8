#include "train/schedule.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "train/detail.h"

namespace splat {
namespace {

constexpr double kSlack = 1e-12;

double multiples(double progress, double interval) {
  return std::floor((progress + kSlack) / interval);
}

// To three figures, which reads better in a message and a config file.
int64_t rounded(double value) {
  const double unit = std::pow(10, greater(std::floor(std::log10(value)) - 2, 0.0));
  return std::llround(clamped(std::round(value / unit) * unit, 1.0, 1e8));
}

// Fine detail wants splats, but few photos support few splats.
double detail_budget(const Settings::Scale& scale, std::span<const View> views) {
  if (scale.detail == 0) return 0;
  const double hundreds = static_cast<double>(views.size()) / 100;
  return scale.detail * detail_of(views) * lesser(hundreds / 1.25, std::sqrt(hundreds));
}

}  // namespace

bool Moment::is_before(double mark) const { return progress + kSlack < mark; }

bool Moment::is_after(double mark) const { return progress > mark + kSlack; }

bool Moment::reaches(double mark) const { return before + kSlack < mark && !is_before(mark); }

bool Moment::completes(double interval) const {
  return interval > 0 && multiples(progress, interval) > multiples(before, interval);
}

Timeline::Timeline(const Settings& settings, std::vector<uint32_t> so_far) {
  if (settings.seconds == 0) {
    so_far = settings.pace;
    if (so_far.empty()) so_far.push_back(static_cast<uint32_t>(settings.steps));
    parts_ = so_far.size();
  }
  for (const uint32_t count : so_far) add(count);
}

void Timeline::add(uint32_t steps) {
  ends_.push_back(this->steps() + steps);
  pace_.push_back(steps);
}

void Timeline::extend(double elapsed, double allowed, double step_seconds) {
  constexpr double kMaxPartSteps = 1e6;
  while (is_open()) {
    const double left =
        allowed * static_cast<double>(pace_.size() + 1) / static_cast<double>(parts_) - elapsed;
    if (pace_.empty() || left > 0) {
      const double fitting = pace_.empty() || step_seconds <= 0 ? 1 : left / step_seconds;
      add(std::lround(clamped(fitting, 1.0, kMaxPartSteps)));
      return;
    }
    add(0);
  }
}

double Timeline::progress(uint32_t step) const {
  if (step == 0) return 0;
  const size_t part = std::ranges::lower_bound(ends_, step) - ends_.begin();
  const double within = static_cast<double>(step - (ends_[part] - pace_[part])) / pace_[part];
  return (static_cast<double>(part) + within) / static_cast<double>(parts_);
}

Moment Timeline::at(uint32_t step) const { return {step, progress(step - 1), progress(step)}; }

ViewOrder::ViewOrder(size_t views, Random random) : random_(random), order_(views) {}

int ViewOrder::at(uint32_t step, uint32_t origin) {
  const uint32_t place = (step - 1 - origin) % order_.size();
  const uint32_t first_step = step - place;
  if (std::exchange(shuffled_for_, first_step) != first_step) {
    std::iota(order_.begin(), order_.end(), 0);
    for (size_t i = 1; i < order_.size(); ++i) {
      std::swap(order_[i], order_[random_.at(first_step).at(i).bits % (i + 1)]);
    }
  }
  return order_[place];
}

bool spans_epoch(uint32_t start, uint32_t end, uint32_t origin, size_t views) {
  return origin + (divide_up<size_t>(start - origin, views) + 1) * views <= end;
}

Random random_for(const Settings& settings, Draw draw) {
  return Random{mix_bits(settings.seed)}.at(static_cast<uint64_t>(draw));
}

LearningRates rates_at(const Settings& settings, const Layout& layout, double progress) {
  constexpr double kCooled = 0.01;
  const Settings::Rates& rates = settings.rates;
  const double cooling =
      rates.cool_down > 0 ? lesser(kCooled + (1 - progress) / rates.cool_down, 1.0) : 1;
  const auto rate = [&](double first, double end) {
    return static_cast<float>(first * std::pow(end, progress) * cooling);
  };
  return {.means = rate(rates.means * layout.extent, rates.means_end),
          .log_scales = rate(rates.scales, rates.scales_end),
          .rotations = rate(rates.rotations, rates.rotations_end),
          .opacity_logits = rate(rates.opacities, rates.opacities_end),
          .sh_constant = rate(rates.colours, rates.colours_end),
          .sh_rest = rate(rates.sh, rates.sh_end),
          .means_unit = rates.by_distance ? static_cast<float>(layout.distance) : 0};
}

int sh_degree_at(const Settings& settings, double progress) {
  const double every = settings.schedule.sh_every;
  if (every == 0 || !settings.seeding.model.empty()) return settings.sh_degree;
  return static_cast<int>(lesser<double>(multiples(progress, every), settings.sh_degree));
}

int coarse_level_at(const Settings& settings, double progress) {
  const int levels = std::countr_zero(static_cast<unsigned>(settings.schedule.coarse_factor));
  const double until = settings.schedule.coarse_until;
  return progress >= until ? 0 : levels - static_cast<int>(levels * progress / until);
}

uint32_t idle_terms_at(const Settings& settings, const Moment& moment) {
  constexpr uint32_t kInARow = 5;  // A GPU takes as many steps of one kind at a time.
  const bool acts = !moment.is_before(settings.schedule.surface_from) &&
                    !moment.is_after(settings.schedule.surface_until) &&
                    moment.step / kInARow % settings.schedule.surface_every == 0;
  return acts || !settings.surface ? 0 : terms_reading(kPlaneLayer);
}

bool takes_snapshot(const Settings& settings, const Moment& moment) {
  const int gaps = settings.schedule.average_snapshots - 1;
  const double from = settings.schedule.average_from;
  for (int i = 0; i < gaps; ++i) {
    if (moment.reaches(from + (1 - from) * i / gaps)) return true;
  }
  return false;
}

Settings plan(Settings settings, std::span<const View> views, EngineKind engine) {
  // Both are 1 for 100 photos of 800×800. More photos need more steps than larger ones do.
  double pixels = 0;
  double sides = 0;
  for (const View& view : views) {
    const double area = view.camera.width / 800.0 * view.camera.height / 800.0;
    pixels += area / 100;
    sides += greater(std::sqrt(area), settings.scale.min_side / 800) / 100;
  }
  const Settings::Scale& scale = settings.scale;
  const auto scaled = [&](int64_t base, double factor, double cpu_share) {
    return rounded(static_cast<double>(base) * factor *
                   (engine == EngineKind::cpu ? cpu_share : 1));
  };
  if (settings.schedule.coarse_factor == 0) {
    constexpr size_t kWorthHalving = 100'000;
    settings.schedule.coarse_factor = most_pixels(views) >= kWorthHalving ? 2 : 1;
  }
  int64_t& usual = settings.density.usual_splats;
  const bool lacks_usual = settings.density.policy == Policy::guided && usual == 0;
  if ((settings.max_splats == 0 || lacks_usual) && scale.splats > 0) {
    const double by_size = std::pow(pixels, scale.splats_power);
    const double rise =
        greater(detail_budget(scale, views) / (static_cast<double>(scale.splats) * by_size), 1.0);
    if (lacks_usual) usual = scaled(scale.splats, rise * by_size, 1);
    if (settings.max_splats == 0) {
      // A CPU that can afford a share of the usual budget can afford as many for a small set.
      const double share = lesser(scale.cpu_splats * greater(1 / (rise * by_size), 1.0), 1.0);
      settings.max_splats = scaled(scale.splats, rise * by_size, share);
    }
  }
  if (settings.steps == 0 && settings.seconds == 0) {
    settings.steps =
        greater(scaled(scale.steps, std::pow(sides, scale.steps_power), scale.cpu_steps),
                engine == EngineKind::cpu ? scale.cpu_min_steps : scale.min_steps);
  }
  return settings;
}

}  // namespace splat
