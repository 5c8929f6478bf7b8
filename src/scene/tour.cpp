#include "scene/tour.h"

#include <algorithm>

#include "base/parallel.h"
#include "math/median.h"
#include "scene/camera_path.h"
#include "scene/open_space.h"

namespace splat {
namespace {

// A frame is judged against the flight around it, as a capture may have wide places and narrow
// ones.
template <class Item>
std::span<const Item> around(const std::vector<Item>& items, size_t i) {
  const size_t reach = items.size() / 4;
  return std::span(items).subspan(clamped(i, reach, items.size() - reach) - reach, 2 * reach);
}

std::vector<bool> judged(std::span<const View> samples, std::span<const View> stops,
                         const Splats& splats, Engine& engine, const std::function<void()>& check) {
  constexpr double kSlack = 0.4;
  std::vector<Glance> glances;
  std::vector<double> details;
  for (const View& view : samples) {
    check();
    glances.push_back(glance_from(engine, view.camera));
    details.push_back(detail_from(engine, view.camera));
  }
  const auto usual = [&](size_t i, double Glance::* member) {
    return median_of(around(glances, i), member);
  };
  std::vector<double> hidden(samples.size());
  parallel_each(hidden.size(), [&](size_t i) {
    hidden[i] = hidden_within(splats, samples[i].camera, 0.35 * usual(i, &Glance::depth));
  });
  const double most_ragged = median_of(glances, &Glance::ragged) + 0.15;
  OpenSpace space(stops, engine);
  std::vector<bool> is_good(samples.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    check();
    const double covered = usual(i, &Glance::covered);
    // An object on its own covers more of one picture than of the next.
    is_good[i] = glances[i].covered >= (covered > 0.98 ? 0.96 : 0.4) * covered &&
                 hidden[i] <= median_of(around(hidden, i)) + 0.25 &&
                 details[i] >= 0.45 * median_of(around(details, i)) &&
                 glances[i].ragged <= most_ragged &&
                 space.holds(samples[i].camera.position(), kSlack);
  }
  return is_good;
}

// Of the steps between the samples, those that are flown.
std::vector<size_t> good_steps(const std::vector<bool>& is_good, size_t shortest) {
  std::vector<size_t> steps;
  size_t run = 0;
  for (size_t i = 0; i < is_good.size(); ++i) {
    if (is_good[i] && i + 1 < is_good.size() && is_good[i + 1]) {
      steps.push_back(i);
      ++run;
    } else {
      if (run < shortest) steps.resize(steps.size() - run);
      run = 0;
    }
  }
  return steps;
}

}  // namespace

Tour tour_of(std::span<const View> stops, int frames, const Splats& splats, Engine& engine,
             const std::function<void()>& check) {
  const Flight flight = flight_through(stops);
  const auto samples = clamped<size_t>(2 * frames, 240, 900);
  const auto share_at = [&](double sample) { return sample / static_cast<double>(samples - 1); };
  const std::vector<bool> is_good =
      judged(views_along(flight, static_cast<int>(samples)), stops, splats, engine, check);
  // A flash of a few frames between two cuts is worse than none.
  std::vector<size_t> steps = good_steps(is_good, samples / 30);
  if (4 * steps.size() < samples) steps = good_steps(is_good, 1);
  if (steps.empty())
    throw Error("no way between the cameras is known to be clear; choose some with --through");

  const auto with_cuts = [&](double share) {
    const double along = share * static_cast<double>(steps.size());
    const size_t step = lesser(static_cast<size_t>(along), steps.size() - 1);
    return flight(share_at(static_cast<double>(steps[step] - step) + along));
  };
  Tour tour{views_along(with_cuts, frames)};
  tour.cuts = (steps.front() > 0 ? 1 : 0) + (steps.back() + 2 < samples ? 1 : 0);
  for (size_t i = 1; i < steps.size(); ++i) tour.cuts += steps[i] > steps[i - 1] + 1 ? 1 : 0;
  return tour;
}

}  // namespace splat
